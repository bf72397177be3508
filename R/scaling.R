# Centres and scales. `x`, `targets` and `offsets` take data to the network's scale; `link` takes its outputs
# back to the data's.

learn_scaling <- function(model, rows) {
  x <- design_matrix(model$design, rows$frame)
  scaling <- c(list(x = no_scaling(ncol(x))), unscaled_outputs(rows, length(model$response$outputs)))
  if (model$standardize) {
    inputs <- weighted_moments(x, case_weights(rows))
    # A balanced indicator's standard deviation; its own would magnify a rare level.
    inputs$scale[model$design$indicator] <- 0.5
    scaling <- c(list(x = inputs), family_definition(model$family)$scaling(rows))
  }
  scaling
}

no_scaling <- function(columns) {
  list(center = numeric(columns), scale = rep(1, columns))
}

# Weights are frequencies, so whole ones give the mean() and sd() of the repeated rows.
weighted_moments <- function(x, weights) {
  total <- sum(weights)
  moments <- vapply(seq_len(ncol(x)), function(j) {
    center <- sum(weights / total * x[, j])
    deviation <- (x[, j] - center)[weights > 0]
    if (all(deviation == deviation[1])) {
      return(c(center, 1))
    }
    # Dividing first keeps the squares of very large or small numbers in range.
    largest <- max(abs(deviation))
    squares <- sum(weights[weights > 0] * (deviation / largest)^2)
    c(center, largest * sqrt(squares / max(total - 1, total / 2)))
  }, numeric(2))
  list(center = moments[1, ], scale = moments[2, ])
}

standardise <- function(x, scaling) {
  (x - rep(scaling$center, each = nrow(x))) / rep(scaling$scale, each = nrow(x))
}

unscaled_outputs <- function(rows, outputs = ncol(rows$observed$targets)) {
  list(targets = no_scaling(ncol(rows$observed$targets)), link = no_scaling(outputs), offsets = no_scaling(outputs))
}
