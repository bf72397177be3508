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

# The walks through so many `terms`, as the core takes them.
shapley_walks <- function(fit, terms, of_mean, cores) {
  if (of_mean || length(fit$network$hidden) > 0 && fit$network$activation != "identity") {
    return(sampled_walks(fit, terms, cores))
  }
  # A linear function's average over the rows is its value at their average.
  weights <- case_weights(fit$rows)
  average <- crossprod(weights / sum(weights), expected_inputs(fit, fit$rows, cores))
  list(starts = average, orders = cbind(seq_len(terms)))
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
    starts = x[c(index, index), , drop = FALSE], orders = cbind(orders, orders[rev(seq_len(terms)), , drop = FALSE]),
    background = background, start_rows = c(index, index)
  )
}

# For each draw, its `set`, and that set's `first` and `last` walk. A set's draws come from all along the chains.
walk_sets <- function(draws, walks, count = max(1, min(draws %/% fewest_set_draws, walks %/% fewest_set_walks))) {
  set <- ceiling(rank(golden_sequence(draws)) * count / draws)
  ends <- round(seq(0, walks, length.out = count + 1))
  data.frame(set, first = ends[set] + 1, last = ends[set + 1])
}

# The `terms`, the outputs' `baseline`, and `at(rows)`. That gives the `estimate`, as rows x (terms x outputs), and
# unless the fit is MAP, its `deviations` under each draw. The flexible family's mean is not a sum, so with `of_mean`
# the walks also take in the terms that are `added` to the network.
network_shares <- function(fit, of_mean, added, cores) {
  terms <- c(unique(fit$design$column_terms[is_common(fit$design)]), field_of(added, "terms"))
  walks <- shapley_walks(fit, length(terms), of_mean, cores)
  added_at <- function(rows) lapply(added, function(share) matrix(share$added(rows)[, 1, ], nrow(rows$frame)))
  at_rows <- walks$added <- added_at(walks$background)
  credits <- function(networks, index, sets, places = -1) {
    walk <- walked_credits(fit, networks, index, walks, sets, of_mean, cores)
    function(x, among = TRUE) {
      values <- walk(x, among, at_rows)[, places, , , drop = FALSE]
      list(mean = array(values, c(nrow(x), prod(dim(values)[2:3]), dim(values)[4])))
    }
  }
  at_starts <- credits(input_parameters(fit), seq_len(ncol(fit$parameters)), stored_sets(fit, walks), 1)
  baseline <- c(average_components(at_starts(walks$starts[1, , drop = FALSE])$mean))
  shares_at <- posterior_shares(fit, walks, credits, cores)
  list(terms = terms, baseline = baseline, at = function(rows) {
    at_rows <<- added_at(rows)
    shares <- shares_at(rows)
    if (of_mean && !method_definition(fit$method)$samples) {
      shares$estimate <- reaching_mean(fit, rows, shares$estimate, baseline, cores)
    }
    shares
  })
}

# Each of a few modes takes all the walks.
stored_sets <- function(fit, walks) {
  sets_of <- function(...) walk_sets(ncol(fit$parameters), nrow(walks$starts), ...)
  if (method_definition(fit$method)$samples) sets_of() else sets_of(count = 1)
}

# `credits(networks, index, sets)` is like network_outputs(), for `networks` near the stored ones of that `index`.
posterior_shares <- function(fit, walks, credits, cores) {
  samples <- method_definition(fit$method)$samples
  sets <- walk_sets(draw_count(fit), nrow(walks$starts))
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

# A function that gives core_shapley() for inputs `x`, under the networks that are `among` these. For each term that has
# no columns, `at_rows` has what it adds, as rows x stored networks.
walked_credits <- function(fit, networks, index, walks, sets, of_mean, cores) {
  problem_at <- input_problem(fit)
  walks$starts <- t(problem_at(walks$starts)$x)
  walks$owners <- match(fit$design$column_terms, unique(fit$design$column_terms))[is_common(fit$design)]
  walks["start_rows"] <- list(if (length(walks$added) > 0) walks$start_rows else integer())
  # Without a hidden layer, the network's own weights are its first layer.
  weights <- direct_weights(fit)
  size <- parameter_count(fit$network)
  weights <- weights[weights$from > 0 & (weights$index > size | fit$network$skip), ]
  direct <- matrix(0, nrow(walks$starts) * fit$network$outputs, ncol(networks))
  direct[weights$from + nrow(walks$starts) * (weights$to - 1), ] <- networks[weights$index, ]
  scale <- fit$response$scale
  family <- if (of_mean) list(scale = with_quadrature(scale), constants = c(0, scale$constants))
  function(x, among, at_rows) {
    by_network <- function(terms, count) {
      each <- lapply(terms, function(values) values[rep_len(seq_len(nrow(values)), count), index[among], drop = FALSE])
      matrix(as.numeric(do.call(rbind, each)), count)
    }
    own <- c(family, sets[among, ], list(
      weights = networks[seq_len(size), among, drop = FALSE], direct = direct[, among, drop = FALSE],
      parameters = fit$family_parameters[, index[among], drop = FALSE], added = by_network(at_rows, nrow(x)),
      added_at_starts = by_network(walks$added, max(1, walks$start_rows))
    ))
    core_shapley(fit$network, own, problem_at(x)$x, walks, cores)
  }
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

# Deviations from each set's own mean, enlarged for the degree of freedom that it takes.
within_sets <- function(draws, set) {
  for (members in split(seq_along(set), set)) {
    own <- draws[, , members, drop = FALSE]
    enlargement <- if (length(members) > 1) sqrt((1 - 1 / length(set)) / (1 - 1 / length(members))) else 1
    draws[, , members] <- (own - c(average_components(own))) * enlargement
  }
  draws
}
