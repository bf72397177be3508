# Geweke's (2004) joint test, on many short and independent runs.
#
# Each run starts at a draw from the prior, then alternates between new data given the parameters
# and the sampler's moves given the data. If the sampler is exact, the parameters still follow the
# prior at the end, however badly it mixes.

learned <- function(values, shapes, rates) {
  ifelse(shapes > 0, stats::rgamma(length(values), pmax(shapes, 1e-3), pmax(rates, 1e-300)), values)
}

# By weight, or 0 if it is in no run. Every problem has three inputs, of two terms unless the prior has three.
run_numbers <- function(problem) {
  units <- if (is.null(problem$prior$run_shape)) 0 else problem$network$hidden[1]
  count <- max(3, length(problem$prior$run_lengths))
  runs <- rep(pmin(1:4, count), units) + rep(count * (seq_len(units) - 1), each = 4)
  c(runs, numeric(length(problem$prior$block) - length(runs)))
}

# Written from the help pages, apart from the sampler's own code.
draw_from_prior <- function(problem) {
  prior <- problem$prior
  repeat {
    rates <- learned(prior$rates, prior$pool_shapes, prior$pool_rates)
    precisions <- learned(prior$precisions, prior$shapes, rates[prior$pool])
    if (is.null(prior$floors) || stats::runif(1) < exp(-sum((prior$floors / precisions)^2))) break
  }
  runs <- run_numbers(problem)
  factors <- if (any(runs > 0)) stats::rchisq(max(runs), 2 * prior$run_shape) / (2 * prior$run_shape)
  own <- problem$family_parameters
  values <- own$least + learned(own$start - own$least, own$shape, own$rate)
  if (any(own$moves)) values[own$moves] <- exp(stats::rnorm(sum(own$moves)) / sqrt(values[own$moves][1]))
  weights <- stats::rnorm(length(prior$block)) / sqrt(precisions[prior$block] * c(1, factors)[runs + 1])
  signed <- which(!is.na(problem$signs))
  weights[signed] <- problem$signs[signed] * abs(weights[signed])
  state <- list(
    weights = weights, precisions = precisions, rates = rates, family_parameters = values,
    imputations = if (!is.null(problem$missing)) sample.int(
      ncol(problem$missing$values), nrow(problem$x), replace = TRUE
    )
  )
  for (blocks in problem$correlated_blocks) state <- with_correlated_effects(state, prior, blocks)
  c(state, draw_fields(problem$field))
}

# The covariance is inverse Wishart, and the core knows it by each effect's regression on the earlier ones.
with_correlated_effects <- function(state, prior, blocks) {
  size <- length(blocks)
  scale <- diag(1 / (2 * state$rates[prior$pool[blocks]]))
  covariance <- solve(stats::rWishart(1, 2 * prior$shapes[blocks[1]] + size - 1, scale)[, , 1])
  places <- sapply(blocks, function(block) which(prior$block == block))
  root <- chol(covariance)
  state$weights[places] <- matrix(stats::rnorm(length(places)), ncol = size) %*% root
  state$precisions[blocks] <- diag(root)^-2
  for (k in 2:size) {
    state$regressions <- c(state$regressions, solve(covariance[1:(k - 1), 1:(k - 1)], covariance[1:(k - 1), k]))
  }
  state
}

imputed_inputs <- function(problem, state) {
  cells <- problem$missing
  for (cell in seq_along(cells$rows)) {
    problem$x[cells$rows[cell], cells$columns[cell]] <- cells$values[cell, state$imputations[cells$rows[cell]]]
  }
  for (k in seq_len(problem$field$outputs %||% 0)) {
    problem$x[, problem$field$column + k - 1] <- field_state(state, k, "values")[problem$field$places]
  }
  problem$x
}

# The effects come grouping by grouping, within that output by output, and then the intercepts before the slopes.
plain_group_effects <- function(problem, weights, x) {
  added <- 0 * problem$offsets
  place <- parameter_count(problem$network)
  for (set in problem$plain_sets) {
    slopes <- x[, set$terms, drop = FALSE]
    if (!set$intercept || !set$correlated) slopes <- (slopes + calibration_center) / sqrt(1 + calibration_center^2)
    for (output in seq_len(term_output_count(problem$network))) {
      for (values in asplit(cbind(if (set$intercept) 1, slopes), 2)) {
        added[, output] <- added[, output] + c(values) * weights[place + set$numbers]
        place <- place + max(set$numbers)
      }
    }
  }
  added
}

