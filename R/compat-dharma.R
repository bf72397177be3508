# nolint start: object_name_linter, object_length_linter.

#' Use with DHARMa
#'
#' `DHARMa::simulateResiduals()` takes a fit directly, and gets its replicates from [simulate()][simulate.bayesmlp]. It
#' warns of any class of model that is not on its own list. `DHARMa::createDHARMa()` does not, and can also check
#' held-out rows, as in the example. Prefer those: a network has seen its training rows, so their residuals are a little
#' too small.
#'
#' The response must be one column of uncensored numbers, two classes, ordered classes or counts of successes, with no
#' weights. Replicates use the groups' fitted effects, or those that `re.form` names, and the rest
#' are drawn afresh. The predictions that residuals are drawn against leave them out.
#' `refit = TRUE` is refused.
#'
#' @examplesIf rlang::is_installed("DHARMa")
#' fit <- bayesmlp(stations ~ mag + depth, quakes[1:300, ], family = "negative_binomial", seed = 1)
#' held_out <- quakes[301:600, ]
#' residuals <- DHARMa::createDHARMa(
#'   as.matrix(simulate(fit, 250, newdata = held_out)), held_out$stations, predict(fit, held_out),
#'   integerResponse = TRUE
#' )
#' DHARMa::testDispersion(residuals, plot = FALSE)
#' @name dharma-methods
NULL

#' @exportS3Method DHARMa::getObservedResponse
getObservedResponse.bayesmlp <- function(object, ...) {
  object <- open_fit(object)
  lacking <- c(
    "one response column" = length(object$response$means) > 1 && is.null(object$response$classes),
    "classes that have an order" = has_support(object, "nominal"),
    "uncensored rows" = any(is_censored(object$rows$observed)) || has_delayed_entry(object),
    "rows without weights" = any(object$rows$weights != 1)
  )
  if (any(lacking)) {
    refuse(c("DHARMa needs {names(which(lacking))}.", i = "Use {.code plot(fit, type = \"calibration\")}."))
  }
  as.numeric(response_codes(observed_response(object, object$rows), object))
}

#' @exportS3Method DHARMa::getSimulations
getSimulations.bayesmlp <- function(object, nsim = 1, simulateREs = "conditional", type = "normal", ...,
                                    re.form = NULL) {
  object <- open_fit(object)
  if (identical(type, "refit")) refuse("{.code refit = TRUE} is for point estimates; a posterior needs no refitting.")
  if (identical(simulateREs[1], "unconditional")) re.form <- NA
  object$na.action <- NULL
  simulated <- simulate.bayesmlp(object, nsim, re.form = re.form)
  vapply(simulated, function(y) as.numeric(response_codes(y, object)), object$rows$weights + 0)
}

# Against predictions with the groups' intercepts, even a true model's residuals would slope.
#' @exportS3Method DHARMa::getFitted
getFitted.bayesmlp <- function(object, ...) {
  expected_codes(with_re_form(open_fit(object), NA))
}

#' @exportS3Method DHARMa::getResiduals
getResiduals.bayesmlp <- function(object, ...) {
  object <- open_fit(object)
  getObservedResponse.bayesmlp(object) / (object$rows$observed$trials %||% 1) - expected_codes(object)
}

#' @exportS3Method DHARMa::getFixedEffects
getFixedEffects.bayesmlp <- function(object, ...) {
  coef.bayesmlp(object)
}

# DHARMa tells whole numbers by the family's name.
#' @exportS3Method DHARMa::getFamily
getFamily.bayesmlp <- function(object, ...) {
  object <- open_fit(object)
  family <- family.bayesmlp(object)
  has_ties <- has_support(object, "interval") &&
    (is_rounded(response_rounding(object)) || any(is_point_mass(object, object$rows)))
  if (is_overdispersed(object)) {
    family$family <- "Negative Binomial"
  } else if (has_support(object, "ordered") || has_ties) {
    family$family <- "integer-valued"
  }
  family
}

# nolint end

# Only DHARMa 0.5 and later have this generic, so NAMESPACE cannot name it.
register_dharma <- function(...) {
  if ("getData" %in% getNamespaceExports("DHARMa")) {
    registerS3method(
      "getData", "bayesmlp", function(object, ...) training_variables(open_fit(object)), asNamespace("DHARMa")
    )
  }
}

# The training rows' means; for ordered classes, their mean number.
expected_codes <- function(fit) {
  fit$na.action <- NULL
  means <- predict.bayesmlp(fit)
  if (is.matrix(means)) c(means %*% seq_len(ncol(means))) else unname(means)
}
