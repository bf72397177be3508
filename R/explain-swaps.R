# What changes in the outputs when pairs of training rows swap some of their values.

# For about so many rows: their `index`, their inputs `x`, the `shape` of their explained_outputs(), and what those
# `change_by(columns)` when each row takes its partner's values of the columns' variables. The first half of the rows
# are the partners of the second, and the other way round. Each change is multiplied by its row's `emphasis`, so that
# its mean square is that of all pairs. Without `whole`, only the columns themselves are taken, as if no other term were
# made from those variables. `latent_change_by()` gives what slopes by group would add, or NULL.
swap_effects <- function(fit, count, draws, cores, whole = TRUE) {
  pairs <- ceiling(count / 2)
  boosts <- rarity_boosts(fit$rows)
  index <- representative_rows(list(rows = list(weights = case_weights(fit$rows) * boosts)), 2 * pairs)
  index <- rep_len(index, 2 * pairs)[with_fixed_stream(sample.int(2 * pairs))]
  partners <- c(pairs + seq_len(pairs), seq_len(pairs))
  emphasis <- sqrt(2 * pairs * prop.table(1 / boosts[index] / boosts[index[partners]]))
  rows <- with_drawn_inputs(fit, slice_rows(fit$rows, index), cores)
  others <- slice_rows(rows[c("data", "inputs")], partners)
  outputs_at <- explained_outputs(fit, draws, cores)
  before <- outputs_at(rows$inputs)
  changed <- if (whole) changed_inputs(fit)
  sources <- column_sources(fit$design)
  swapped <- function(columns) {
    if (!whole) {
      return(`[<-`(rows$inputs, , columns, others$inputs[, columns]))
    }
    changed(rows, others$data[names(rows$data) %in% unlist(sources[columns])], others$inputs)$inputs
  }
  sloped <- unlist(sources[!is_common(fit$design)])
  added_at <- if (whole && length(sloped) > 0) latent_outputs(fit, rows, draws, cores)
  list(
    index = index, x = rows$inputs, shape = dim(before), emphasis = emphasis,
    change_by = function(columns) emphasis * (outputs_at(swapped(columns)) - before),
    latent_change_by = function(columns) {
      if (any(unlist(sources[columns]) %in% sloped)) emphasis * (added_at(swapped(columns)) - added_at(rows$inputs))
    }
  )
}

# (rows x outputs) x draws, for outputs of that `shape`. Each draw has a Bayesian bootstrap of the pairs, so that an
# interval holds the error of sampling them. Partners change by much the same amount, so they share one weight.
bootstrap_weights <- function(shape) {
  weights <- with_fixed_stream(matrix(stats::rexp(shape[1] / 2 * shape[3]), ncol = shape[3]))
  prop.table(weights[rep(seq_len(shape[1] / 2), 2 * shape[2]), , drop = FALSE], 2)
}

# How many times as often as its weight says each row is to be sampled. A sample could otherwise miss a rare level. Each
# value of a variable gets at least a tenth of the share that it would have if all of them were equally common.
rarity_boosts <- function(rows) {
  weights <- case_weights(rows)
  columns <- lapply(rows$frame, function(value) if (is.matrix(value)) asplit(unclass(value), 2) else list(value))
  Reduce(init = rep(1, length(weights)), x = unlist(columns, recursive = FALSE), function(boosts, values) {
    numbers <- vctrs::vec_group_id(c(unclass(values)))
    totals <- c(rowsum(weights, numbers))
    # The product of two boosts must not overflow.
    pmax(boosts, ifelse(totals > 0, pmin(mean(totals[totals > 0]) / totals / 10, 1e100), 1)[numbers])
  })
}
