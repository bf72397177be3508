#' The sampler's statistics, for bayesplot
#'
#' For an MCMC fit, `bayesplot::nuts_params()` gives these for each draw, under Stan's names:
#'
#' * `accept_stat__`: the share of the draw's Hamiltonian moves that were accepted.
#' * `stepsize__`: the factor that all step sizes share.
#' * `n_leapfrog__`: the draw's leapfrog steps.
#' * `energy__`: the energy after its last move, given the scales that the move holds fixed.
#' * `energy_error__`: the largest change of energy in any of its moves.
#' * `divergent__`: 1 if that change passed 1000. Such a move is rejected, but many of them mean that the steps are too
#'   long for part of the posterior, which the chains then seldom enter. [summary()][summary.bayesmlp] counts them.
#'
#' `bayesplot::log_posterior()` gives the log-likelihood, without the prior's density, which the many weights that the
#' data leave free would dominate.
#'
#' @param object (bayesmlp) A model fitted by MCMC.
#' @param pars (character) The statistics to give, or `NULL` for all.
#' @param ... Not used.
#' @return A data frame with `Chain`, `Iteration`, `Value` and, from `nuts_params()`, `Parameter`.
#' @examplesIf rlang::is_installed("bayesplot")
#' fit <- bayesmlp(dist ~ speed, cars, hidden = 5, seed = 1)
#' bayesplot::mcmc_trace(fit, "sigma", np = bayesplot::nuts_params(fit))
#' @name bayesplot-methods
NULL

# nolint start: object_name_linter.

#' @rdname bayesplot-methods
#' @exportS3Method bayesplot::nuts_params
nuts_params.bayesmlp <- function(object, pars = NULL, ...) {
  fit <- open_fit(object)
  require_method(fit, "mcmc", "The sampler's statistics")
  own <- fit$chains$statistics
  values <- list(
    accept_stat__ = own$acceptance, stepsize__ = own$step_size, n_leapfrog__ = own$steps, energy__ = own$energy,
    energy_error__ = own$energy_error, divergent__ = is_divergent(fit) + 0
  )
  values <- values[vapply(pars %||% names(values), check_choice, "", names(values), "pars")]
  data.frame(draw_places(fit), Parameter = factor(rep(names(values), lengths(values)), names(values)),
             Value = unlist(values, use.names = FALSE))
}

#' @rdname bayesplot-methods
#' @exportS3Method bayesplot::log_posterior
log_posterior.bayesmlp <- function(object, ...) {
  fit <- open_fit(object)
  require_method(fit, "mcmc", "The log-likelihood of each draw")
  data.frame(draw_places(fit), Value = fit$chains$log_likelihood)
}

# nolint end

draw_places <- function(fit) {
  rev(expand.grid(Iteration = seq_len(fit$method$draws), Chain = seq_len(fit$method$chains)))
}
