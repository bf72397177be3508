# A loss as the knots, values and slopes of a cubic Hermite spline in the residual's norm.

loss_table <- function(loss, norm) {
  if (!is.numeric(norm) || length(norm) != 1 || !isTRUE(norm >= 1)) {
    refuse("{.arg norm} must be one number from 1 to Inf.")
  }
  if (is.null(loss)) {
    if (norm != 2) refuse("{.arg norm} needs a {.arg loss}, such as {.code function(r) r^2}.")
    return(NULL)
  }
  table <- if (is.function(loss)) {
    tabulate_loss(loss)
  } else if (check_choice(loss, c("absolute", "huber")) == "absolute") {
    # A parabola that meets the line r in value and slope.
    list(name = "absolute", knots = c(0, 1e-3), values = c(5e-4, 1e-3), slopes = c(0, 1))
  } else {
    list(name = "Huber", knots = c(0, 0.1), values = c(0, 0.01), slopes = c(0, 0.2))
  }
  c(table, norm = norm)
}

tabulate_loss <- function(loss) {
  # One per cent apart, so that small residuals are resolved as well as large ones.
  knots <- c(0, 1e-3 * 1.01^(0:2100))
  values <- lapply(knots, loss)
  if (!all(vapply(values, function(value) is.numeric(value) && length(value) == 1, NA))) {
    refuse("{.arg loss} must return one number for each norm.")
  }
  values <- as.numeric(values)
  usable <- cumprod(is.finite(values) & values < 1e30) == 1
  if (!all(usable[knots <= 5])) {
    refuse("{.arg loss} must be finite, but is {values[!usable][1]} at {signif(knots[!usable][1], 3)}.")
  }
  knots <- knots[usable]
  values <- values[usable]
  falls <- which(diff(values) < -1e-12 * abs(values[-1]))
  if (length(falls) > 0 || values[1] == max(values)) {
    refuse(c(
      "{.arg loss} must be a non-decreasing function that is not constant.",
      i = if (length(falls) > 0) "It falls after {signif(knots[falls[1]], 3)}."
    ))
  }
  values <- cummax(values)
  slopes <- stats::splinefun(knots, values, method = "hyman")(knots, deriv = 1)
  # A zero slope at zero keeps the loss smooth where a residual changes sign.
  list(name = "custom", knots = knots, values = values, slopes = c(0, pmax(slopes[-1], 0)))
}
