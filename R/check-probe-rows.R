# Rows that a fit has not seen, but might have. At its training rows a network is pinned down by the responses, so
# chains or modes can agree there and nowhere else.

# Each takes every other predictor from a training row, and the rest from a row nearby. That keeps to the region
# where the data lie, and every value is one that occurs. With one predictor, they are training rows.
probe_rows <- function(fit, count) {
  counted <- which(case_weights(fit$rows) > 0)
  evenly <- function(index, count) index[round(seq(1, length(index), length.out = min(count, length(index))))]
  pool <- evenly(counted, 2000)
  x <- design_matrix(fit$design, fit$rows$frame[pool, , drop = FALSE], fit$scaling$x)
  x[is.na(x)] <- 0
  first <- evenly(seq_along(pool), count)
  squares <- rowSums(x^2)
  distances <- squares - 2 * tcrossprod(x, x[first, , drop = FALSE]) + rep(squares[first], each = nrow(x))
  partners <- apply(round(distances, 8), 2, function(distance) {
    apart <- order(distance)[sort(distance) > 0]
    # The very nearest row often differs in one predictor only, which would leave nothing to cross.
    if (length(apart) > 0) apart[min(5, length(apart))] else 1L
  })
  rows <- slice_rows(fit$rows, pool[first])
  variables <- term_variables(fit$design$terms)[predictor_places(fit$design$terms)]
  turns <- linked_sets(lapply(variables, all.vars))
  for (j in seq_along(rows$frame)) {
    values <- fit$rows$frame[[j]]
    sources <- function(turn) pool[ifelse((seq_along(first) + turn) %% 2 == 0, partners, first)]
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
