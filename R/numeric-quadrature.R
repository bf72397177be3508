# Integrates over Gaussian components with a fixed set of points, so results are deterministic.

# As many as an MCMC fit has draws, so that both take the same time and memory.
points_per_mixture <- 1024

# Replaces each Gaussian component by equally weighted points.
as_points <- function(mixture) {
  if (is.null(mixture$covariance)) {
    return(mixture)
  }
  shape <- dim(mixture$mean)
  # Variants multiply the components, and spread the points themselves.
  count <- max(if (shape[3] > 32) 32 else 128, points_per_mixture %/% shape[3] %/% 2 * 2)
  normals <- normal_points(count, shape[2])
  root <- covariance_roots(mixture$covariance)
  points <- lapply(seq_len(shape[3]), function(s) {
    c(mixture$mean[, , s]) + tcrossprod(matrix(root[, , , s], ncol = shape[2]), normals)
  })
  result <- select_components(mixture, rep(seq_len(shape[3]), each = count))
  result$mean[] <- unlist(points)
  # Opposite points share their parameters, which keeps the two independent.
  draws <- rep(seq_len(count / 2), 2 * shape[3]) + rep(count / 2 * (seq_len(shape[3]) - 1), each = count)
  errors <- mixture$response$parameter_errors
  for (name in names(errors)) {
    result$parameters[[name]] <- result$parameters[[name]] * error_factors(errors[[name]], draws)
  }
  result
}

# parameters x `draws`: what spreads a Laplace fit's family parameters, given a `root` of their logarithms' covariance.
error_factors <- function(root, draws) {
  count <- points_per_mixture / 4
  normals <- with_fixed_stream(matrix(stats::rnorm(nrow(root) * count), nrow(root), count))
  errors <- root %*% (normals / sqrt(rowMeans(normals^2)))
  exp(errors[, (draws - 1) %/% 2 %% count + 1, drop = FALSE] * rep((-1)^draws, each = nrow(root)))
}

# rows x components: the log of a likelihood's average over Gaussian components of one output. Fixed points
# would step over a narrow likelihood, so Gauss-Hermite nodes are put around the peak of its product with
# each component (Liu and Pierce 1994). `log_density(points)` must be concave in the output.
integrate_likelihood <- function(mixture, log_density) {
  center <- c(mixture$mean)
  deviation <- sqrt(pmax(c(mixture$covariance), 1e-16))
  log_product <- function(link) {
    points <- mixture[names(mixture) != "covariance"]
    points$mean[] <- link
    c(log_density(points)) + stats::dnorm(link, center, deviation, log = TRUE)
  }
  peak <- pmin(pmax(center, -100), 100)
  width <- pmin(deviation, 1)
  for (iteration in 1:150) {
    # Newton's method on differences. Its steps are bounded, since an exponential is far from quadratic.
    step <- pmax(width / 2, 1e-5)
    above <- log_product(peak + step)
    below <- log_product(peak - step)
    curvature <- pmax((2 * log_product(peak) - above - below) / step^2, deviation^-2)
    move <- pmin(pmax((above - below) / (2 * step) / curvature, -2), 2)
    peak <- peak + move
    width <- pmin(curvature^-0.5, 2)
    if (all(abs(move) < width / 20)) break
  }
  rule <- hermite_rule(21)
  log_weights <- log(length(rule$nodes) * rule$weights) - stats::dnorm(rule$nodes, log = TRUE)
  terms <- Map(function(node, weight) log_product(peak + node / sqrt(curvature)) + weight, rule$nodes, log_weights)
  matrix(log_mean_exp(do.call(cbind, terms)) - log(curvature) / 2, dim(mixture$mean)[1])
}

# Nodes and weights that sum to one, from the recurrence of the orthogonal polynomials (Golub and Welsch 1969).
gauss_rule <- function(recurrence) {
  count <- length(recurrence) + 1
  jacobi <- matrix(0, count, count)
  jacobi[cbind(2:count, 2:count - 1)] <- recurrence
  parts <- eigen(jacobi, symmetric = TRUE)
  list(nodes = parts$values, weights = parts$vectors[1, ]^2)
}

# For the standard normal.
hermite_rule <- function(count) {
  gauss_rule(sqrt(seq_len(count - 1)))
}

# For the uniform distribution on (-1, 1).
legendre_rule <- function(count) {
  gauss_rule((4 - seq_len(count - 1)^-2)^-0.5)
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
