# Whatever the method, the posterior of the outputs at some rows is an equal mixture of Gaussians,
# on the link scale and in the data's units:
#   mean        rows x outputs x components
#   covariance  rows x outputs x outputs x components; NULL if the components are points
#   parameters  the family's own: for each name, a matrix with a column per component
#   unit        the first target's scale
#   response    the fit's, and the `cores` that may be used
# and for Gaussian components, whether they are the `textbook` method's.

select_components <- function(mixture, index) {
  list(
    mean = mixture$mean[, , index, drop = FALSE], unit = mixture$unit, response = mixture$response,
    cores = mixture$cores, parameters = lapply(mixture$parameters, function(values) values[, index, drop = FALSE])
  )
}

# Shaped like the means; 0 for points. Rounding can leave a covariance's diagonal just below zero.
output_variances <- function(mixture) {
  if (is.null(mixture$covariance)) {
    return(0)
  }
  variances <- mixture$mean
  for (k in seq_len(dim(variances)[2])) variances[, k, ] <- pmax(mixture$covariance[, k, k, ], 0)
  variances
}

# From rows x outputs x components to rows x components.
sum_outputs <- function(values) {
  shape <- dim(values)
  total <- values[, 1, ]
  for (k in seq_len(shape[2])[-1]) total <- total + values[, k, ]
  matrix(total, shape[1], shape[3])
}

average_components <- function(values) {
  rowMeans(values, dims = 2)
}

log_mean_exp <- function(values) {
  largest <- values[cbind(seq_len(nrow(values)), max.col(values, "first"))]
  largest[is.infinite(largest)] <- 0
  largest + log(rowMeans(exp(values - largest)))
}

# units x draws: the importance weights that take a unit out of the posterior, from its log-likelihoods.
leave_out_shares <- function(log_likelihoods) {
  prop.table(exp(apply(log_likelihoods, 1, min) - log_likelihoods), 1)
}
