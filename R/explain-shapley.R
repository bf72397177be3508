# The network's Shapley values under the posterior, on the standardised scale; see src/predict/shapley.h.
#
# Every draw on every walk would cost too much. So each set of draws shares a few walks. The mean still uses all draws
# and all walks, and a draw is compared only with those of its own set, which cancels most of the walks' noise.

# The walks start at so many rows, with copies if there are few. Their mean's error is then about 3% of a row's SD.
most_background_rows <- 2000
fewest_background_rows <- 1000

# A set's own noise widens an interval by about 1 / (2 x its walks).
fewest_set_walks <- 16
fewest_set_draws <- 8

# The walks as the core takes them.
shapley_walks <- function(fit, cores) {
  terms <- max(0, input_owners(fit))
  if (length(fit$network$hidden) > 0 && fit$network$activation != "identity") {
    return(sampled_walks(fit, terms, cores))
  }
  # A linear function's average over the rows is its value at their average.
  weights <- case_weights(fit$rows)
  starts <- crossprod(expected_inputs(fit, fit$rows, cores), weights / sum(weights))
  list(starts = starts, orders = cbind(seq_len(terms)), owners = input_owners(fit))
}

input_owners <- function(fit) {
  match(fit$design$column_terms, unique(fit$design$column_terms))[seq_len(fit$network$inputs)]
}

# Each start has an order of the `terms` and, half of the walks later, its reverse, which together are exact for an
# interaction of two. The `start_rows` are among those of the `background`.
sampled_walks <- function(fit, terms, cores) {
  rows <- representative_rows(fit, most_background_rows)
  background <- slice_rows(fit$rows, rep(rows, each = ceiling(fewest_background_rows / length(rows))))
  # Each copy of a row has another imputation of what it lacks.
  background$turns <- seq_len(nrow(background$frame))
  x <- drawn_inputs(fit, background, cores)
  with_fixed_stream({
    index <- sample.int(nrow(x))
    orders <- matrix(vapply(index, function(start) sample.int(terms), integer(terms)), terms, length(index))
  })
  list(
    starts = t(x[c(index, index), , drop = FALSE]), orders = cbind(orders, orders[rev(seq_len(terms)), , drop = FALSE]),
    owners = input_owners(fit), background = background, start_rows = c(index, index)
  )
}

# For each draw, its `set`, and that set's `first` and `last` walk. A set's draws come from all along the chains.
walk_sets <- function(draws, walks, count = max(1, min(draws %/% fewest_set_draws, walks %/% fewest_set_walks))) {
  set <- ceiling(rank(golden_sequence(draws)) * count / draws)
  ends <- round(seq(0, walks, length.out = count + 1))
  data.frame(set, first = ends[set] + 1, last = ends[set + 1])
}

# The `terms`, the outputs' `baseline`, and `at(rows)`. That gives the `estimate`, as rows x (terms x outputs), and
# unless the fit is MAP, its `deviations` under each draw.
network_shares <- function(fit, cores) {
  walks <- shapley_walks(fit, cores)
  credits <- function(networks, index, sets) shapley_outputs(fit, networks, walks, sets, cores)
  list(
    terms = walked_terms(fit), baseline = mean_start(fit, walks, stored_sets(fit, walks), cores),
    at = posterior_shares(fit, walks, credits, cores)
  )
}

# Each of a few modes takes all the walks.
stored_sets <- function(fit, walks) {
  sets_of <- function(...) walk_sets(ncol(fit$parameters), ncol(walks$starts), ...)
  if (method_definition(fit$method)$samples) sets_of() else sets_of(count = 1)
}

