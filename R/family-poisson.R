poisson_definition <- function() {
  list(
    outputs = list(family_output("mean", "log")),
    support = "count",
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
    alternative = "negative_binomial", inflated = "zero_inflated"
  )
}
