#' @rdname families
#' @export
family_tweedie <- function(power = NULL) {
  if (!is.null(power) && !(is_number(power) && power > 1 && power < 2)) {
    refuse("{.arg power} must be one number between 1 and 2, or NULL to learn it.")
  }
  new_family("tweedie", power = power, shape = if (!is.null(power)) (2 - power) / (power - 1))
}

# A Poisson number of gamma amounts; see tweedie.h. The core's precision is that of the amounts over their mean.
tweedie_definition <- function() {
  list(
    outputs = list(family_output("mean", "log")),
    support = "non_negative",
    parameters = list(
      precision = noise_precision(start = 0.5, each_output = FALSE),
      # Nine tenths of this prior lie between the powers 1.08 and 1.82.
      shape = family_parameter(start = 1, shape = 1, rate = 0.25, least = 0.01, each_output = FALSE, waits = TRUE)
    ),
    describe = describe_column,
    scaling = tweedie_scaling,
    report = function(fit) {
      own <- named_parameters(fit)
      power <- 1 + 1 / (1 + c(own$shape))
      rbind(power, dispersion = fit$scaling$targets$scale^(2 - power) / c(own$precision))
    },
    log_density = function(mixture, observed) {
      unit <- mixture$unit
      core <- list(
        family = "tweedie", outputs = mixture$mean - log(unit),
        parameters = rbind(mixture$parameters$precision, mixture$parameters$shape)
      )
      errors <- core_row_errors(core, observed$targets / unit, mixture$cores %||% 1L, TRUE)
      -errors - log(unit) * rowSums(observed$targets > 0)
    },
    variance = function(mixture, mean) {
      parts <- tweedie_parts(mixture)
      parts$count * parts$shape * (1 + parts$shape) * parts$scale^2
    },
    kurtosis = function(mixture) {
      parts <- tweedie_parts(mixture)
      3 + (2 + parts$shape) * (3 + parts$shape) / (parts$count * parts$shape * (1 + parts$shape))
    },
    simulate = function(mixture, response, trials) {
      parts <- tweedie_parts(mixture)
      counts <- stats::rpois(length(parts$count), parts$count)
      split_components(parts$scale * stats::rgamma(length(counts), counts * parts$shape), response)
    },
    survival = tweedie_survival,
    quantiles = tweedie_quantiles
  )
}

# The outputs are centred on the overall log rate, and the core's offsets on the mean exposure.
tweedie_scaling <- function(rows, moments) {
  mean_of <- function(values) stats::weighted.mean(values + 0 * rows$weights, rows$weights)
  amount <- mean_of(c(rows$observed$targets))
  exposure <- mean_of(c(exp(mean_offsets(rows))))
  if (amount == 0) refuse("Every amount is zero, so there is nothing to learn their size from.")
  if (!is.finite(log(amount / exposure))) refuse("The {.arg offset} is too large. It is the log of the exposure.")
  list(
    targets = list(center = 0, scale = amount), link = list(center = log(amount / exposure), scale = 1),
    offsets = list(center = log(exposure), scale = 1)
  )
}

# Shaped like the means: the expected `count` of amounts, and each one's gamma `shape` and `scale`.
tweedie_parts <- function(mixture) {
  shape <- parameter_array(mixture, "shape")
  above <- shape / (1 + shape)
  link <- pmin(pmax(mixture$mean - log(mixture$unit), -500), 500)
  count <- pmin(parameter_array(mixture, "precision") * exp(above * link) / above, largest_count)
  list(count = count, shape = shape, scale = mixture$unit * exp(link) / (count * shape))
}

# The Poisson probabilities are summed from far below their mean, in strides where the terms change slowly.
tweedie_survival <- function(mixture, values) {
  parts <- tweedie_parts(mixture)
  values <- c(values) / parts$scale
  total <- ifelse(values < 0, 1, ifelse(values == 0, -expm1(-parts$count), 0))
  counts <- pmax(1, floor(parts$count - 6 * sqrt(parts$count)))
  strides <- ifelse(counts > 1, pmax(1, floor(sqrt(parts$count / (1 + parts$shape)) / 1.5)), 1)
  open <- which(values > 0)
  while (length(open) > 0) {
    chances <- strides[open] * stats::dpois(counts[open], parts$count[open])
    above <- stats::pgamma(values[open], counts[open] * parts$shape[open], lower.tail = FALSE)
    total[open] <- total[open] + chances * above
    counts[open] <- counts[open] + strides[open]
    open <- open[counts[open] <= parts$count[open] | chances > 1e-8 * pmax(total[open], 1e-6)]
  }
  pmin(total, 1)
}

# Each survival probability takes a dozen gamma tails. With so many draws, the error is below the chains' own.
tweedie_quantile_draws <- 256

tweedie_quantiles <- function(mixture, probs, cores) {
  points <- as_points(mixture)
  # At random, since a Laplace fit's draws follow even sequences of their own.
  count <- dim(points$mean)[3]
  points <- select_components(points, with_fixed_stream(sample.int(count, min(count, tweedie_quantile_draws))))
  parts <- lapply(tweedie_parts(points), matrix, nrow(points$mean))
  positive <- rowMeans(-expm1(-parts$count))
  # The first guess is from a gamma with the positive amounts' moments.
  means <- parts$count * parts$shape * parts$scale
  mean <- rowMeans(means) / positive
  shape <- 1 / pmax(rowMeans(means / mean * (means + (1 + parts$shape) * parts$scale) / mean) / positive - 1, 1e-12)
  vapply(probs, function(p) {
    open <- which(positive > 1 - p)
    below <- function(logs, index) {
      some <- replace(points, "mean", list(points$mean[open[index], , , drop = FALSE]))
      1 - rowMeans(tweedie_survival(some, exp(logs)))
    }
    guess <- mean[open] * pmax(stats::qgamma(1 - (1 - p) / positive[open], shape[open], shape[open]), 1e-100)
    replace(0 * mean, open, exp(solve_quantile(below, p, log(guess), sqrt(trigamma(shape[open])))))
  }, mean)
}