# `credits(networks, index, sets)` is like network_outputs(), for `networks` near the stored ones of that `index`.
posterior_shares <- function(fit, walks, credits, cores) {
  samples <- method_definition(fit$method)$samples
  sets <- walk_sets(draw_count(fit), ncol(walks$starts))
  stored <- credits(input_parameters(fit), seq_len(ncol(fit$parameters)), stored_sets(fit, walks))
  drawn <- if (samples) stored else if (has_uncertainty(fit)) linearised_credits(fit, credits, sets, cores)
  drawn <- if (!is.null(drawn)) over_variants(fit, drawn, seq_len(nrow(sets)), FALSE, cores)
  at_modes <- over_variants(fit, stored, seq_len(ncol(fit$parameters)), TRUE, cores)
  function(rows) {
    draws <- if (!is.null(drawn)) drawn(rows)$mean
    estimate <- average_components(if (samples) draws else at_modes(rows)$mean)
    list(estimate = estimate, deviations = if (!is.null(draws)) within_sets(draws, sets$set))
  }
}

walked_terms <- function(fit) {
  unique(fit$design$column_terms[is_common(fit$design)])
}

# Like network_outputs(), with an output for each term and output.
shapley_outputs <- function(fit, networks, walks, sets, cores) {
  problem_at <- input_problem(fit)
  walks$starts <- t(problem_at(t(walks$starts))$x)
  inputs <- seq_len(fit$network$inputs)
  direct <- from_terms(fit, "direct", combine = rbind)
  # Where each network's walks start, on average.
  centers <- do.call(rbind, Map(sets$first, sets$last, f = function(first, last) {
    rowMeans(walks$starts[direct$from, first:last, drop = FALSE])
  }))
  walks$starts <- walks$starts[inputs, , drop = FALSE]
  function(x, among = TRUE) {
    own <- networks[, among, drop = FALSE]
    weights <- own[seq_len(parameter_count(fit$network)), , drop = FALSE]
    values <- core_shapley(
      fit$network, weights, problem_at(x)$x[, inputs, drop = FALSE], c(walks, sets[among, ]), cores
    )
    if (!is.null(direct)) values <- with_direct_shares(fit, values, x, direct, own, centers[among, , drop = FALSE])
    list(mean = values)
  }
}

# A column that only adds has its weight times its distance from the `centers`, which are networks x `direct` weights.
with_direct_shares <- function(fit, values, x, direct, networks, centers) {
  terms <- walked_terms(fit)
  owners <- match(fit$design$column_terms, terms)[direct$from]
  shares <- array(0, c(nrow(x), length(terms), fit$network$outputs, ncol(networks)))
  shares[, seq_len(min(owners) - 1), , ] <- values
  for (i in seq_along(owners)) {
    share <- outer(x[, direct$from[i]], centers[, i], `-`) * rep(networks[direct$index[i], ], each = nrow(x))
    shares[, owners[i], direct$to[i], ] <- shares[, owners[i], direct$to[i], ] + share
  }
  array(shares, c(nrow(x), length(terms) * fit$network$outputs, ncol(networks)))
}

# Shapley values are linear in the function, so a linearised network's are the linearised values.
linearised_credits <- function(fit, credits, sets, cores, step = 1e-6) {
  networks <- linearised_networks(fit, seq_len(draw_count(fit)), cores)
  index <- networks$shifts$modes
  modes <- networks$parameters
  at_modes <- credits(modes, index, sets)
  nearby <- credits(modes + step * networks$shifts$values, index, sets)
  function(x, among = TRUE) {
    values <- at_modes(x, among)$mean
    list(mean = values + (nearby(x, among)$mean - values) / step)
  }
}

# Each output where the walks start, averaged as their credits are.
mean_start <- function(fit, walks, sets, cores) {
  totals <- lapply(split(seq_len(nrow(sets)), sets$set), function(networks) {
    x <- t(walks$starts[, sets$first[networks[1]]:sets$last[networks[1]], drop = FALSE])
    outputs <- network_outputs(fit, cores, FALSE, networks)(x)$mean
    length(networks) * colMeans(average_components(outputs))
  })
  Reduce(`+`, totals) / nrow(sets)
}

# Deviations from each set's own mean, enlarged for the degree of freedom that it takes.
within_sets <- function(draws, set) {
  for (members in split(seq_along(set), set)) {
    own <- draws[, , members, drop = FALSE]
    enlargement <- if (length(members) > 1) sqrt((1 - 1 / length(set)) / (1 - 1 / length(members))) else 1
    draws[, , members] <- (own - c(average_components(own))) * enlargement
  }
  draws
}
