#' Fit by Markov chain Monte Carlo
#'
#' The default and most accurate method: it draws networks from the exact posterior, by default under
#' [prior_sparse()]. For a number, its default network has one layer of 200 units, since wide networks mix better
#' than narrow ones, or fewer if that would make more than 10,000 weights. Classes, several [monotone] terms, and
#' inputs that leave room for under 50 units get two layers, of 24 and 16.
#'
#' @section The sampler:
#' Gibbs steps for the scales and the noise alternate with short Hamiltonian moves (Neal 1996).
#'
#' * **Momentum persists** from move to move (Horowitz 1991), and rejections are gathered together
#'   (Neal 2020). A network's posterior is a thin, curved ridge, which a random walk would take
#'   far longer to travel.
#' * **Held units make up for the moving ones.** With one layer of 16 units or more, each move holds the incoming
#'   weights of half of them, up to 100, and their outgoing weights follow the rest by ridge regression. The free
#'   units then disturb the fit less, and take longer steps. This is a change of variables, so it is exact. It
#'   stores every row's units, and is not used beyond 17 million rows times units.
#' * **Scales move with their weights.** Given a hundred weights, a Gibbs step can hardly change
#'   their scale. So each move also changes the scales, with the weights in units of them. This is
#'   what switches useless inputs off.
#' * **Step sizes follow the scales and the noise**, never the weights, which keeps the chain exact.
#'   Warm-up measures the curvature and tunes one common factor to 85% acceptance.
#' * **Leapfrog steps use single precision**, at twice the speed. Moves are accepted by the
#'   double-precision energy, so this too is exact. Warm-up turns to double precision if rounding
#'   would cost acceptance.
#' * **Chains start rough.** From large scales a chain easily grows smoother, but from small ones it
#'   can stay with a linear fit. With more than 20 terms, those that correlate with the response, alone or in a
#'   product of two (up to about 2000 columns), start with the larger scales. This changes the start only.
#' * **Warm-up waits for stationarity.** It takes 80 draws, and goes on to at most 240 while the
#'   log-likelihood or the scales that matter are still drifting. `fit$chains$warmup` has each chain's length.
#' * **Precise data get more care.** Where the noise is under a tenth of the response's SD, a
#'   draw takes up to six times as many steps.
#' * **A learned transformation or thresholds move with the weights**, to which they are tightly bound. The
#'   flexible family's noise starts out normal and even, or it would write off the rows that are hard to fit.
#'
#' @section Many rows:
#' From 8000 rows, warm-up starts on a sample of them, which grows fourfold until it has them all; fits with groups or
#' missing values use all rows throughout. Beyond 10,000 rows, a draw takes fewer steps, down to 8, and the default
#' network narrows, down to 50 units. The kept draws always see every row, so the chain stays exact. But such a
#' posterior is very narrow, and default chains seldom cross it: expect a high R-hat, with good predictions.
#'
#' @section Checkpoints:
#' With `checkpoint`, the chains are saved each time they have all run for an eighth of the time so far, or for two
#' minutes if that is less. If R is killed, the same call carries on from the file, and on the same kind of
#' processor gives exactly the fit that an unbroken run would. `cores` may differ, and without a `seed` the file's is
#' used. Only the calling process writes, so any [future plan][clusters] works.
#'
#' Each save goes to the path with `.partial` added, and is then renamed, so a kill cannot spoil the last one. A file
#' that is damaged, or comes from other data, settings or another version of bayesmlp, gets an error and is left as it
#' is. The file stays when the fit is done: delete it to start afresh.
#'
#' @section Convergence:
#' Weights cannot be compared between chains, since many weight vectors give the same function.
#' [summary()][summary.bayesmlp] shows R-hat and the bulk effective sample size (ESS) of the
#' log-likelihood, the noise and 60 predictions. These are for new rows, each a cross of two training rows that lie
#' near each other, since chains can agree at the training rows and nowhere else; with only one predictor, they are
#' for training rows. There are four verdicts, by the predictions' median R-hat.
#'
#' | Median R-hat | The chains |
#' | --- | --- |
#' | up to 1.01 | **agree**, if also no R-hat is above 1.05 and no ESS is below 100 |
#' | up to 1.03 | **agree well enough to predict**, though intervals for the noise and the scales may be rough |
#' | up to 1.1 | **agree only roughly**: a longer run may predict a little better |
#' | above 1.1 | **disagree**, with a warning |
#'
#' They also disagree if a chain accepts under 10% of its moves, or if some R-hat is above 1.1 while half-chains
#' differ by a quarter of the predictive standard deviation or of a row's noise. `vignette("benchmarks")` sets each
#' verdict beside a run ten times as long.
#'
#' @param chains (integer) The number of chains.
#' @param warmup (integer) The length of each chain's warm-up, in draws, which are not kept. `NULL` takes
#'   from 80 to 240, as the chain needs.
#' @param draws (integer) The draws kept from each chain.
#' @param steps (integer) Leapfrog steps for each draw. `NULL` takes 48, and more for a narrow
#'   network or precise data. Raising it improves mixing without making the fit larger.
#' @param checkpoint (string) The path of a file in which to save the chains as they run. See the section on
#'   checkpoints.
#' @return An object for the `method` argument of [bayesmlp()].
#' @references
#' Horowitz, A. M. (1991). A generalized guided Monte Carlo algorithm. *Physics Letters B*, 268.
#'
#' Neal, R. M. (1996). *Bayesian Learning for Neural Networks*. Springer.
#'
#' Neal, R. M. (2020). Non-reversibly updating a uniform \[0,1\] value for Metropolis accept/reject
#' decisions. arXiv:2001.11950.
#' @examples
#' bayesmlp(dist ~ speed, cars, hidden = 10, method = method_mcmc(chains = 2, draws = 500))
#' @export
method_mcmc <- function(chains = 4, warmup = NULL, draws = 250, steps = NULL, checkpoint = NULL) {
  method <- new_method(
    "mcmc",
    chains = check_count(chains), warmup = if (!is.null(warmup)) check_count(warmup), draws = check_count(draws),
    steps = if (!is.null(steps)) check_count(steps)
  )
  method$checkpoint <- if (!is.null(checkpoint)) check_path(checkpoint)
  method
}

