# ggeffects learns about a model from insight, whose guesses for an unknown class would mislead.
# nolint start: object_name_linter.

#' @exportS3Method insight::find_transformation
find_transformation.bayesmlp <- function(x, ...) {
  insight::find_transformation(deparse1(formula(x)[[2]]))
}

#' @exportS3Method insight::find_formula
find_formula.bayesmlp <- function(x, verbose = TRUE, ...) {
  design <- open_fit(x)$design
  random <- lapply(unlist(lapply(design$bars, reformulas::findbars)), function(bar) {
    rlang::new_formula(NULL, bar, environment(design$terms))
  })
  parts <- list(conditional = stats::formula(design$terms), random = if (length(random) == 1) random[[1]] else random)
  # As for gls(). Grids of predictions then have these variables too.
  if (length(gp_variables(design)) > 0) parts$correlation <- stats::reformulate(sprintf("`%s`", gp_variables(design)))
  structure(Filter(length, parts), class = c("insight_formula", "list"))
}

# insight::is_model() is a closed list of classes, which a package cannot join. These three stand in where it is asked.
#' @exportS3Method insight::get_datagrid
get_datagrid.bayesmlp <- function(x, ...) {
  fit <- open_fit(x)
  insight::get_datagrid(get_data.bayesmlp(fit)[names(fit$rows$data)], ...)
}

#' @exportS3Method insight::find_statistic
find_statistic.bayesmlp <- function(x, ...) {
  NULL
}

# insight and ggeffects drop an argument that is not a model and whose text has a "NULL".
#' @export
as.character.bayesmlp <- function(x, ...) {
  paste0("bayesmlp(", deparse1(formula(x)), ")")
}

#' @exportS3Method insight::model_info
model_info.bayesmlp <- function(x, ...) {
  info <- NextMethod()
  if (is_overdispersed(x)) {
    info[c("is_binomial", "is_bernoulli", "is_count", "is_negbin")] <- list(FALSE, FALSE, TRUE, TRUE)
  }
  info
}

#' @exportS3Method insight::get_predicted
get_predicted.bayesmlp <- function(x, ..., re.form = NULL, include_random = "default") {
  if (isFALSE(include_random)) re.form <- NA
  if (inherits(include_random, "formula")) re.form <- include_random
  x <- with_re_form(open_fit(x), re.form)
  if (explains_mean(x)) {
    return(predicted_means(x, ...))
  }
  if (x$network$outputs > 1 || has_support(x, "ordered")) {
    refuse("insight cannot work out this model's means from its link. Use {.fn ggeffects::ggemmeans} or {.fn predict}.")
  }
  # NextMethod() would pass on the fit as it came.
  utils::getS3method("get_predicted", "default", envir = asNamespace("insight"))(x, ...)
}

# nolint end

# In insight's form, for a family whose link it does not know.
predicted_means <- function(fit, data = NULL, predict = "expectation", ci = NULL, ..., newdata = NULL) {
  kind <- check_choice(predict %||% "expectation", c("expectation", "response", "prediction", "link"), "predict")
  interval <- if (kind == "prediction") "prediction" else "confidence"
  found <- predict.bayesmlp(fit, data %||% newdata, interval = interval, level = ci %||% 0.95, se.fit = TRUE)
  bounds <- data.frame(SE = found$se.fit, CI_low = found$fit[, "lwr"], CI_high = found$fit[, "upr"], row.names = NULL)
  structure(
    unname(found$fit[, "fit"]), class = c("get_predicted", "numeric"), ci = ci, ci_data = if (!is.null(ci)) bounds,
    predict = kind
  )
}
