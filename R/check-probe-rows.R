# Rows that a fit has not seen, but might have. At its training rows a network is pinned down by the responses, so
# chains or modes can agree there and nowhere else.

# Each is a cross of a training row with another. Of several such crosses, it is the one that lies about as far from the
# training rows as that row does from the rest, as a new row would. With one predictor, they are training rows.
probe_rows <- function(fit, count) {
  pool <- which(case_weights(fit$rows) > 0)
  pool <- pool[evenly_spaced(length(pool), 2000)]
  inputs_of <- function(frame) {
    x <- design_matrix(fit$design, frame, fit$scaling$x)
    replace(x, is.na(x), 0)
  }
  x <- inputs_of(fit$rows$frame[pool, , drop = FALSE])
  # Squared, as the pool x the `others`.
  distances_to <- function(others) {
    round(rowSums(x^2) - 2 * tcrossprod(x, others) + rep(rowSums(others^2), each = nrow(x)), 8)
  }
  first <- evenly_spaced(length(pool), count)
  distances <- distances_to(x[first, , drop = FALSE])
  partners <- apply(distances, 2, function(distance) {
    apart <- order(distance)[sort(distance) > 0]
    c(apart, 1L)[pmax(1, pmin(partner_ranks, length(apart)))]
  })
  crosses <- crossed_rows(fit, pool[rep(first, each = length(partner_ranks))], pool[partners])
  found <- matrix(apply(distances_to(inputs_of(crosses$frame)), 2, min), length(partner_ranks))
  wanted <- apply(distances, 2, function(distance) sort(distance)[min(2, length(distance))])
  # As ratios, so that a copy of a training row stands only for a row that has one.
  best <- apply(abs(log(found + 1e-8) - rep(log(wanted + 1e-8), each = nrow(found))), 2, which.min)
  slice_rows(crosses, (seq_along(first) - 1) * nrow(found) + best)
}

# By nearness. The very nearest row often differs in one predictor only, which would leave nothing to cross.
partner_ranks <- c(3, 6, 12, 25, 50, 100, 200)

# Every other predictor comes from the `first` rows, and the rest from their `partners`, so each value is one that
# occurs.
crossed_rows <- function(fit, first, partners) {
  rows <- slice_rows(fit$rows, first)
  variables <- term_variables(fit$design$terms)[predictor_places(fit$design$terms)]
  turns <- linked_sets(lapply(variables, all.vars))
  for (j in seq_along(rows$frame)) {
    values <- fit$rows$frame[[j]]
    sources <- function(turn) ifelse((seq_along(first) + turn) %% 2 == 0, partners, first)
    if (is.matrix(values) && is.symbol(variables[[j]])) {
      rows$frame[[j]][] <- vapply(seq_len(ncol(values)), function(k) values[sources(turns[j] + k), k] + 0, first + 0)
    } else {
      rows$frame[j] <- fit$rows$frame[sources(turns[j]), j, drop = FALSE]
    }
  }
  rows
}

# Numbers the sets of terms that share a column of the data, such as `x` and `I(x^2)`, which must come from one row.
# `columns` has the names of each term's.
linked_sets <- function(columns) {
  users <- split(rep(seq_along(columns), lengths(columns)), unlist(columns))
  sets <- seq_along(columns)
  for (linked in users[lengths(users) > 1]) sets[sets %in% sets[linked]] <- min(sets[linked])
  match(sets, unique(sets))
}
