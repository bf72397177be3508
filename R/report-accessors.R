#' Parts of a fitted model
#'
#' The usual functions for a fitted model: fitted values, residuals, the noise, coefficients and the rest.
#'
#' A network's units can be reordered or flipped without changing it, so its weights are never averaged:
#' its `coef()`, and `logLik()`, describe one network. The others average over the posterior.
#'
#' @param object,x,formula (bayesmlp) A fitted model.
#' @param which (integer) Which draw or mode; by default the last draw or the best mode.
#' @param formula. (formula) Changes to the formula, as in [stats::update()].
#' @param evaluate (flag) `FALSE` returns the new call.
#' @param ... For `update()`, arguments of [bayesmlp()] to change. Otherwise empty.
#' @return
#' * `coef()`: with `hidden = 0`, the coefficients as [lm()] or [glm()] gives them, in the data's units and on the link
#'   scale: the posterior mean, unless `which` is given. Several outputs have a column each, and classes are compared
#'   with the first. With a hidden layer, the weights on the standardised scale, in the order of [mlp_network()], and
#'   then any [linear()] coefficients.
#' * `sigma()`: the noise's standard deviation for each output, in the response's units; for
#'   Student noise its scale, and for heteroscedastic noise its geometric mean over the rows. For the
#'   flexible family, see [families].
#' * `fitted()`, `residuals()`: the posterior mean at the training rows, and the response less that
#'   mean. For classes the response is an indicator. A censored row's residual is `NA`.
#' * `nobs()`: the number of training rows with a positive weight.
#' * `logLik()`: the training log-likelihood. Its `df` counts every weight. So [AIC()] and [BIC()] are refused,
#'   in favour of [loo()][loo-methods], except for a generalised linear model at its mode.
#' * `weights()`: how often each training row counts: its weight, times any trials.
#' * `family()`: the family, with the `family`, `link` and `linkinv` of a [stats::family].
#' * `model.frame()`, `model.matrix()`: the training rows, as the fit holds them. The matrix has an
#'   intercept and the columns that the network sees, before they are standardised.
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
  object <- open_fit(object)
  if (!has_identified_weights(object)) {
    return(network_weights(object, which))
  }
  networks <- if (is.null(which)) central_networks(object) else network_index(object, which)
  shaped_coefficients(object, rowMeans(coefficient_draws(object, networks)))
}

#' @rdname accessors
#' @export
sigma.bayesmlp <- function(object, ...) {
  rlang::check_dots_empty()
  object <- open_fit(object, slim = TRUE)
  require_density(object)
  from_training(object, "sigma", noise_scales(object)) %||%
    refuse("The {object$family$name} family has no noise scale.")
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
  object <- open_fit(object)
  observed <- exact_targets(object$rows$observed)
  -fitted(object) + c(stats::naresid(object$na.action, observed))
}

#' @rdname accessors
#' @export
nobs.bayesmlp <- function(object, ...) {
  # Callers in stats pass `use.fallback`, so the dots are not checked.
  sum(open_fit(object)$rows$weights > 0)
}

#' @rdname accessors
#' @export
formula.bayesmlp <- function(x, ...) {
  design <- open_fit(x, slim = TRUE)$design
  with_parts(model_formula(design), design$parts)
}

#' @export
terms.bayesmlp <- function(x, ...) {
  full_terms(open_fit(x)$design)
}

#' @rdname accessors
#' @export
logLik.bayesmlp <- function(object, which = NULL, ...) {
  rlang::check_dots_empty()
  object <- open_fit(object)
  require_density(object)
  if (called_for_criterion()) check_counts_parameters(object)
  index <- network_index(object, which)
  structure(
    log_likelihood(object, index),
    df = nrow(object$parameters) - NROW(object$pruned[[index]]) + learned_count(object),
    nobs = nobs(object), class = "logLik"
  )
}

# AIC(lm_fit, fit) and AIC(logLik(fit)) reach no method of ours but logLik().
called_for_criterion <- function() {
  callers <- lapply(seq_len(sys.nframe()), sys.function)
  any(vapply(callers, function(caller) identical(caller, stats::AIC) || identical(caller, stats::BIC), NA))
}

check_counts_parameters <- function(fit) {
  reasons <- c(
    "a network's prior shrinks most of its weights" = length(fit$network$hidden) > 0,
    "a draw is not a maximum of the likelihood" = method_definition(fit$method)$samples,
    "sampling weights give no likelihood" = is_survey(fit),
    "`screen` chose the terms by the same rows" = !is.null(fit$design$screen)
  )
  reasons <- c(names(which(reasons)), family_definition(fit$family)$refusals$criteria)
  if (length(reasons) > 0) {
    refuse(c(
      "AIC and BIC count parameters, which means nothing here: {reasons[1]}.",
      i = "Compare models by {.fn loo::loo} or {.fn loo::kfold}."
    ))
  }
}

#' @rdname accessors
#' @export
weights.bayesmlp <- function(object, ...) { # nolint: object_name_linter.
  object <- open_fit(object)
  stats::naresid(object$na.action, stats::setNames(case_weights(object$rows), row.names(object$rows$frame)))
}

#' @rdname accessors
#' @export
family.bayesmlp <- function(object, ...) { # nolint: object_name_linter.
  family <- open_fit(object, slim = TRUE)$family
  link <- family_definition(family)$link
  functions <- if (link %in% c("identity", "log", "logit")) stats::make.link(link)[c("linkfun", "linkinv", "mu.eta")]
  structure(c(family, list(family = family$name, link = link), functions), class = c("bayesmlp_family", "family"))
}
