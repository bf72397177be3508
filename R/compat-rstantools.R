# nolint start: object_name_linter, object_length_linter.

#' Methods for rstantools and bayesplot
#'
#' The generics that rstanarm and brms users know. They need a fit by MCMC or the Laplace
#' approximation.
#'
#' @param object (bayesmlp) A fitted model.
#' @param newdata (data frame or matrix) By default, the training rows that were used.
#' @param ndraws (integer) How many evenly spaced draws to use; `NULL` is all, or for `pp_check()` 50.
#' @param transform (flag) Whether to apply the output function, as `posterior_epred()` does.
#' @param prob (number) The probability of the interval for a new observation.
#' @param fun (string or function) A `ppc_*()` function of bayesplot, or the rest of its name. By
#'   default `"dens_overlay"` for numbers and `"bars"` for classes.
#' @param output (integer) With several outputs, the one to check.
#' @param ... For `pp_check()`, passed to `fun`. Otherwise empty, but for other packages' arguments, as in
#'   [predict()][predict.bayesmlp].
#' @inheritParams log_predictive
#' @inheritParams predict.bayesmlp
#' @return Draws by rows (by outputs). `posterior_predict()` gives two classes as 0 and 1, and more as
#'   their numbers. `log_lik()` multiplies the training rows by their weights. `predictive_interval()` gives rows by
#'   the two ends (by outputs), `prior_summary()` the prior, and `pp_check()` a ggplot.
#' @seealso [r-squared] for `bayes_R2()` and `loo_R2()`.
#' @examplesIf rlang::is_installed(c("rstantools", "bayesplot"))
#' fit <- bayesmlp(dist ~ speed, cars, hidden = 10, seed = 1)
#' dim(rstantools::posterior_predict(fit))
#' bayesplot::pp_check(fit)
#' @name rstantools-methods
#' @exportS3Method rstantools::posterior_predict
posterior_predict.bayesmlp <- function(object, newdata = NULL, ndraws = NULL, offset = NULL, y = NULL, ...,
                                       re.form = NULL) {
  object <- with_asked_terms(open_fit(object), re.form, list(...))
  components <- chosen_draws(object, ndraws)
  rows <- read_rows(object, newdata, offset, y, response = !is.null(object$rows$observed$trials))
  simulated <- simulate_rows(object, rows, components, parallelly::availableCores())
  values <- matrix(unlist(lapply(simulated, response_codes, fit = object)), nrow(rows$frame))
  draws_first(values, row.names(rows$frame), if (!is.null(object$response$classes)) 1 else object$response$means)
}

chosen_draws <- function(fit, ndraws) {
  require_uncertainty(fit)
  thinned_draws(fit, check_count(ndraws %||% draw_count(fit), name = "ndraws"))
}

response_codes <- function(values, fit) {
  classes <- fit$response$classes
  if (is.null(classes)) {
    return(if (is_surv(values)) values[, 1] else values)
  }
  if (is.matrix(values)) values[, 1] else match(as.character(values), classes) - is_binary(fit$response)
}

#' @rdname rstantools-methods
#' @exportS3Method rstantools::posterior_epred
posterior_epred.bayesmlp <- function(object, newdata = NULL, ndraws = NULL, offset = NULL, ..., re.form = NULL) {
  posterior_linpred.bayesmlp(object, TRUE, newdata, ndraws, offset, ..., re.form = re.form)
}

#' @rdname rstantools-methods
#' @exportS3Method rstantools::posterior_linpred
posterior_linpred.bayesmlp <- function(object, transform = FALSE, newdata = NULL, ndraws = NULL,
                                       offset = NULL, ..., re.form = NULL) {
  object <- with_asked_terms(open_fit(object), re.form, list(...))
  request <- list(
    type = if (check_flag(transform)) "response" else "link", cores = parallelly::availableCores(),
    components = chosen_draws(object, ndraws)
  )
  rows <- read_rows(object, newdata, offset)
  predict_draws(object, rows, request, row.names(rows$frame))
}