mcmc_definition <- function() {
  list(
    settings = method_mcmc,
    check_prior = as_prior,
    default_prior = function(network) if (length(network$hidden) > 0) prior_sparse() else prior_normal(),
    default_hidden = mcmc_hidden,
    fields = c(drawn_fields, "chains"),
    imputed_rows = separate_copies,
    fit = fit_mcmc,
    problems = function(fit, moved) if (convergence_status(fit) == "unreliable") convergence_sentences(fit),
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

# Boundaries between classes gain from a second layer, and their likelihood is mild enough for it to mix. A number's is
# not, so it gets one wide layer, unless the inputs leave room for too few units. Many rows get fewer units: a
# chain could not cross a wide network's posterior, and goes further with cheaper steps.
mcmc_hidden <- function(model) {
  width <- width_within(model, 10000, 20, 200)
  # One layer cannot make monotone inputs multiply.
  several_monotone <- length(monotone_predictors(model$design)) > 1
  if (has_classes(model) || width < 50 || several_monotone) {
    return(c(24, 16))
  }
  max(50, min(width, 2^21 %/% nrow(model$rows$frame)))
}

fit_mcmc <- function(model, run) {
  mcmc_result(model, sample_chains(model, run, "Sampling"), run)
}

# A list with each chain's `state`, `draws`, length of `warmup` and `held` units.
sample_chains <- function(model, run, label) {
  method <- model$method
  check_draw_memory(model, method$draws)
  problem <- with_sparse_start(core_problem(model), model)
  settings <- list(
    warmup = method$warmup %||% warmup_range, draws = method$draws, steps = method$steps %||% 0L,
    held = held_units(model$network$hidden, nrow(problem$x), monotone_units(model)[1]), seed = model$seed, stage = 0L
  )
  runner <- if (is.null(run$checkpoint)) run_tasks else function(core, ...) run_saving_chains(model, ...)
  lapply(runner(core_sample, problem, settings, numbered_tasks(method$chains), run, label), c, settings["held"])
}

# A `later` turn of a chain, with the `earlier` draws before its own.
after_draws <- function(earlier, later) {
  later$draws[names(earlier)] <- Map(c, earlier, later$draws[names(earlier)])
  later
}

# In draws.
warmup_range <- c(80L, 240L)

# The units that each move holds. Few units span too little to be worth it. Very many cost the cube of their number,
# and very many rows too much memory, since each row keeps its units. The `monotone` units are never held.
held_units <- function(units, rows, monotone = 0) {
  if (length(units) != 1 || units - monotone < 16 || as.numeric(units) * rows > 2^24) {
    return(0L)
  }
  as.integer(min(units / 2, 100, 0.75 * (units - monotone)))
}

check_draw_memory <- function(fit, draws) {
  size <- total_size(fit)
  total <- as.numeric(draws) * fit$method$chains
  check_memory(
    size * total, sprintf("%.0f draws of %.0f weights", total, size),
    "Keep fewer `draws`, with more `steps` for each, or use fewer `hidden` units"
  )
}

# What a fit keeps of each draw, besides its network.
drawn_fields <- c("precisions", "rates", "regressions", "group_imputations")

# What the Hamiltonian move records of each draw.
move_statistics <- c("acceptance", "energy", "energy_error", "step_size", "steps")

# The chains' draws, one chain after another, and their diagnostics.
mcmc_result <- function(model, chains, run) {
  total <- model$method$chains * model$method$draws
  draws <- lapply(chains, `[[`, "draws")
  by_draw <- function(name) matrix(as.numeric(field_of(draws, name)), ncol = total)
  result <- c(
    networks_of(model, draws), list(default_network = total),
    lapply(rlang::set_names(drawn_fields), by_draw)
  )
  # The core leaves out the log-likelihood's constant terms, which one draw reveals.
  relative <- field_of(draws, "log_likelihood")
  imputations <- chains[[length(chains)]]$state$imputations
  rows <- if (is.null(imputations)) model$rows else filled_rows(model, core_rows(model), imputations)
  constant <- log_likelihood(draft_fit(model, result), total, rows) - relative[total]
  result$chains <- list(
    log_likelihood = relative + constant, log_likelihood_constant = constant,
    statistics = lapply(rlang::set_names(move_statistics), field_of, results = draws),
    warmup = field_of(chains, "warmup"), held = chains[[1]]$held, states = lapply(chains, `[[`, "state")
  )
  result$chains$diagnostics <- diagnose_chains(draft_fit(model, result), run$cores)
  result
}
