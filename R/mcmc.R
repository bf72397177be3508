#' Fit by Markov chain Monte Carlo
#'
#' The default and most accurate method: it draws networks from the exact posterior, by default under
#' [prior_sparse()]. It samples until its predictions hardly depend on the seed, or until its effort is spent, and says
#' how far they still do.
#'
#' @section The default network:
#' A number starts from one layer of 200 units, which mixes well, or fewer if that would make more than 10,000 weights.
#' Classes start from two layers, of 24 and 16. So do several [monotone] terms, inputs that leave room for under 50
#' units, and numbers from 4000 rows.
#'
#' Quick fits to part of the rows then try the next larger shape, and take it if it clearly predicts the other rows
#' better. The shapes are 32 and 16 units and, from 4000 rows, 64 and 64; each needs a row for every two of its weights.
#' The trials do not depend on the seed. Give `hidden` to skip them.
#'
#' @section How long it runs:
#' The first stretch has four chains. After each stretch, the draws decide what comes next:
#'
#' | If | then it |
#' | --- | --- |
#' | the predictions' median R-hat is at most `rhat` | stops |
#' | the log-likelihood still drifts, and there is `effort` to spare | runs longer, once, and drops the draws so far |
#' | R-hat has been falling, and a longer run could reach `rhat` within the `effort` | runs longer |
#' | the predictions' Monte Carlo error is at most 16% of their posterior SD, or the `effort` is spent | stops |
#' | R-hat is at most 1.1 and has been falling | runs longer |
#' | none of these, so the chains have settled apart | adds chains, up to 40 |
#'
#' With `rhat` below 1.1, it also goes on while the noise or a term's parameters would bring a warning. The chains are
#' thinned to 1000 draws in all, or 400 for two layers on many rows, so a longer run makes no larger fit. The rule never
#' reads the clock, so a seed gives one result on any number of cores. `fit$chains$stretches` records each decision.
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
#' From 4000 rows, warm-up starts with a descent on small batches of them, which is preconditioned by a Kronecker
#' approximation of the Gauss-Newton matrix (Vyas et al. 2024). Unless units are held, the Hamiltonian moves take their
#' metric from the same curvature. The kept draws always see every row, so the chain stays exact. But such a posterior
#' is very narrow, and default chains seldom cross it: expect good predictions from chains that differ.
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
#' Weights cannot be compared between chains, since many weight vectors give the same function. So chains are judged by
#' the log-likelihood, the noise, any terms' parameters and 60 predictions. These are for new rows, each a cross of two
#' training rows that lies as far from the data as a new row would, since chains can agree at the training rows and
#' nowhere else; with only one predictor, they are for
#' training rows.
#'
#' The verdict gives the predictions' Monte Carlo error as a share of their posterior SD, as the root mean square over
#' those rows. Another seed would move them by about 1.4 times that. It names the slowest other quantity if that has an
#' R-hat above 1.05 or an effective sample size (ESS) below 100.
#'
#' Where the noise is small or the classes separate, each chain keeps its own arrangement of units, and R-hat stays
#' above 1.1. The fit then averages chains that differ, and says so. That predicts well, but is not the exact posterior,
#' which would weight the arrangements unequally.
#'
#' A fit warns if the error is above 20%, if a chain accepts under 10% of its moves, or if some R-hat is above 1.1 and
#' the noise, the groups' variation or a linear coefficient has an error above an eighth of its own scale.
#'
#' @param chains (integer) The number of chains. `NULL` takes four, and more if they are needed and `draws` is `NULL`.
#' @param warmup (integer) The length of each chain's warm-up, in draws, which are not kept. `NULL` takes
#'   from 80 to 240, as the chain needs.
#' @param draws (integer) The draws kept from each chain. If it is given, the chains run for exactly that long,
#'   whatever `rhat` and `effort` are. `NULL` keeps as many for each of the given `chains` as four would have.
#' @param steps (integer) Leapfrog steps for each draw, before any thinning. `NULL` takes 48, more for a narrow
#'   network or precise data, and fewer for many rows.
#' @param checkpoint (string) The path of a file in which to save the chains as they run. See the section on
#'   checkpoints.
#' @param rhat (number) The median R-hat of predictions at which sampling stops.
#' @param effort (number) The most that sampling may spend, as a multiple of its first stretch. Further chains are
#'   reckoned to need as long a warm-up as the first. `NULL` allows 1.6 for R-hat's sake and 10 for the error's, but as
#'   little as 2 or 3 for a fit whose rows, weights and steps make it slow.
#' @return An object for the `method` argument of [bayesmlp()].
#' @references
#' Horowitz, A. M. (1991). A generalized guided Monte Carlo algorithm. *Physics Letters B*, 268.
#'
#' Neal, R. M. (1996). *Bayesian Learning for Neural Networks*. Springer.
#'
#' Neal, R. M. (2020). Non-reversibly updating a uniform \[0,1\] value for Metropolis accept/reject
#' decisions. arXiv:2001.11950.
#'
#' Vyas, N. et al. (2024). SOAP: improving and stabilizing Shampoo using Adam. arXiv:2409.11321.
#' @examples
#' bayesmlp(dist ~ speed, cars, hidden = 10, method = method_mcmc(chains = 2, draws = 500))
#' @export
method_mcmc <- function(chains = NULL, warmup = NULL, draws = NULL, steps = NULL, checkpoint = NULL, rhat = 1.015,
                        effort = NULL) {
  if (!is_number(rhat) || rhat <= 1) refuse("{.arg rhat} must be one number above 1, such as 1.01.")
  if (!is.null(effort) && !(is_number(effort) && effort >= 1)) refuse("{.arg effort} must be one number, 1 or more.")
  # A fit replaces those of `chains` and `draws` that are `chosen` by what it came to.
  method <- new_method(
    "mcmc",
    chains = check_count(chains %||% first_chains, name = "chains"), warmup = if (!is.null(warmup)) check_count(warmup),
    draws = check_count(draws %||% usual_draws[["scaled"]], name = "draws"),
    steps = if (!is.null(steps)) check_count(steps), rhat = rhat, effort = effort,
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
    fit = sample_in_stretches,
    problems = function(fit, moved) if (is_unreliable(fit)) convergence_sentences(fit),
    outputs = network_outputs,
    drawn_groups = function(fit, cores) fit,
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
    warmup = field_of(chains, "warmup"), moves = settings[c("held", "descent", "rotated", "pace")],
    states = lapply(chains, `[[`, "state")
  )
  result$chains$diagnostics <- diagnose_chains(draft_fit(model, result), run$cores)
  result
}
