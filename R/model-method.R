new_method <- function(name, ...) {
  structure(list(name = name, ...), class = "bayesmlp_method")
}

# A fit stores only a method's name and settings. Its behaviour is a list of these:
#   settings()               the method_*() function
#   check_prior(prior)       the prior to use, if one is given
#   default_prior(network)   and if none is
#   default_hidden(model)    the units to use if none are given
#   choose_hidden(model, run)  if the data may then choose others
#   fields                   what its results hold besides `network_fields`
#   fit(model, run)          a result, for new_fit(), and as `method` any settings that it came to
#   problems(fit, moved)     sentences to warn of; with `moved`, only those of pruning or retraining
#   outputs(fit, cores, joint, components)  a function from inputs to a standardised mixture; for points, it
#                            also takes a flag for each component, and gives the means of those `among` them
#   imputed_rows(fit, rows)  the rows that the core sees, if some have missing values; `imputes` if it draws those first
#   draw_count(fit)          how many joint draws it gives
#   describe(fit)            one line for print()
#   verdict(fit)             whether the fit can be trusted, in words
#   details(fit), print_details(details, digits)  its own part of summary()
#   draw_terms(fit, cores)   the fit with latent terms' effects and variation under each joint draw, if it lacks those
#   eliminates_levels        TRUE if it needs a wide factor's columns to be zero at the other levels
# Methods that stop at a mode also have:
#   penalty(fit, index)      a mode's `weight_precisions` and `family_parameters`
#   moved(fit, change, modes, run)  the result once its modes have moved; see moved_fit()
# `samples` says whether its networks are draws from the posterior.
method_definitions <- function() {
  list(mcmc = mcmc_definition(), laplace = laplace_definition(), map = map_definition())
}

method_definition <- function(method) {
  definition <- method_definitions()[[method$name]]
  if (isTRUE(method$slim)) slim_definition(definition, method) else definition
}

as_method <- function(method) {
  if (is.function(method)) method <- method()
  if (inherits(method, "bayesmlp_method")) {
    return(method)
  }
  definitions <- method_definitions()
  definitions[[check_choice(method, names(definitions))]]$settings()
}

#' @export
print.bayesmlp_method <- function(x, ...) {
  x[x$chosen] <- list(NULL)
  settings <- vapply(x[!names(x) %in% c("name", "chosen")], function(value) {
    if (is.list(value)) value$name else rlang::as_label(if (is.integer(value)) value + 0 else value)
  }, "")
  cat("method_", x$name, "(", paste(names(settings), "=", settings, collapse = ", "), ")\n", sep = "")
  invisible(x)
}

require_method <- function(fit, methods, what) {
  if (!fit$method$name %in% methods) {
    refuse("{what} needs a fit with {.arg method} {.or {.val {methods}}}, not {.val {fit$method$name}}.")
  }
}

has_density <- function(fit) {
  is.null(fit$method$loss)
}

require_density <- function(fit) {
  if (!has_density(fit)) {
    refuse(c(
      "A fit with the {fit$method$loss$name} loss has no predictive density or noise scale.",
      i = "For outliers with a density, use {.code family = \"student\"}."
    ))
  }
}

has_uncertainty <- function(fit) {
  fit$method$name != "map"
}

require_uncertainty <- function(fit) {
  if (!has_uncertainty(fit)) {
    refuse(c(
      "A MAP fit is one network, so it has no intervals, standard errors or draws.",
      i = "Use {.code method = \"laplace\"} or {.code method = \"mcmc\"}."
    ))
  }
}

is_slim <- function(fit) {
  isTRUE(fit$method$slim)
}

refuse_slim <- function(what) {
  refuse(c(
    "{what} needs the training rows or all of the draws, which a slim fit does not keep.",
    i = "Use the full fit. A slim one is for {.fn predict}, {.fn log_predictive} and {.fn simulate},
         with {.arg newdata}."
  ))
}

# A `value` that needs the training rows. A slim fit has kept it under that `name`; see training_limits().
from_training <- function(fit, name, value) {
  if (is_slim(fit)) fit$limits[[name]] else value
}
