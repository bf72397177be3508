#' Parts of a fitted model
#'
#' A network's units can be reordered or flipped without changing it, so weights are never averaged:
#' `coef()` and `logLik()` describe one network. The others average over the posterior.
#'
#' @param object,x (bayesmlp) A fitted model.
#' @param which (integer) Which draw or mode; by default the last draw or the best mode.
#' @param formula. (formula) Changes to the formula, as in [stats::update()].
#' @param evaluate (flag) `FALSE` returns the new call.
#' @param ... For `update()`, arguments of [bayesmlp()] to change. Otherwise empty.
#' @return
#' * `coef()`: the weights on the standardised scale, in the order of [mlp_network()].
#' * `sigma()`: the noise's standard deviation for each output, in the response's units; for
#'   Student noise its scale, and for heteroscedastic noise its geometric mean over the rows.
#' * `fitted()`, `residuals()`: the posterior mean at the training rows, and the response less that
#'   mean. For classes the response is an indicator.
#' * `nobs()`: the number of training rows with a positive weight.
#' * `logLik()`: the training log-likelihood. Its `df` counts every weight, so [AIC()] overstates a
#'   network's complexity; prefer [log_predictive()] on held-out rows.
#' * `update()`: the model fitted again with the changes.
#' @examples
#' fit <- bayesmlp(dist ~ speed, cars, hidden = 3, seed = 1)
#' sigma(fit)
#' coef(fit)
#' update(fit, hidden = 0)
#' @name accessors
NULL

#' @rdname accessors
#' @export
coef.bayesmlp <- function(object, which = NULL, ...) {
  rlang::check_dots_empty()
  stats::setNames(object$parameters[, network_index(check_fit(object), which)], coef_names(object))
}

coef_names <- function(fit) {
  weight_names(fit$network, fit$design$columns, fit$response$outputs)
}

network_index <- function(fit, which) {
  which <- check_count(which %||% fit$default_network, name = "which")
  if (which > ncol(fit$parameters)) {
    refuse("{.arg which} is {which}, but the fit has {ncol(fit$parameters)} network{?s}.")
  }
  which
}

#' @rdname accessors
#' @export
sigma.bayesmlp <- function(object, ...) {
  rlang::check_dots_empty()
  require_density(check_fit(object))
  if (object$family$name == "heteroscedastic") {
    return(typical_noise(object))
  }
  if (length(object$sigma) == 0) {
    refuse("The {object$family$name} family has no noise scale.")
  }
  values <- rowMeans(object$sigma) * object$scaling$link$scale
  if (length(values) == 1) values else stats::setNames(values, object$response$outputs)
}

#' @rdname accessors
#' @export
fitted.bayesmlp <- function(object, ...) {
  rlang::check_dots_empty()
  predict(object)
}

#' @rdname accessors
#' @export
residuals.bayesmlp <- function(object, ...) {
  rlang::check_dots_empty()
  observed <- observed_means(check_fit(object), object$rows)
  -fitted(object) + c(stats::naresid(object$na.action, observed))
}

# The response in the shape of its predicted mean.
observed_means <- function(fit, rows) {
  rows$observed$targets[, seq_along(fit$response$means), drop = FALSE]
}

#' @rdname accessors
#' @export
nobs.bayesmlp <- function(object, ...) {
  # Callers in stats pass `use.fallback`, so the dots are not checked.
  sum(object$rows$weights > 0)
}

#' @rdname accessors
#' @export
formula.bayesmlp <- function(x, ...) {
  stats::formula(x$design$terms)
}

#' @export
terms.bayesmlp <- function(x, ...) {
  x$design$terms
}

#' @rdname accessors
#' @export
logLik.bayesmlp <- function(object, which = NULL, ...) {
  rlang::check_dots_empty()
  require_density(check_fit(object))
  index <- network_index(object, which)
  rows <- object$rows
  mixture <- mixture_source(object, 1L, components = index, outputs = network_outputs)(rows)
  densities <- family_definition(object$family)$log_density(mixture, rows$observed)
  learned_noise <- if (is.null(object$family$sigma)) NROW(object$sigma) else 0
  structure(
    sum(rows$weights * densities),
    df = nrow(object$parameters) - NROW(object$pruned[[index]]) + learned_noise + learns_df(object$family),
    nobs = nobs(object), class = "logLik"
  )
}

#' @rdname accessors
#' @export
update.bayesmlp <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter.
  call <- check_fit(object)$call
  caller <- parent.frame()
  changes <- match.call(expand.dots = FALSE)$...
  if (length(changes) > 0 && !rlang::is_named(changes)) {
    refuse("Name each argument to change, as in {.code update(fit, hidden = 10)}.")
  }
  if (!missing(formula.) && object$design$interface != "formula") {
    refuse("The model was fitted to {.arg x} and {.arg y}, so it has no formula to change.")
  }
  if (!missing(formula.)) {
    call$formula <- stats::update(formula(object), formula.)
    environment(call$formula) <- list2env(as.list(environment(call$formula)), parent = caller)
  }
  for (name in names(changes)) call[name] <- changes[name]
  if (check_flag(evaluate)) eval(call, caller) else call
}
