# Rows that a fit has not seen, but might have. At its training rows a network is pinned down by the responses, so
# chains or modes can agree there and nowhere else.

# Each takes every other predictor from a training row, and the rest from a row nearby. That keeps to the region
# where the data lie, and every value is one that occurs.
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
  for (j in seq_along(rows$frame)) {
    source <- ifelse((seq_along(first) + j) %% 2 == 0, partners, first)
    rows$frame[j] <- fit$rows$frame[pool[source], j, drop = FALSE]
  }
  rows
}
