# A history whose first round had four chains, each with 125 draws of warm-up and 125 after it.
history_of <- function(rhat, error, to = 125, chains = 4L, drifts = FALSE, scales = 0) {
  data.frame(chains, from = 0, to, rhat, error, scales, drifts, spent = chains * (125 + to))
}

test_that("each state of the chains gets the round that would help it", {
  decide <- function(..., method = method_mcmc()) next_round(history_of(...), method, method$effort %||% 10, 1000)
  expect_null(decide(1.09, 0.159))
  expect_null(decide(1.6, 0.159, drifts = TRUE))
  expect_match(decide(1.09, 0.18)$label, "longer, for the Monte Carlo error to fall from 18% to 16%")
  expect_null(decide(1.09, 0.18, method = method_mcmc(error = 0.2)))
  expect_null(decide(1.09, 0.18, method = method_mcmc(effort = 1)))
  expect_identical(decide(1.01, 0.15, method = method_mcmc(error = 0.05))$to, 500)
  # R-hat is a further condition, and never stands in for the error.
  expect_match(decide(1.025, 0.08, method = method_mcmc(rhat = 1.01))$label, "R-hat to fall from 1.025 to 1.010")
  expect_null(decide(1.03, 0.08, method = method_mcmc(rhat = 1.05)))
  expect_match(decide(1.03, 0.18, method = method_mcmc(rhat = 1.05))$label, "Monte Carlo error")
  expect_identical(decide(c(1.09, 1.085), c(0.2, 0.19), c(125, 375))$chains, 8L)
  expect_identical(decide(c(1.09, 1.05), c(0.3, 0.19), c(125, 375))$chains, 4L)
  expect_identical(decide(1.4, 0.3)[1:3], list(chains = 20L, from = 0, to = 125))
  expect_identical(decide(1.4, 0.3, method = method_mcmc(effort = 2))$chains, 8L)
  expect_identical(decide(1.4, 0.3, method = method_mcmc(chains = 4))[1:3], list(chains = 4L, from = 0, to = 500))
  expect_identical(decide(1.4, 0.3, drifts = TRUE)[1:3], list(chains = 4L, from = 125, to = 375))
  expect_identical(decide(1.4, 0.39, drifts = TRUE)[1:3], list(chains = 25L, from = 0, to = 125))
  expect_match(decide(1.01, 0.05, scales = 1.3)$label, "longer, for the chains to agree about the noise")
  expect_null(decide(NA, NA))
})

test_that("no run of diagnostics makes it pass its effort, or go on for ever", {
  local_seed(1)
  for (case in 1:200) {
    effort <- stats::runif(1, 1, 15)
    method <- method_mcmc(effort = effort, chains = if (case %% 3 == 0) 4)
    history <- NULL
    plan <- list(chains = 4L, from = 0, to = 125)
    while (!is.null(plan) && NROW(history) < 50) {
      last <- history_of(1 + rexp(1, 8), runif(1, 0.05, 0.4), plan$to, plan$chains, runif(1) < 0.2)
      history <- rbind(history, replace(last, "from", plan$from))
      plan <- next_round(history, method, effort, 1000)
    }
    expect_true(is.null(plan) && max(history$spent) <= effort * 1000 + 1e-6)
  }
})

test_that("longer, later and further chains all keep the draws that they should", {
  model <- quick_fit(y ~ x, sine_data(), method = method_mcmc(1, 1, 1))
  problem <- chain_problem(model)
  settings <- replace(chain_settings(model, problem), c("warmup", "steps"), list(10L, 8L))
  after <- function(saved, draws, ...) {
    saved$plan <- list(..., label = "")
    chains <- run_round(problem, settings, saved, draws, run_options(1, FALSE))
    for (chain in chains) expect_length(chain$draws$weights, draws * total_size(model))
    list(chains = chains, history = rbind(saved$history, data.frame(...)))
  }
  trace <- function(saved, chain = 1) saved$chains[[chain]]$draws$log_likelihood
  first <- after(list(), 12L, chains = 4L, from = 0, to = 12)
  longer <- after(first, 12L, chains = 4L, from = 0, to = 36)
  expect_identical(trace(longer)[1:4], trace(first)[c(3, 6, 9, 12)])
  expect_identical(longer$chains[[1]]$draws$steps, rep(c(8, 24), c(4, 8)))
  later <- after(longer, 12L, chains = 4L, from = 36, to = 60)
  expect_length(intersect(trace(later), trace(longer)), 0)
  more <- after(later, 6L, chains = 8L, from = 36, to = 60)
  expect_identical(trace(more, 2), trace(later, 2)[2 * 1:6])
  expect_identical(more$chains[[8]]$draws$steps, rep(32, 6))
  expect_length(unique(lapply(1:8, trace, saved = more)), 8)
})

# So few steps keep the chains apart.
slow_fit <- function(..., error = 0.1, cores = 2) {
  method <- method_mcmc(steps = 2, error = error, ...)
  quick_fit(y ~ x + z, sine_data(), family = "gaussian", method = method, cores = cores)
}

