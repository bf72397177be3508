# Quantiles of mixtures, of samples and of any distribution functions.

# Quantiles, (rows x outputs) x probs, of normal mixtures. `noise`, outputs x components, adds to
# the variances. With no variance at all they are sample quantiles.
mixture_quantiles <- function(means, variances, probs, cores, noise = NULL) {
  if (identical(variances, 0)) variances <- NULL
  overflow <- "The noise's variance overflowed. Look for extreme values in the response."
  if (any(noise == Inf)) refuse(overflow)
  quantiles <- core_quantiles(means, variances, noise, probs, cores)
  if (!is.null(variances %||% noise) && !all(is.finite(quantiles))) refuse(overflow)
  quantiles
}

# `below(x, index)` gives some of the functions at their own `x`, and `sd` is about each one's standard
# deviation. On the scale of normal scores they are nearly straight, which suits the secant method; a step
# that leaves the bracket, or fails to narrow it, gives way to bisection.
solve_quantile <- function(below, probability, guess, sd) {
  x <- guess
  slope <- 1 / sd
  low <- rep(-Inf, length(x))
  high <- -low
  last_x <- last_gap <- rep(NA_real_, length(x))
  open <- seq_along(x)
  for (iteration in 1:200) {
    at <- x[open]
    gap <- stats::qnorm(pmin(pmax(below(at, open), 1e-300), 1 - 1e-16)) - stats::qnorm(probability)
    if (anyNA(gap)) break
    low[open] <- ifelse(gap < 0, at, low[open])
    high[open] <- ifelse(gap < 0, high[open], at)
    secant <- (gap - last_gap[open]) / (at - last_x[open])
    slope[open] <- ifelse(is.finite(secant) & secant > 0, secant, slope[open] / 2^(iteration > 1))
    reach <- sd[open] * 3^iteration
    step <- at - pmin(pmax(gap / slope[open], -reach), reach)
    width <- high[open] - low[open]
    stalled <- iteration > 5 & abs(gap) > abs(last_gap[open]) / 2
    # The last step is not checked, so it must be short. Between distant components, a small gap gives a long one.
    found <- pmax(abs(gap), abs(step - at) / sd[open]) < 1e-5
    bisect <- is.finite(width) & (step < low[open] | step > high[open] | stalled & !found)
    x[open] <- ifelse(bisect, low[open] + width / 2, step)
    last_x[open] <- at
    last_gap[open] <- gap
    open <- open[!found & width > 1e-13 * abs(at)]
    if (length(open) == 0) {
      return(x)
    }
  }
  refuse("The {probability} quantile could not be found. Look for extreme values in the predictors.")
}

# E|Y - y| - E|Y - Y'| / 2 for each column of `samples`, with the second mean over distinct pairs, which is unbiased.
sample_crps <- function(samples, observed) {
  size <- nrow(samples)
  errors <- samples - rep(observed, each = size)
  errors[] <- errors[order(col(errors), errors)]
  distance <- colMeans(abs(errors))
  half_difference <- colSums(errors * ((2 * seq_len(size) - size - 1) / size / (size - 1)))
  replace(distance - half_difference, is.infinite(distance), Inf)
}
