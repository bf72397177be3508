# Integrates over Gaussian components with a fixed set of points, so results are deterministic.

points_per_mixture <- 1024

# Replaces each Gaussian component by equally weighted points.
as_points <- function(mixture) {
  if (is.null(mixture$covariance)) {
    return(mixture)
  }
  shape <- dim(mixture$mean)
  count <- max(128, points_per_mixture %/% shape[3] %/% 2 * 2)
  normals <- normal_points(count, shape[2])
  root <- covariance_roots(mixture$covariance)
  points <- lapply(seq_len(shape[3]), function(s) {
    c(mixture$mean[, , s]) + tcrossprod(matrix(root[, , , s], ncol = shape[2]), normals)
  })
  result <- select_components(mixture, rep(seq_len(shape[3]), each = count))
  result$mean[] <- unlist(points)
  result
}

# count x dimensions standard normal points, in antithetic pairs. Each margin is an even grid of
# quantiles, ordered by the additive recurrence whose steps are powers of the generalised golden
# ratio; the set is then whitened, so that its first three moments are exact.
normal_points <- function(count, dimensions) {
  half <- max(count / 2, 1)
  ratio <- stats::uniroot(function(x) (dimensions + 1) * log(x) - log1p(x), c(1, 2), tol = 1e-12)$root
  spread <- outer(seq_len(half), ratio^-seq_len(dimensions)) %% 1
  points <- stats::qnorm((apply(spread, 2, rank) - 0.75) / half)
  points <- rbind(points, -points)
  if (dimensions > half / 4) {
    return(points)
  }
  points %*% solve(chol(crossprod(points) / count))
}

# Lower Cholesky factors of rows x outputs x outputs x components, all at once. A direction with no
# variance gets a zero column.
covariance_roots <- function(covariance) {
  root <- array(0, dim(covariance))
  outputs <- dim(covariance)[2]
  for (j in seq_len(outputs)) {
    for (i in j:outputs) {
      rest <- covariance[, i, j, ]
      for (k in seq_len(j - 1)) rest <- rest - root[, i, k, ] * root[, j, k, ]
      if (i == j) pivot <- ifelse(rest > 1e-14 * covariance[, j, j, ], sqrt(abs(rest)), Inf)
      root[, i, j, ] <- rest / pivot
    }
  }
  root
}

# Points of (0, 1) that are evenly spread, and of which neighbours lie far apart.
golden_sequence <- function(count) {
  (seq_len(count) * (sqrt(5) - 1) / 2) %% 1
}

# A systematic sample of training rows, in proportion to their weights.
representative_rows <- function(fit, count) {
  weights <- case_weights(fit$rows)
  if (length(weights) <= count && all(weights == 1)) {
    return(seq_along(weights))
  }
  findInterval(sort(golden_sequence(count)) * sum(weights), cumsum(weights)) + 1
}

# Evenly spaced joint draws.
thinned_draws <- function(fit, count) {
  unique(round(seq(1, draw_count(fit), length.out = count)))
}
