# The curvature and the rows' scores of a model with no hidden layer and no groups, at its central parameters. The
# family's own are taken as known.

# The Cholesky `root` of the posterior's precision, the `prior`'s part of that as a vector, and the weighted `scores`,
# as rows x parameters. Each row's `leverage` is its share in its own fit, and `of_rows(index)` gives some rows' part
# of the precision.
linear_curvature <- function(fit) {
  rows <- slice_rows(fit$rows, case_weights(fit$rows) > 0)
  weights <- direct_weights(fit)
  weights <- weights[order(weights$index), ]
  inputs <- expected_inputs(fit, rows, 1L)
  x <- cbind(1, inputs)[, weights$from + 1, drop = FALSE]
  derivatives <- output_derivatives(fit, c(rows, list(inputs = inputs)))
  pairs <- expand.grid(rep(list(seq_len(fit$network$outputs)), 2))
  # Calls visit(one output's parameters, another's, the rows' curvatures between the two outputs).
  over_pairs <- function(visit) {
    Map(function(k, l) visit(weights$to == k, weights$to == l, derivatives$curvatures[, k, l]), pairs[[1]], pairs[[2]])
  }
  prior <- prior_precisions(fit)
  of_rows <- function(index) {
    Reduce(`+`, over_pairs(function(a, b, curvatures) {
      products <- crossprod(x[index, a, drop = FALSE], curvatures[index] * x[index, b, drop = FALSE])
      replace(matrix(0, ncol(x), ncol(x)), outer(a, b, `&`), products)
    }))
  }
  precision <- diag(prior, length(prior)) + of_rows(TRUE)
  root <- tryCatch(chol(precision), error = function(error) {
    refuse("The data do not determine all of the coefficients, so they have no covariance. Leave out repeated terms.")
  })
  covariance <- chol2inv(root)
  leverage <- Reduce(`+`, over_pairs(function(a, b, curvatures) {
    curvatures * rowSums((x[, a, drop = FALSE] %*% covariance[a, b, drop = FALSE]) * x[, b])
  }))
  list(
    root = root, prior = prior, scores = x * derivatives$scores[, weights$to, drop = FALSE], leverage = leverage,
    of_rows = of_rows, clusters = rows$clusters
  )
}

# The log-likelihood's weighted `scores`, as rows x outputs, and `curvatures`, by the standardised outputs.
output_derivatives <- function(fit, rows, step = 1e-4) {
  centre <- function(values) cbind(rowMeans(values[, central_networks(fit), drop = FALSE]))
  fit[c("parameters", "family_parameters")] <- lapply(fit[c("parameters", "family_parameters")], centre)
  mixture <- mixture_source(fit, 1L, outputs = network_outputs)(rows)
  count <- fit$network$outputs
  steps <- diag(step * fit$scaling$link$scale, count)
  at <- function(shift) {
    shifted <- replace(mixture, "mean", list(mixture$mean + rep(shift, each = nrow(rows$frame))))
    rows$weights * c(log_likelihoods(shifted, rows$observed, family_definition(fit$family)))
  }
  scores <- matrix(apply(steps, 2, function(shift) at(shift) - at(-shift)), ncol = count) / (2 * step)
  curvatures <- array(0, c(nrow(scores), count, count))
  for (k in seq_len(count)) {
    for (l in seq_len(k)) {
      sum <- steps[, k] + steps[, l]
      difference <- steps[, k] - steps[, l]
      curvatures[, k, l] <- curvatures[, l, k] <- (at(difference) + at(-difference) - at(sum) - at(-sum)) / (4 * step^2)
    }
  }
  list(scores = scores, curvatures = curvatures)
}