# Of each input, before it was standardised.
calibration_center <- 0.7

draw_targets <- function(problem, state) {
  weights <- state$weights[seq_len(parameter_count(problem$network))]
  x <- imputed_inputs(problem, state)[, 1:3]
  link <- plain_link(problem$network, x, weights) + # nolint: object_usage_linter.
    problem$offsets + plain_group_effects(problem, state$weights, x)
  for (k in seq_len(problem$field$outputs %||% 0)) {
    link[, k] <- link[, k] + field_state(state, k, "values")[problem$field$places]
  }
  # A row of weight w stands for w observations; their mean is all that the weights depend on.
  repeats <- problem$weights
  own <- rep(state$family_parameters[seq_len(ncol(link))], each = nrow(link))
  knee <- problem$constants[1] - 1
  held <- if (length(knee) == 1) pmin(link[, ncol(link)], knee) + tanh(pmax(link[, ncol(link)] - knee, 0))
  targets <- switch(problem$network$family,
    gaussian = link + stats::rnorm(length(link)) / sqrt(own),
    student = link + stats::rt(length(link), state$family_parameters[ncol(link) + 1]) / sqrt(own),
    heteroscedastic = {
      is_outlier <- stats::runif(nrow(link)) < own[1] / (1 + own[1])
      link[, 1] + stats::rnorm(nrow(link), sd = sqrt(exp(2 * held) + 0.003^2 + 4 * is_outlier))
    },
    gamma = exp(link) * stats::rgamma(length(link), own, own),
    ordinal = {
      thresholds <- core_derived("ordinal", problem$constants, cbind(state$family_parameters))
      diag(length(thresholds) + 1)[1 + findInterval(link + stats::rlogis(length(link)), thresholds), ]
    },
    flexible = draw_flexible_targets(problem, link, state$family_parameters),
    poisson = stats::rpois(length(link), exp(link)),
    negative_binomial = stats::rnbinom(length(link), 1 / own, mu = exp(link)),
    zero_inflated =
      stats::rnbinom(nrow(link), 1 / own[1], mu = exp(link[, 1])) * (stats::rlogis(nrow(link)) > link[, 2]),
    tweedie = draw_tweedie( # nolint: object_usage_linter.
      exp(link), 1 + 1 / (1 + state$family_parameters[2]), 1 / state$family_parameters[1]
    ),
    categorical = t(apply(link, 1, function(o) stats::rmultinom(1, 1, exp(o - max(o))))),
    stats::rbinom(length(link), repeats, stats::plogis(link)) / repeats
  )
  matrix(as.numeric(targets), nrow(link))
}

# Two exact rows, then one censored on the right, one on the left, one rounded, and one with both point masses.
draw_flexible_targets <- function(problem, link, own) {
  scale <- problem$scale
  names <- problem$family_parameters$name
  mixture <- list(
    mean = array(link, c(dim(link), 1)), response = list(scale = scale), parameters = lapply(split(own, names), cbind),
    cores = 1L
  )
  y <- simulate_flexible(mixture, mixture$response, NULL)[[1]]
  # Rows that entered late have passed their entries, or are drawn again.
  for (row in which(problem$entries > -Inf)) {
    mixture$response$scale$origin <- problem$entries[row]
    if (y[row] <= problem$entries[row]) y[row] <- simulate_flexible(mixture, mixture$response, NULL)[[1]][row]
  }
  latent <- cbind(y, y)
  if (y[3] > 1) latent[3, ] <- c(1, Inf)
  if (y[4] < 1.5) latent[4, ] <- c(-Inf, 1.5)
  latent[5, ] <- c(-Inf, 1:5, Inf)[findInterval(y[5], 1:5) + 1:2]
  latent[6, ] <- if (y[6] < 0.8) c(-Inf, 0.8) else if (y[6] > 2) c(2, Inf) else y[6]
  entries <- if (!is.null(problem$entries)) interval_targets(cbind(problem$entries, Inf), scale, 1e-9)$targets[, 1:2]
  cbind(interval_targets(latent, scale, 1e-9)$targets, entries)
}

