# Finds where many distribution functions reach a probability.

# (rows x outputs) x probs, from a family's survival function and variance.
searched_quantiles <- function(mixture, probs, definition) {
  points <- as_points(mixture)
  size <- nrow(points$mean)
  # Further outputs belong with the one mean.
  outputs <- seq_len(ncol(points$mean))
  do.call(rbind, lapply(if (length(definition$outputs) > 1) list(outputs) else outputs, function(k) {
    parameters <- lapply(points$parameters, function(values) values[min(k[1], nrow(values)), , drop = FALSE])
    part <- function(index) list(mean = points$mean[index, k, , drop = FALSE], parameters = parameters)
    below <- function(values, index) 1 - rowMeans(definition$survival(part(index), values))
    all <- part(TRUE)
    matrix(nrow = size, if (definition$support == "count") {
      means <- matrix(pmin((definition$component_means %||% count_means)(all), largest_count), size)
      count_quantiles(means, matrix(definition$variance(all, c(means)), size), below, probs)
    } else {
      link_quantiles(matrix(all$mean, size), mean(definition$variance(all, 1)), below, probs, definition$link)
    })
  }))
}

# Searches on the scale of the `links`, rows x components. The `variance` is that at a mean of one.
link_quantiles <- function(links, variance, below, probs, link) {
  center <- rowMeans(links)
  on_log <- link == "log"
  sd <- sqrt((if (on_log) trigamma(1 / variance) else variance) + rowMeans((links - center)^2))
  inverse <- if (on_log) exp else identity
  vapply(probs, function(p) {
    guess <- if (on_log) log(max(stats::qgamma(p, 1 / variance, 1 / variance), 1e-300)) else stats::qnorm(p) * sd
    found <- solve_quantile(function(x, index) below(inverse(x), index), p, center + guess, sd)
    # A search for a value that overflows ends on either side of the largest number.
    inverse(replace(found, on_log & found > log(.Machine$double.xmax) - 10, Inf))
  }, center)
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
  variance <- pmax(pmin(rowMeans(variances + (means - mean)^2), largest_count^2, na.rm = TRUE), mean)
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
