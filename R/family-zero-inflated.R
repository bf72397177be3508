# Negative binomial counts, each of which may be replaced by a zero. The log odds of that are a second output.

zero_inflated_definition <- function() {
  counts <- negative_binomial_definition()
  counts_of <- function(mixture) replace(mixture, "mean", list(mixture$mean[, 1, , drop = FALSE]))
  kept_share <- function(mixture, ...) stats::plogis(-mixture$mean[, 2, , drop = FALSE], ...)
  list(
    outputs = list(family_output("mean", "log"), family_output("zero", "logit", offset = FALSE)),
    support = "count",
    parameters = list(theta = replace(counts$parameters$theta, "each_output", FALSE)),
    describe = function(y, name) describe_column(y, name, "zero"),
    # The prior is centred on few extra zeros, so that little is lost if there are none.
    scaling = function(rows, moments) {
      scaling <- count_scaling(rows, moments)
      list(targets = scaling$targets, link = Map(c, scaling$link, c(-2, 1)), offsets = Map(c, scaling$offsets, c(2, 1)))
    },
    component_means = function(mixture) exp(counts_of(mixture)$mean + kept_share(mixture, log.p = TRUE)),
    output_function = function(link) `[<-`(exp(link), , 2, , stats::plogis(link[, 2, ])),
    log_density = function(mixture, observed) {
      plain <- counts$log_density(counts_of(mixture), observed)
      odds <- sum_outputs(mixture$mean[, 2, , drop = FALSE])
      zeros <- which(observed$targets == 0)
      plain[zeros, ] <- (pmax(plain, odds) + log1p(exp(-abs(plain - odds))))[zeros, ]
      plain + stats::plogis(-odds, log.p = TRUE)
    },
    variance = function(mixture, mean) {
      plain <- counts_of(mixture)
      mean + mean * exp(plain$mean) * (1 - kept_share(mixture) + 1 / parameter_array(plain, "theta"))
    },
    simulate = function(mixture, response, trials) {
      kept <- array(stats::runif(length(mixture$mean) / 2) < kept_share(mixture), replace(dim(mixture$mean), 2, 1))
      Map(`*`, counts$simulate(counts_of(mixture), response, trials), split_components(kept, response))
    },
    survival = function(mixture, values) {
      pmax(kept_share(mixture) * counts$survival(counts_of(mixture), values), c(values) < 0)
    }
  )
}

# How much a constant share of extra zeros adds to the log-likelihood of some `counts`. Their log means are the `links`,
# with a column for each network, plus a constant.
inflation_gain <- function(counts, links) {
  means <- pmin(rowMeans(exp(matrix(links, length(counts)))), largest_count)
  loss <- function(values) {
    plain <- stats::dnbinom(counts, exp(values[1]), mu = means * exp(values[2]), log = TRUE) + log1p(-values[3])
    -sum(pmax(ifelse(counts == 0, log(exp(plain) + values[3]), plain), -700))
  }
  least <- function(most) stats::nlminb(c(0, 0, most / 4), loss, lower = c(-7, -5, 0), upper = c(7, 5, most))$objective
  least(0) - least(0.99)
}