with_entries <- function(problem) {
  replace(problem, c("entries", "constants"), list(c(1.2, 0.3, 0.6, -Inf, 1, -Inf), c(problem$constants, 1)))
}

# Quantities that are uniform under the prior, but for the scales under one with floors.
uniform_scores <- function(problem, state) {
  prior <- problem$prior
  innovations <- state$weights
  blocks <- prior$block[prior$regressions$index]
  sources <- prior$block[prior$regressions$source]
  for (r in seq_along(blocks)) {
    own <- prior$block == blocks[r]
    innovations[own] <- innovations[own] - state$regressions[r] * state$weights[prior$block == sources[r]]
  }
  squares <- innovations^2 * state$precisions[prior$block]
  runs <- run_numbers(problem)
  absent <- which(problem$signs == 0)
  stopifnot(all(problem$signs * state$weights[seq_along(problem$signs)] >= 0, na.rm = TRUE), state$weights[absent] == 0)
  runs[absent] <- -1
  normal <- runs == 0
  standard <- rowsum(cbind(squares, 1)[normal, , drop = FALSE], prior$block[normal])
  heavy <- rowsum(cbind(squares, 1)[runs > 0, , drop = FALSE], runs[runs > 0])
  learned <- prior$shapes > 0
  own <- problem$family_parameters
  pooled <- prior$pool_shapes > 0
  scales <- c(
    precision = stats::pgamma(state$precisions[learned], prior$shapes[learned], state$rates[prior$pool][learned]),
    rate = stats::pgamma(state$rates[pooled], prior$pool_shapes[pooled], prior$pool_rates[pooled])
  )
  c(
    weights = stats::pchisq(standard[, 1], standard[, 2]),
    runs = if (any(runs > 0)) stats::pf(heavy[, 1] / heavy[, 2], heavy[, 2], 2 * prior$run_shape),
    scales,
    regression = stats::pnorm(
      state$regressions * sqrt(2 * state$precisions[blocks] * state$rates[prior$pool[sources]])
    ),
    own = ifelse(
      own$moves, stats::pt(log(state$family_parameters) * sqrt(own$shape / own$rate), 2 * own$shape),
      stats::pgamma(state$family_parameters - own$least, own$shape, own$rate)
    ),
    field = field_scores(problem$field, state),
    imputation = (state$imputations - stats::runif(length(state$imputations))) / ncol(problem$missing$values)
  )
}

calibration_problem <- function(family, prior, hidden, outputs = 1, skip = FALSE, shape = 3) {
  local_seed(1)
  network <- network_shape(3, hidden, outputs, family, "tanh", skip)
  prior$shape <- shape
  # Priors that are narrow enough for six rows to be drawn from them.
  scale <- list(lower = -Inf, upper = Inf, rounding = no_rounding, continuous = TRUE, approaches_lower = FALSE)
  scale$asymptote <- -Inf
  scale <- c(scale, place_knots(cbind(c(0.2, 1, 2, 4), c(0.2, 1, 2, 4)), rep(1, 4), scale))
  own <- parameter_table(
    new_family(family), rep(1, outputs),
    list(outputs = 1:outputs, classes = 1:4, scale = scale, bend_shape = 1, bend_reach = Inf, outlier_sd = 2)
  )
  own$shape[] <- shape
  own$rate[] <- shape / 4
  if (family == "flexible") {
    # The bends have no reach here, so only light tails keep the transformation from going flat.
    own$shape[own$moves] <- 4 * shape
    own$rate[-1] <- own$shape[-1] * ifelse(own$moves[-1], 1 / 100, 2)
  }
  problem <- list(
    # With no penalty, the weights' prior is one that can be drawn from.
    constants = switch(family, heteroscedastic = c(1, 0, 4), ordinal = c(-1, 0.3, 1), flexible = c(0, scale$constants)),
    scale = scale,
    network = network, x = matrix(stats::rnorm(18), 6),
    weights = if (family == "binomial") rep(c(1, 3), 3) else rep(1, 6),
    offsets = matrix(stats::rnorm(6 * outputs, sd = 0.3), 6),
    family_parameters = own,
    prior = prior_blocks(prior, network, c("a", "b", "b"))
  )
  with_terms(problem, list(core_term("offset", NULL, outputs, x = problem$offsets)))
}

