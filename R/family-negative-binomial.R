#' @rdname families
#' @export
family_negative_binomial <- function(theta = NULL) {
  new_family("negative_binomial", theta = check_fixed_parameter(theta))
}

negative_binomial_definition <- function() {
  list(
    outputs = list(family_output("mean", "log")),
    support = "count",
    # A shape of 1/2 keeps much of the prior of 1 / theta near zero, where the counts are Poisson.
    parameters = list(theta = family_parameter(start = 1, shape = 0.5, rate = 0.2, power = -1, sharpening = -1)),
    log_density = function(mixture, observed) {
      theta <- parameter_array(mixture, "theta")
      counts <- c(observed$targets)
      # log(mean / (mean + theta)) and its complement, which hold where the mean would overflow.
      excess <- mixture$mean - log(theta)
      sum_outputs(
        counts * stats::plogis(excess, log.p = TRUE) + theta * stats::plogis(-excess, log.p = TRUE) -
          log(counts + theta) - lbeta(theta, counts + 1)
      )
    },
    variance = function(mixture, mean) mean + mean^2 / parameter_array(mixture, "theta"),
    simulate = function(mixture, response, trials) {
      counts <- stats::rnbinom(length(mixture$mean), parameter_array(mixture, "theta"), mu = count_means(mixture))
      split_components(array(counts, dim(mixture$mean)), response)
    },
    survival = function(mixture, values) {
      theta <- parameter_array(mixture, "theta")
      counts <- pmin(floor(c(values)), 1e6 * largest_count)
      array(stats::pnbinom(counts, theta, mu = count_means(mixture), lower.tail = FALSE), dim(theta))
    },
    inflated = "zero_inflated"
  )
}
