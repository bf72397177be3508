poisson_definition <- function() {
  c(count_definition("poisson"), list(
    log_density = function(mixture, observed) {
      counts <- c(observed$targets)
      sum_outputs(counts * mixture$mean - exp(mixture$mean) - lfactorial(counts))
    },
    variance = function(mixture, mean) mean,
    simulate = function(mixture, response, trials) {
      counts <- stats::rpois(length(mixture$mean), exp(mixture$mean))
      split_components(array(counts, dim(mixture$mean)), response)
    },
    survival = function(mixture, values) {
      array(stats::ppois(floor(c(values)), count_means(mixture), lower.tail = FALSE), dim(mixture$mean))
    },
    alternative = "negative_binomial",
    quantiles = function(mixture, probs, cores) {
      means <- count_means(as_points(mixture))
      count_quantiles(means, means, function(counts, index) stats::ppois(counts, means[index, , drop = FALSE]), probs)
    },
    error_constant = function(targets, parameters) lfactorial(targets) + targets * (1 - log(pmax(targets, 1e-30)))
  ))
}