# A set of effects for each row's group `numbers`, with slopes for the inputs numbered `terms`.
effect_set <- function(numbers, terms = NULL, intercept = TRUE, correlated = TRUE) {
  as.list(environment())
}

# The `sets` are named by their groupings.
with_group_effects <- function(problem, prior, sets) {
  groups <- lapply(sets, `[[`, "numbers")
  inputs <- c("p", "q", "r")
  fit <- list(
    network = problem$network, family = new_family(problem$network$family),
    scaling = list(x = list(center = rep(calibration_center, 3), scale = rep(1, 3))),
    design = list(
      groupings = groups, group_levels = lapply(groups, function(g) as.character(seq_len(max(g)))), columns = inputs,
      column_terms = inputs, term_labels = inputs, effect_sets = Map(c, sets, grouping = names(sets))
    )
  )
  rows <- list(groups = sapply(groups, as.character), weights = rep(1, nrow(problem$x)))
  x <- replace(problem$x, cbind(problem$missing$rows, problem$missing$columns), NA)
  prior$shape <- 3
  plan <- group_prior(fit)$plan
  plan[c("pool_shape", "precision")] <- list(3, 4 * plan$precision)
  problem$prior <- prior_blocks(prior, problem$network, c("a", "b", "b"), plan, problem$signs)
  problem$prior$regressions <- group_prior(fit)$regressions
  blocks <- effect_blocks(fit)
  correlated <- unique(split(problem$prior$block[blocks$before + 1], blocks$set))
  problem$correlated_blocks <- Filter(function(blocks) length(blocks) > 1, correlated[order(sapply(correlated, min))])
  c(with_terms(problem, core_groups(fit, rows, x)), list(plain_sets = sets))
}

# Nested groups and a crossed one. The first input is constant within the first grouping.
with_nested_groups <- function(problem, prior, a = NULL, b = NULL, ...) {
  problem$x[, 1] <- rep(c(-0.5, 0.5), each = 3)
  with_group_effects(problem, prior, list(
    a = effect_set(rep(1:2, each = 3), a), b = effect_set(c(1, 1, 2, 3, 4, 4), b),
    c = effect_set(c(1, 2, 3, 1, 2, 4), ...)
  ))
}

# The first input increases and the third decreases.
with_signs <- function(problem, prior) {
  marks <- c("increasing", "", "decreasing")
  design <- list(marks = marks, term_labels = 1:3, column_terms = 1:3, kept = 1:3)
  problem$signs <- weight_signs(list(network = problem$network, design = design))
  prior$shape <- 3
  problem$prior <- prior_blocks(prior, problem$network, 1:3, signs = problem$signs)
  problem
}

rotating <- function(problem) {
  c(problem, list(rotated = TRUE))
}

# Any metric is valid, so this one has nothing to do with the posterior. Weights with signs are not rotated.
arbitrary_metric <- function(problem) {
  local_seed(1)
  network <- problem$network
  sizes <- c(network$inputs, network$hidden, network$outputs)
  sources <- 1 + sizes[-length(sizes)] + c(0 * network$hidden, network$skip * network$inputs)
  vectors <- lapply(c(rbind(sources, sizes[-1])), function(size) {
    if (size > 1 && is.null(problem$signs)) qr.Q(qr(matrix(stats::rnorm(size^2), size)))
  })
  size <- length(problem$prior$block) + sum(problem$family_parameters$moves)
  c(
    list(lengths = stats::runif(size, 0.7, 1.4), curvatures = stats::runif(size, 1000, 3000)),
    stats::setNames(vectors, paste0("kronecker_vectors_", seq_along(vectors) - 1))
  )
}

with_missing <- function(problem) {
  local_seed(1)
  values <- matrix(stats::rnorm(20, sd = 2), 5)
  problem$missing <- list(
    rows = c(1, 2, 2, 4, 6), columns = c(2, 2, 3, 3, 2), values = values, trials = problem$weights
  )
  problem
}

