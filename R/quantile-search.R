# Finds where many distribution functions reach a probability.

# `below(x, index)` gives some of the functions at their own `x`, and `spread` is about each one's standard
# deviation. On the scale of normal scores they are nearly straight, which suits the secant method; a step
# that leaves the bracket, or fails to narrow it, gives way to bisection.
solve_quantile <- function(below, probability, guess, spread) {
  x <- guess
  slope <- 1 / spread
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
    reach <- spread[open] * 3^iteration
    step <- at - pmin(pmax(gap / slope[open], -reach), reach)
    width <- high[open] - low[open]
    stalled <- iteration > 5 & abs(gap) > abs(last_gap[open]) / 2
    found <- abs(gap) < 1e-5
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