test_that("a hard fit takes several rounds to 1000 draws, the same on any cores and through a checkpoint", {
  fit <- slow_fit()
  stretches <- fit$chains$stretches
  # For most seeds the rounds add chains, but for some they only lengthen them.
  expect_gt(nrow(stretches), 1)
  expect_gt(stretches$spent[nrow(stretches)], 2 * stretches$spent[1])
  expect_lt(stretches$error[nrow(stretches)], stretches$error[1])
  expect_identical(dim(as.array(fit))[1:2], c(1000L %/% fit$method$chains, fit$method$chains))
  expect_equal(fit$chains$log_likelihood[777], c(logLik(fit, which = 777)))
  expect_identical(slow_fit(cores = 1)$parameters, fit$parameters)

  # A run that dies in the second round carries on from its file.
  path <- withr::local_tempfile()
  dying <- write_checkpoint
  body(dying) <- bquote({
    .(body(write_checkpoint))
    if (!is.null(contents$history)) stop("killed")
  })
  original <- write_checkpoint
  utils::assignInNamespace("write_checkpoint", dying, "bayesmlp")
  died <- try(slow_fit(checkpoint = path), silent = TRUE)
  utils::assignInNamespace("write_checkpoint", original, "bayesmlp")
  expect_match(died, "killed")
  expect_message(resumed <- slow_fit(checkpoint = path), "round\\s2")
  expect_identical(resumed[c("parameters", "chains", "method")], fit[c("parameters", "chains", "method")])

  longer <- suppressWarnings(continue_sampling(fit, 10))
  expect_identical(ncol(longer$parameters), 1000L + 10L * fit$method$chains)
  skip_if_not_installed("future")
  previous <- future::plan(future::multicore, workers = 2)
  withr::defer(future::plan(previous))
  expect_identical(slow_fit()$parameters, fit$parameters)
})

test_that("further chains take the earlier ones' wide input scales in turn, but switch no input off", {
  model <- quick_fit(y ~ x + z, sine_data(), hidden = 60, method = method_mcmc(1, 1, 1))
  problem <- chain_problem(model)
  earlier <- lapply(c(1, 1e-6, 1e6, 1e-6), function(factor) {
    list(state = list(weights = 0, precisions = factor * problem$prior$precisions / 9))
  })
  tasks <- further_tasks(problem, earlier, 8)
  expect_identical(field_of(tasks, "index"), 5:8)
  # One step moves nothing far, and the scales are not drawn so early.
  settings <- replace(chain_settings(model, problem), c("warmup", "draws", "steps"), list(1000L, 1L, 1L))
  weights <- sapply(core_tasks("chain", problem, c(settings, seconds = 0), tasks, 1L, identity), function(chain) {
    chain$state$weights
  })
  kinds <- weight_table(model$network)$kind
  sizes <- function(kind) log(apply(weights[kinds == kind, ], 2, sd))
  # The log of an SD of 60 normals varies by 0.09, and a wrong start would be out by 6.9.
  expect_lt(max(abs(sizes("input") - sizes("input")[1] - log(c(1, 1000, 1, 1000)))), 1)
  expect_lt(diff(range(sizes("hidden_bias"))), 1)
  expect_lt(abs(cor(weights[kinds == "input", 2], weights[kinds == "input", 4])), 0.6)
})

test_that("a smaller error is reached, and seeds then differ by about as much as it says", {
  data <- sine_data(40)
  rows <- sine_data(60, seed = 2)
  # The default effort runs out for a few seeds in a hundred.
  method <- method_mcmc(error = 0.05, effort = 2000)
  draws <- lapply(1:4, function(seed) {
    fit <- quick_fit(y ~ x, data, hidden = 20, family = "gaussian", method = method, seed = seed)
    expect_lte(fit$chains$diagnostics$error, 0.05)
    predict_far(fit, rows, summary = FALSE)
  })
  between_seeds <- apply(sapply(draws, colMeans), 1, var)
  # It is about 0.045, and at the default error about 0.12.
  expect_lt(sqrt(mean(between_seeds / apply(do.call(rbind, draws), 2, var))), 0.09)
  finer <- quick_fit(y ~ x, data, hidden = 0, family = "gaussian", method = method_mcmc(error = 0.03))
  expect_identical(ncol(finer$parameters), 3000L)
})

test_that("chains and draws that are given are obeyed, and so are error and effort", {
  shape_of <- function(...) with(slow_fit(...), c(method$chains, method$draws, nrow(chains$stretches)))
  expect_identical(shape_of(chains = 3, draws = 20, rhat = 1.001, effort = 50), c(3L, 20L, 1L))
  expect_identical(shape_of(draws = 20), c(4L, 20L, 1L))
  expect_identical(shape_of(effort = 1), c(4L, 250L, 1L))
  expect_identical(shape_of(chains = 1, error = 1, effort = 1), c(1L, 250L, 1L))
  expect_identical(shape_of(chains = 2, effort = 3)[1:2], c(2L, 250L))
  for (bad in list(1, "a", NA)) expect_error(method_mcmc(rhat = bad), "rhat.*above 1")
  for (bad in list(0, 16, "a", NA, NULL, 1:2 / 10)) expect_error(method_mcmc(error = bad), "error.*0.01 to 1")
  expect_error(method_mcmc(effort = 0.5), "effort.*1 or more")
  expect_output(print(method_mcmc(2)), "chains = 2, warmup = NULL, draws = NULL")
})

test_that("rounds carry groups, missing values and a learned transformation along", {
  fit <- quick_fit(
    amount ~ gappy + linear(z) + (1 | site) + gp(x), mixed_data(),
    method = method_mcmc(steps = 1, rhat = 1.001, effort = 4)
  )
  expect_gt(nrow(fit$chains$stretches), 1)
  expect_identical(vapply(fit[c("parameters", drawn_fields)], ncol, 1L, USE.NAMES = FALSE), rep(1000L, 6))
  # Draws that had lost their groups or their transformation would not follow the rows as least squares does.
  expect_gt(cor(log(fitted(fit)), fitted(lm(log(amount) ~ x + z + site, mixed_data()))), 0.6)
})
