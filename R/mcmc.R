#' Fit by Markov chain Monte Carlo
#'
#' This is the default method, and the most accurate. It draws networks from the posterior until the predictions hardly
#' depend on the seed, and reports how much they still do. Call `method_mcmc()` only to ask for more precision or less
#' time, for a run of fixed length, or for checkpoints. `vignette("model")` gives the default network and the stopping
#' rule, and `vignette("methods")` describes the sampler.
#'
#' @section Reading the report on convergence:
#' `print()` and `summary()` give the Monte Carlo error of the predictions as a share of their posterior standard
#' deviation. Another seed would move them by about 1.4 times that error. The report also names the quantity that has
#' mixed worst, if its R-hat is above 1.05 or its effective sample size (ESS) is below 100. It counts the draws that had
#' a divergence, which is a move that failed numerically. If there are any, check that another seed agrees.
#'
#' If the noise is small, the classes separate or the rows are many, then each chain keeps its own arrangement of hidden
#' units, and R-hat stays above 1.1. The fit then averages chains that differ, and says so. This predicts well, but is
#' not the exact posterior. From 4000 rows, the default fit always averages four such chains, and checks its prediction
#' intervals on rows that warm-up left out.
#'
#' A fit warns if a chain accepts under 10% of its moves, or if the chains disagree about the size of the noise or
#' a term's parameters. On fewer than 4000 rows, it also warns if the Monte Carlo error is above 20%. No diagnostic can
#' detect a mode that no chain has found.
#'
#' @section Checkpoints:
#' With `checkpoint`, the chains are saved at least every two minutes. If R is killed, the same call carries on from the
#' file. On the same kind of processor, it gives exactly the fit that an unbroken run would have given. `cores` and any
#' [future plan][clusters] may differ, and without a `seed` the one in the file is used.
#'
#' A kill cannot spoil the last save. A file that is damaged, or that comes from other data, other settings or another
#' version of bayesmlp, gives an error and is left as it is. The file stays when the fit is done, so delete it to start
#' afresh.
#'
#' @param chains (integer) The number of chains. `NULL` takes four, and more if they are needed and `draws` is `NULL`.
#' @param warmup (integer) The length of each chain's warm-up, in draws, which are not kept. `NULL` takes
#'   from 80 to 240, as the chain needs, or from 30 to 120 on many rows.
#' @param draws (integer) The draws kept from each chain. If it is given, the chains run for exactly that long,
#'   whatever `error`, `rhat` and `effort` are. `NULL` keeps as many for each of the given `chains` as four would have.
#' @param steps (integer) Leapfrog steps for each draw, before any thinning. `NULL` takes 48, more for precise data or
#'   for a narrow network whose `draws` are given, and fewer for many rows.
#' @param checkpoint (string) The path of a file in which to save the chains as they run. See the section on
#'   checkpoints.
#' @param rhat (number) If given, sampling also goes on until the median R-hat of predictions is at most this.
#' @param effort (number) The most work that sampling may do, as a multiple of its first round. `NULL` allows 16, or as
#'   little as 3 for a slow fit, and more if `error` is smaller than its default.
#' @param error (number) Sampling stops once the Monte Carlo error of predictions is at most this share of their
#'   posterior SD. Give 0.05 for a final run. Halving the error takes about four times as long, and below 0.05 the fit
#'   also keeps more draws.
#' @return An object for the `method` argument of [bayesmlp()].
#' @references Neal, R. M. (1996). *Bayesian Learning for Neural Networks*. Springer.
#' @examples
#' bayesmlp(dist ~ speed, cars, hidden = 10, method = method_mcmc(error = 0.08))
#' @export
method_mcmc <- function(chains = NULL, warmup = NULL, draws = NULL, steps = NULL, checkpoint = NULL, rhat = NULL,
                        effort = NULL, error = 0.16) {
  if (!is_number(error) || error < 0.01 || error > 1) {
    refuse("{.arg error} must be one number from 0.01 to 1, such as 0.05.")
  }
  if (!is.null(rhat) && !(is_number(rhat) && rhat > 1)) refuse("{.arg rhat} must be one number above 1, such as 1.01.")
  if (!is.null(effort) && !(is_number(effort) && effort >= 1)) refuse("{.arg effort} must be one number, 1 or more.")
  # A fit replaces those of `chains` and `draws` that are `chosen` by what it came to.
  method <- new_method(
    "mcmc",
    chains = check_count(chains %||% first_chains, name = "chains", limit = most_tasks),
    warmup = if (!is.null(warmup)) check_count(warmup),
    draws = check_count(draws %||% usual_draws[["scaled"]], name = "draws"),
    steps = if (!is.null(steps)) check_count(steps), rhat = rhat, effort = effort, error = error,
    chosen = c("chains", "draws")[is.null(draws) & c(is.null(chains), TRUE)]
  )
  method$checkpoint <- if (!is.null(checkpoint)) check_path(checkpoint)
  method
}

