# How far predictions are from what was observed, by the measures that suit each kind of response.

# The continuous ranked probability score, which is the integral of (P(Y <= t) - [y <= t])^2 over t. This is its mean
# over the rows and outputs, or NA where it has no meaning.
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
  mean(over_blocks(predictive_fit(fit), rows, function(mixture, block) {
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

# For ordered classes, one apart, the integral is the ranked probability score.
mean_ranked_score <- function(fit, rows, cores) {
  observed <- rows$observed$targets
  errors <- matrix(long_predictions(fit, rows, "none", 0.5, cores)$fit, nrow(observed)) - observed
  mean(rowSums((errors %*% upper.tri(diag(ncol(errors)), diag = TRUE))^2))
}

# The share of classes that are wrong, or else the root mean squared error. Both arguments are rows x means.
point_error <- function(fit, predicted, observed) {
  if (!has_classes(fit) || identical(fit$response$type, "counts")) {
    return(sqrt(mean((predicted - observed)^2)))
  }
  mean(likeliest_classes(predicted, fit$response) != likeliest_classes(observed, fit$response))
}