fixed_tuning <- function(problem, step, steps, single = TRUE) {
  # Any row weights are valid, so these are deliberately unlike the error's curvature.
  c(list(
    log_factor = log(step), steps = steps, single_precision = single, row_weights = 1:6 / 4,
    output_weights = seq_len(problem$network$outputs) / 2
  ), if (isTRUE(problem[["rotated"]])) arbitrary_metric(problem), arbitrary_field_tuning(problem))
}

# Carries a chain on from a `state`, with no warm-up.
chain_from <- function(problem, state, draws, seed = 1L, stage = 1L) {
  rotated <- isTRUE(problem[["rotated"]])
  settings <- list(
    warmup = 0L, draws = draws, steps = 0L, pace = 1, descent = 0L + rotated,
    rotated = rotated, seed = shifted(seed), stage = stage
  )
  core_tasks("chain", problem, settings, list(list(index = 1L, state = Filter(length, state))), 1L, identity)[[1]]
}

# One long chain on rows of no weight, whose posterior is the prior. Slips in the handling of momentum, the slice
# and the anchors build up too slowly for short runs to show. Gives t statistics of the weights' and scales' spreads.
long_run_errors <- function(problem, step, draws = 200000L) {
  local_seed(1)
  problem$weights[] <- 1e-12
  problem$targets <- matrix(0, 6)
  chain <- chain_from(problem, c(draw_from_prior(problem), fixed_tuning(problem, step, 1L)), draws)$draws
  chain <- lapply(chain[c("weights", "precisions", "rates")], matrix, ncol = draws)
  prior <- problem$prior
  errors <- list(
    colMeans(chain$weights^2 * chain$precisions[prior$block, ]) - 1,
    if (all(prior$shapes > 0)) {
      colMeans((stats::pgamma(chain$precisions, prior$shapes, chain$rates[prior$pool, ]) - 0.5)^2) - 1 / 12
    }
  )
  vapply(Filter(length, errors), function(error) stats::t.test(colMeans(matrix(error, ncol = 50)))$statistic, 1)
}

# The smallest p-value times the number of tests, and the acceptance rate. The sampler is given
# `sampled`, which differs from `problem` only to show that the test can fail.
joint_test <- function(problem, runs, single = TRUE, sampled = problem, seed = 2) {
  local_seed(seed)
  tuning <- fixed_tuning(problem, 0.25, 8L, single)
  results <- sapply(seq_len(runs), function(run) {
    state <- c(draw_from_prior(problem), tuning)
    for (stage in 1:3) {
      sampled$targets <- draw_targets(problem, state)
      error <- function(state) {
        sampled$family_parameters$start <- state$family_parameters
        sampled$x <- imputed_inputs(problem, state)
        atan(core_gradient(sampled, state$weights, FALSE)$error / 6)
      }
      before <- error(state)
      chain <- chain_from(sampled, state, 8L, run + 100000L * seed, stage)
      state <- chain$state
    }
    c(mean(chain$draws$acceptance), error(state) - before, uniform_scores(problem, state))
  })
  scores <- results[-(1:2), , drop = FALSE]
  expected <- if (!is.null(problem$prior$floors)) replicate(3 * runs, uniform_scores(problem, draw_from_prior(problem)))
  p <- c(
    stats::t.test(results[2, ])$p.value,
    vapply(seq_len(nrow(scores)), function(i) {
      # R's uniform numbers have 32 bits, so a few of very many are tied.
      suppressWarnings(stats::ks.test(scores[i, ], if (is.null(expected)) "punif" else expected[i, ]))$p.value
    }, 1)
  )
  list(p = min(p) * length(p), acceptance = mean(results[1, ]))
}

# A result that looks wrong is tested afresh with four times the runs, as Gandy and Scott (2020) advise. So an exact
# sampler fails once in 100,000 times, at little cost in power or time.
expect_exact <- function(problem, runs, ...) {
  result <- joint_test(problem, runs, ...)
  if (result$p < 0.01) result <- joint_test(problem, 4 * runs, ..., seed = 3)
  testthat::expect_gt(result$p, 0.001)
  # A sampler that never moved would pass too. This is the rate below which a fit is called stuck.
  testthat::expect_gt(result$acceptance, 0.1)
}