#' @rdname rstantools-methods
#' @exportS3Method rstantools::log_lik
log_lik.bayesmlp <- function(object, newdata = NULL, ndraws = NULL, offset = NULL, y = NULL, ..., re.form = NULL) {
  object <- with_asked_terms(open_fit(object), re.form, list(...))
  components <- chosen_draws(object, ndraws)
  rows <- read_rows(object, newdata, offset, y, response = TRUE)
  values <- component_log_likelihoods(object, rows, parallelly::availableCores(), TRUE, components)
  draws_first(values, row.names(rows$frame), 1)
}

#' @rdname rstantools-methods
#' @exportS3Method rstantools::predictive_interval
predictive_interval.bayesmlp <- function(object, prob = 0.9, newdata = NULL, offset = NULL, y = NULL, ...,
                                         re.form = NULL) {
  object <- with_asked_terms(open_fit(object), re.form, list(...))
  require_uncertainty(object)
  probs <- (1 + c(-1, 1) * check_level(prob, "prob")) / 2
  if (!is.null(object$rows$observed$trials)) {
    successes <- posterior_predict.bayesmlp(object, newdata, offset = offset, y = y)
    ends <- function(values) stats::quantile(values, probs, type = 1, na.rm = TRUE)
    return(t(vapply(as.data.frame(successes), ends, ends(0))))
  }
  if (has_classes(object)) {
    refuse("A class has no interval. For its probability's, use {.fn posterior_epred}.")
  }
  rows <- read_rows(object, newdata, offset)
  request <- list(type = "quantile", cores = parallelly::availableCores())
  predict_distribution(object, rows, request, probs, row.names(rows$frame))
}

#' @rdname rstantools-methods
#' @exportS3Method rstantools::prior_summary
prior_summary.bayesmlp <- function(object, ...) {
  rlang::check_dots_empty()
  object <- open_fit(object)
  require_method(object, c("mcmc", "laplace"), "A prior")
  object$prior
}

#' @rdname rstantools-methods
#' @exportS3Method bayesplot::pp_check
pp_check.bayesmlp <- function(object, fun = NULL, ndraws = 50, output = 1, ...) {
  object <- open_fit(object)
  if (any(is_censored(object$rows$observed)) || has_delayed_entry(object)) {
    refuse(c(
      "Replicates are not censored, so they cannot be compared with these rows.",
      i = "Use {.code plot(fit, type = \"calibration\")}."
    ))
  }
  # Each observation is replicated by itself, or a sample of them if they are very many.
  copies <- row_copies(object$rows) * (object$rows$weights > 0)
  index <- if (sum(copies) > max(2e4, length(copies))) representative_rows(object, 2e4) else observation_rows(object)
  object$rows <- slice_rows(object$rows, index)
  replicated <- posterior_predict.bayesmlp(object, ndraws = ndraws)
  observed <- as.matrix(response_codes(observed_response(object, object$rows), object))
  if (check_count(output) > ncol(observed)) refuse("The model has {ncol(observed)} output{?s}.")
  replicated <- array(replicated, c(nrow(replicated), dim(observed)))
  fun <- fun %||% if (has_classes(object)) "bars" else "dens_overlay"
  labelled <- identical(fun, "bars") && !is.null(object$response$classes) &&
    !identical(object$response$type, "counts")
  if (is.character(fun)) fun <- getExportedValue("bayesplot", sub("^(ppc_)?", "ppc_", fun))
  plot <- fun(observed[, output], matrix(replicated[, , output], nrow(replicated)), ...)
  if (!labelled) {
    return(plot)
  }
  classes <- object$response$classes
  # ggplot2 would announce that this replaces bayesplot's scale.
  suppressMessages(plot + ggplot2::scale_x_continuous(breaks = response_codes(classes, object), labels = classes))
}

# nolint end
