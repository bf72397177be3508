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
#   drawn_groups(fit, cores) if it takes groups: the fit with their effects and variation under each joint draw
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

field_of <- function(results, name) {
  unlist(lapply(results, `[[`, name))
}

# Of chains, modes, starts or decays.
most_tasks <- 1000

numbered_tasks <- function(count) {
  lapply(seq_len(count), function(index) list(index = index))
}

require_method <- function(fit, methods, what) {
  if (!fit$method$name %in% methods) {
    refuse("{what} needs a fit with {.arg method} {.or {.val {methods}}}, not {.val {fit$method$name}}.")
  }
}

# The units of one layer that make about so many `weights`, within limits.
width_within <- function(model, weights, fewest, most) {
  # Levels that are eliminated cost about a quarter as much as other inputs.
  cheap <- if (isTRUE(method_definition(model$method)$eliminates_levels)) widest_factor(model$design) else 0
  per_unit <- input_count(model$design) - 0.75 * cheap + length(model$response$outputs) + 1
  max(fewest, min(most, weights %/% per_unit))
}