mcmc_definition <- function() {
  list(
    settings = method_mcmc,
    check_prior = as_prior,
    default_prior = function(network) if (length(network$hidden) > 0) prior_sparse() else prior_normal(),
    default_hidden = first_hidden,
    choose_hidden = grow_hidden,
    fields = c(drawn_fields, "chains"),
    imputed_rows = separate_copies,
    fit = sample_in_rounds,
    problems = function(fit, moved) if (is_unreliable(fit)) convergence_sentences(fit),
    outputs = network_outputs,
    samples = TRUE,
    draw_count = function(fit) ncol(fit$parameters),
    describe = function(fit) {
      cli::pluralize("MCMC, {fit$method$chains} chain{?s} of {fit$method$draws} draw{?s}")
    },
    verdict = function(fit) as_verdict(convergence_sentences(fit)),
    details = function(fit) fit$chains$diagnostics$table,
    print_details = function(details, digits) {
      cat("\nMixing:\n")
      print(data.frame(
        "R-hat" = round(details$rhat, digits - 1), ESS = round(details$ess),
        row.names = row.names(details), check.names = FALSE
      ))
    }
  )
}

check_draw_memory <- function(fit, draws) {
  size <- total_size(fit) + NROW(fit$design$gp$places) * term_output_count(fit$network)
  total <- as.numeric(draws) * fit$method$chains
  check_memory(
    size * total, sprintf("%.0f draws of %.0f weights", total, size),
    "Keep fewer `draws`, with more `steps` for each, or use fewer `hidden` units"
  )
}

# What a fit keeps of each draw, besides its network.
drawn_fields <- c("precisions", "rates", "regressions", "group_imputations", "fields")

# What the Hamiltonian move records of each draw.
move_statistics <- c("acceptance", "energy", "energy_error", "step_size", "steps")

# All that the draws of some `chains` need to predict, one chain after another.
drawn_networks <- function(model, chains) {
  draws <- lapply(chains, `[[`, "draws")
  total <- length(field_of(draws, "log_likelihood"))
  by_draw <- function(name) matrix(as.numeric(field_of(draws, name)), ncol = total)
  c(networks_of(model, draws), list(default_network = total), lapply(rlang::set_names(drawn_fields), by_draw))
}

# The same with their diagnostics. `settings` are those that they last ran with.
mcmc_result <- function(model, chains, settings, run) {
  result <- drawn_networks(model, chains)
  total <- ncol(result$parameters)
  draws <- lapply(chains, `[[`, "draws")
  # The core leaves out the log-likelihood's constant terms, which one draw reveals.
  relative <- field_of(draws, "log_likelihood")
  imputations <- chains[[length(chains)]]$state$imputations
  rows <- if (is.null(imputations)) model$rows else filled_rows(model, core_rows(model), imputations)
  constant <- log_likelihood(draft_fit(model, result), total, rows) - relative[total]
  result$chains <- list(
    log_likelihood = relative + constant, log_likelihood_constant = constant,
    statistics = lapply(rlang::set_names(move_statistics), field_of, results = draws),
    warmup = field_of(chains, "warmup"), moves = settings[c("descent", "rotated", "pace")],
    states = lapply(chains, `[[`, "state")
  )
  result$chains$diagnostics <- diagnose_chains(draft_fit(model, result), run$cores)
  result
}
