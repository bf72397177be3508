# The continuous ranked probability score: the integral of (P(Y <= t) - [y <= t])^2 over t.

# Its mean over the rows and outputs, or NA where it has no meaning.
mean_crps <- function(fit, rows, cores) {
  definition <- family_definition(fit$family)
  if (definition$support == "ordered" || isTRUE(fit$response$ordered)) {
    return(mean_ranked_score(fit, rows, cores))
  }
  if (has_classes(fit) || !has_density(fit) || any(is_censored(rows$observed))) {
    return(NA_real_)
  }
  # About four million simulations leave an error of under 0.1% in the mean. The stream is apart from the user's.
  samples <- min(max(4e6 / length(rows$observed$targets), 1000), 2e5)
  withr::local_seed(1, .rng_kind = "Mersenne-Twister", .rng_normal_kind = "Inversion")
  mean(over_blocks(fit, rows, function(mixture, block) {
    points <- as_points(mixture)
    count <- dim(points$mean)[3]
    # A few rows at a time, so that memory does not grow with the samples.
    parts <- split(seq_len(nrow(block$frame)), seq_len(nrow(block$frame)) %/% ceiling(1e6 / samples))
    do.call(rbind, lapply(parts, function(index) {
      repeated <- points
      repeated$mean <- points$mean[rep(index, ceiling(samples / count)), , , drop = FALSE]
      simulated <- unlist(definition$simulate(repeated, fit$response, NULL), use.names = FALSE)
      outputs <- length(fit$response$means)
      simulated <- aperm(array(simulated, c(length(index), ceiling(samples / count), outputs, count)), c(2, 4, 1, 3))
      observed <- block$observed$targets[index, ]
      matrix(sample_crps(matrix(simulated, ncol = length(observed)), c(observed)), length(index))
    }))
  }, cores))
}

# E|Y - y| - E|Y - Y'| / 2 for each column of `samples`, with the second mean over distinct pairs, which is unbiased.
sample_crps <- function(samples, observed) {
  size <- nrow(samples)
  errors <- samples - rep(observed, each = size)
  errors[] <- errors[order(col(errors), errors)]
  distance <- colMeans(abs(errors))
  half_difference <- colSums(errors * ((2 * seq_len(size) - size - 1) / size / (size - 1)))
  replace(distance - half_difference, is.infinite(distance), Inf)
}

# For ordered classes, one apart, the integral is the ranked probability score.
mean_ranked_score <- function(fit, rows, cores) {
  observed <- rows$observed$targets
  errors <- matrix(long_predictions(fit, rows, "none", 0.5, cores)$fit, nrow(observed)) - observed
  mean(rowSums((errors %*% upper.tri(diag(ncol(errors)), diag = TRUE))^2))
}
