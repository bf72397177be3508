# The groups' intercepts as the core samples them: further weights, with a prior of their own.

# A spread is half-t, as Gelman (2006) advises, through the two gamma levels of Huang and Wand (2013).
spread_df <- 3

has_groups <- function(fit) {
  length(fit$design$groupings) > 0
}

# A row for each grouping `term` and `output` that is a mean. Its `count` intercepts come after `before` others,
# and have the spread numbered `spread`. A softmax's outputs have no scales of their own, so they share one.
intercept_blocks <- function(fit) {
  counts <- lengths(fit$design$group_levels)
  blocks <- expand.grid(output = seq_len(mean_count(fit$network)), term = seq_along(counts))
  blocks$count <- as.integer(counts[blocks$term])
  blocks$before <- cumsum(blocks$count) - blocks$count
  blocks$spread <- if (family_definition(fit$family)$coupled) blocks$term else seq_len(nrow(blocks))
  blocks
}

intercept_count <- function(fit) {
  sum(lengths(fit$design$group_levels)) * mean_count(fit$network)
}

# rows x groupings: each row's place among the levels, or NA.
level_numbers <- function(fit, rows) {
  levels <- fit$design$group_levels
  do.call(cbind, lapply(names(levels), function(name) {
    match(rows$groups[, name], if (!name %in% fit$design$omitted) levels[[name]])
  }))
}

# Rows to add to a prior's plan.
intercept_plan <- function(fit) {
  if (has_groups(fit)) {
    blocks <- intercept_blocks(fit)
    data.frame(
      kind = "group", layer = rep(blocks$spread, blocks$count), member = "", divisor = 1, shape = spread_df / 2,
      pool_shape = 0.5, precision = 1
    )
  }
}

# `x` are the rows' inputs, with their gaps.
core_groups <- function(fit, rows, x) {
  if (!has_groups(fit)) {
    return(NULL)
  }
  blocks <- intercept_blocks(fit)
  numbers <- level_numbers(fit, rows)
  counted <- case_weights(rows) > 0
  trades <- lapply(unique(blocks$term), function(term) {
    term_trades(fit$network, blocks, term, numbers[counted, , drop = FALSE], x[counted, , drop = FALSE])
  })
  # A row that does not count may be of no level.
  numbers[is.na(numbers)] <- 1L
  list(
    levels = numbers[, blocks$term, drop = FALSE] + rep(blocks$before - 1L, each = nrow(numbers)),
    outputs = max(blocks$output), intercepts = sum(blocks$count), trades = unlist(trades, recursive = FALSE)
  )
}

# Whatever is constant within a term's groups can be traded against their intercepts: a bias, the weight of
# an input that reaches the outputs directly, or the intercept of a group that contains them.
term_trades <- function(network, blocks, term, numbers, x) {
  first <- match(seq_len(max(numbers[, term])), numbers[, term])
  is_level_value <- function(values) isTRUE(all(values == values[first][numbers[, term]]))
  weights <- weight_table(network)
  direct <- which(weights$layer > length(network$hidden) & weights$kind != "output")
  sources <- cbind(1, if (any(weights$from[direct] > 0)) x)
  direct <- direct[apply(sources, 2, is_level_value)[weights$from[direct] + 1]]
  containers <- setdiff(which(apply(numbers, 2, is_level_value)), term)
  starts <- matrix(nrow(weights) + blocks$before, ncol = ncol(numbers))
  trade <- function(index, levels, values) list(indices = c(index, levels), amounts = c(1, -values))

  unlist(recursive = FALSE, lapply(seq_len(nrow(starts)), function(output) {
    levels <- starts[output, term] + seq_along(first)
    c(
      lapply(direct[weights$to[direct] == output], function(i) trade(i, levels, sources[first, weights$from[i] + 1])),
      unlist(recursive = FALSE, lapply(containers, function(container) {
        members <- split(levels, numbers[first, container])
        Map(trade, starts[output, container] + seq_along(members), members, lapply(lengths(members), rep, x = 1))
      }))
    )
  }))
}
