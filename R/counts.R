# What the families of counts share: a log link, and an exposure as an offset.

count_definition <- function(name) {
  list(
    link = "log",
    coupled = FALSE,
    counts = TRUE,
    describe = describe_columns,
    encode = function(y, response, rows) {
      counts <- numeric_targets(y, response, name)
      check_counts(counts, response, rows)
      list(targets = counts)
    },
    check_targets = function(y) check_rows(y < 0, "y", "must not be negative"),
    scaling = count_scaling,
    inverse_link = exp,
    marginalise = as_points,
    exact_mean = function(mixture) exp(mixture$mean + output_variances(mixture) / 2),
    limit_mean = function(...) limit_log_link_mean(..., least = 1),
    is_sharp = function(observed) TRUE
  )
}

# The outputs are centred on the overall log rate, which the counts cannot lose, so it joins the
# offset. Half a count keeps it finite if all are zero.
count_scaling <- function(rows, moments) {
  counts <- rows$observed$targets
  exposure <- exp(rows$offset %||% array(0, dim(counts)))
  rate <- (colSums(rows$weights * counts) + 0.5) / colSums(rows$weights * exposure)
  if (!all(is.finite(log(rate)))) {
    refuse("The {.arg offset} is too large. For counts it is the log of the exposure.")
  }
  scaling <- unscaled_outputs(rows)
  scaling$link$center <- log(rate)
  scaling$offsets$center <- -log(rate)
  scaling
}

# Where the log mean is unsure, the mean of its exponential comes from a far tail that no data support. So
# the mean may be only a tenth above what it is with each draw held under a cap: twice the largest
# training rate, or three times the row's own 5% quantile if the posterior is sure of more. `least` is
# added to the training values, so that zeros have a logarithm.
limit_log_link_mean <- function(mean, mixture, fit, rows, least) {
  rates <- log(fit$rows$observed$targets + least) - (fit$rows$offset %||% 0)
  largest <- apply(rates[fit$rows$weights > 0, , drop = FALSE], 2, max)
  variances <- output_variances(mixture)
  cap <- pmax(
    log(2) + rep(largest, each = nrow(mean)) + c(rows$offset %||% 0),
    log(3) + c(mixture_quantiles(mixture$mean, variances, 0.05, 1L))
  )
  capped <- if (is.array(variances)) {
    sd <- sqrt(pmax(variances, 1e-200))
    z <- (cap - mixture$mean) / sd
    exp(mixture$mean + variances / 2 + stats::pnorm(z - sd, log.p = TRUE)) + exp(cap + stats::pnorm(-z, log.p = TRUE))
  } else {
    exp(pmin(mixture$mean, cap))
  }
  pmin(mean, 1.1 * pmin(average_components(capped), exp(cap)), na.rm = TRUE)
}

# Up to here, doubles hold every whole number.
largest_count <- 1e15

# (rows x outputs) x components, for a mixture of points.
count_means <- function(mixture) {
  matrix(pmin.int(exp(mixture$mean), largest_count), ncol = dim(mixture$mean)[3])
}

# The least counts whose mixture probability reaches each of `probs`. `means` and `variances` have a
# row for each mixture, and `below(counts, index)` gives some rows' components' probabilities of at
# most so many. A gamma with the mixture's moments gives a guess, from which the search strides out.
count_quantiles <- function(means, variances, below, probs) {
  mean <- pmax(rowMeans(means), 1e-100)
  variance <- pmax(rowMeans(variances + (means - mean)^2), mean)
  vapply(probs, function(p) {
    trial <- pmin(round(stats::qgamma(p, mean^2 / variance, mean / variance)), largest_count)
    short <- rep(-1, length(trial))
    enough <- rep(2 * largest_count, length(trial))
    stride <- 1
    while (length(open <- which(enough - short > 1)) > 0) {
      reached <- rowMeans(matrix(below(trial[open], open), length(open))) >= p
      enough[open[reached]] <- trial[open[reached]]
      short[open[!reached]] <- trial[open[!reached]]
      step <- pmin(stride, (enough - short)[open] %/% 2)
      trial[open] <- trial[open] + ifelse(reached, -step, step)
      stride <- 4 * stride
    }
    enough
  }, mean)
}
