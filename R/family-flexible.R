#' @rdname families
#' @export
family_flexible <- function(range = NULL, whole = NULL) {
  if (!is.null(range) && !(is.numeric(range) && length(range) == 2 && isTRUE(range[1] < range[2]))) {
    refuse("{.arg range} must be a lower and an upper bound, such as {.code c(0, Inf)}, or NULL.")
  }
  new_family("flexible", range = if (!is.null(range)) as.numeric(range), whole = if (!is.null(whole)) check_flag(whole))
}

flexible_definition <- function() {
  tail_parameter <- function(...) family_parameter(..., each_output = FALSE, waits = TRUE)
  list(
    outputs = list(family_output("mean", "learned", offset = FALSE), family_output("noise", "log", terms = FALSE)),
    support = "interval",
    refusals = list(
      offset = "The flexible family takes no offset: its link scale is learned, so an offset would have no units. Give
                the variable as a predictor.",
      map = c(
        "The flexible family cannot be fitted by MAP: one network would learn the distribution from residuals that it
         has itself made too small.", i = "Use {.code method = \"mcmc\"} or {.code method = \"laplace\"}."
      ),
      criteria = "the family's prior shrinks its parameters"
    ),
    parameters = list(
      precision = noise_precision(start = 10, each_output = FALSE),
      tail_odds = tail_parameter(start = 0.1, shape = 2, rate = 8),
      tail_log_width = tail_parameter(start = 0.3, shape = 1, rate = 1.5),
      tail_side = tail_parameter(start = 1, shape = 3, rate = 2.5),
      tail_steadiness = tail_parameter(start = 0.2, shape = 0.5, rate = 0.5),
      # The first sets a Box-Cox power, and the rest bend each segment away from it. Rows lie on the knots, where a
      # spike in h has an unbounded likelihood. Without a reach, that would outgrow the prior's tails.
      bend = family_parameter(
        start = 1, shape = function(response) response$bend_shape, rate = 0.02, moves = TRUE,
        count = function(response) length(response$scale$knots),
        reach = function(response) response$bend_reach * c(1, rep(6, length(response$scale$knots) - 1))
      )
    ),
    report = flexible_report,
    report_title = "Noise, and the shape of its distribution",
    describe = function(y, name) {
      c(describe_column(y, name, "spread"), list(censoring = attr(y, "type"), time_units = time_units(y)))
    },
    encode = encode_flexible,
    learn = function(model, pilot) with_scale(model$response, learn_bounded_scale(model, pilot), model$rows),
    constants = function(response, scaling) {
      c(response$penalty, response$scale$constants, if (identical(response$censoring, "counting")) 1)
    },
    core_targets = function(observed, response) {
      targets <- function(bounds) interval_targets(latent_bounds(bounds, response$scale), response$scale, 0.01)$targets
      cbind(targets(observed$bounds), if (!is.null(observed$entry)) targets(cbind(observed$entry, Inf))[, 1:2])
    },
    scaling = function(rows, moments) {
      columns <- if (is.null(rows$observed$entry)) 4 else 6
      list(targets = no_scaling(columns), link = no_scaling(2), offsets = no_scaling(2))
    },
    component_means = function(mixture) flexible_moments(mixture)$mean,
    variance = function(mixture, mean) flexible_moments(mixture)$variance,
    log_density = function(mixture, observed) {
      widths <- recorded_widths(observed$bounds[, 1], mixture$response$scale)
      recorded_log_probability(mixture, observed$bounds) - log(widths)
    },
    log_probability = recorded_log_probability,
    survival = flexible_survival,
    mean_survival = mean_flexible_survival,
    restricted_mean = function(mixture, time) flexible_moments(mixture, time)$mean,
    tails = function(mixture, observed) {
      latent <- latent_bounds(observed$bounds, mixture$response$scale)
      list(from = latent_survival(mixture, latent[, 1]), beyond = latent_survival(mixture, latent[, 2]))
    },
    simulate = simulate_flexible,
    quantiles = flexible_quantiles,
    noise = function(fit) stats::median(flexible_report(fit)["sigma", ]),
    # Each draw has a link scale of its own.
    watched = function(mixture, mean, noise) aperm(array(c(mean, noise), c(dim(mean)[-2], 2)), c(1, 3, 2)),
    rounding = function(response) predicted_rounding(response$scale),
    within_range = function(values, response) within_bounds(values, response$scale),
    describe_values = function(response) describe_scale(response$scale),
    link_slopes = mean_slopes,
    check_means = warn_of_assumed_bounds,
    alternative = character()
  )
}

with_scale <- function(response, scale, rows) {
  # These priors fade as the rows grow, so that they can show any scale and any bend in the end. A few rows could
  # otherwise be told apart by a step in h.
  size <- sum(rows$weights)
  # A spike at either end gains in proportion to the copies of the exact value there.
  latent <- latent_bounds(rows$observed$bounds, scale)
  copies <- max(1, sum(rows$weights[latent[, 1] == latent[, 2] & latent[, 1] %in% range(scale$knots)]) / 2)
  reach <- (size / copies^2)^0.25 / 10
  c(response, list(scale = scale, penalty = 3 / sqrt(size), bend_shape = 1 + 50 / size, bend_reach = reach))
}

# A censored row's target is the end that is known, or the middle of its interval.
encode_flexible <- function(y, response, rows) {
  bounds <- if (is_surv(y)) censored_bounds(y) else numeric_targets(y, response, "flexible")[, c(1, 1), drop = FALSE]
  known <- ifelse(is.finite(bounds), bounds, bounds[, 2:1])
  if (!is.null(response$scale)) warn_of_impossible(bounds, response, rows)
  observed <- list(targets = cbind(known[, 1] + (known[, 2] - known[, 1]) / 2), bounds = bounds)
  observed$entry <- if (identical(attr(y, "type"), "counting")) unname(unclass(y)[, 1])
  if (!is_surv(y) && !is.null(response$scale$origin)) observed$entry <- rep(response$scale$origin, length(y))
  observed
}

warn_of_impossible <- function(bounds, response, rows) {
  rows <- rows[which(is_impossible(bounds, response$scale))]
  if (length(rows) > 0) {
    caution(c(
      "The model assumes that {.var {response$name}} holds {describe_scale(response$scale)}, but {length(rows)} row{?s}
       ({utils::head(rows, 5)}) {?lies/lie} outside that range.",
      i = "Such a value is scored as if it were censored at the nearest training value.",
      i = "To allow such values, fit with {.code family_flexible(range = )}."
    ), "bayesmlp_outside_range")
  }
}

describe_scale <- function(scale) {
  rounding <- predicted_rounding(scale)
  whole <- rounding$step == 1 && rounding$origin == 0
  paste0(
    if (whole) "whole numbers" else "numbers",
    if (rounding$step > 0 && !whole) paste(" in steps of", format(rounding$step)),
    if (is.finite(scale$lower)) {
      paste(if (scale$approaches_lower && scale$asymptote == scale$lower) " above" else " from", format(scale$lower))
    },
    if (is.finite(scale$upper)) paste(" up to", format(scale$upper))
  )
}

# The median row's standard deviation; the tail's share, and its width and centre in units of the core's; then how many
# times as far y moves for a step in h at the last inner knot as at the first.
flexible_report <- function(fit) {
  variances <- function(mixture) flexible_moments(mixture)$variance
  mixture <- typical_mixture(fit, variances)
  parts <- flexible_parts(mixture)
  width <- exp(parts$normals["log_scale", 2, ] - parts$normals["log_scale", 1, ])
  knots <- length(mixture$response$scale$knots)
  inner <- if (knots > 3) 3:(knots - 1) else 2:knots
  rbind(
    sigma = sqrt(apply(variances(mixture), 3, stats::median)),
    tail_share = exp(parts$normals["log_share", 2, ]), tail_width = width,
    tail_shift = width * parts$normals["centre", 2, ],
    stretch = exp(colSums(log1p(matrix(parts$segments["bend", inner, ], length(inner)))))
  )
}

# The stored networks at up to 200 training rows. A random sample's error would exceed the posterior's, so they lie at
# the quantiles `of` a few networks' mixture. Its mean there still has a `shortfall` from that over all the rows.
typical_mixture <- function(fit, of) {
  weights <- fit$rows$weights
  guide <- c(over_blocks(
    fit, fit$rows, function(mixture, block) average_components(of(mixture)), 1L,
    components = evenly_spaced(ncol(fit$parameters), 8), outputs = network_outputs, crossed = FALSE
  ))
  quantiles <- weighted_quantiles(guide, weights, stats::ppoints(min(200, sum(ceiling(weights))), 0.5), FALSE)
  mixture_at <- mixture_source(fit, 1L, outputs = network_outputs, crossed = FALSE)
  mixture <- mixture_at(slice_rows(fit$rows, match(quantiles, guide)))
  c(mixture, shortfall = stats::weighted.mean(guide, weights) - mean(quantiles))
}

# For each network, the mean's derivative by the first output, averaged over the training rows.
mean_slopes <- function(fit, step = 1e-3) {
  mean_at <- function(mixture, shift) {
    mixture$mean[, 1, ] <- mixture$mean[, 1, ] + shift
    flexible_moments(mixture)$mean
  }
  slopes <- function(mixture) (mean_at(mixture, step) - mean_at(mixture, -step)) / (2 * step)
  mixture <- typical_mixture(fit, slopes)
  colMeans(sum_outputs(slopes(mixture))) + mixture$shortfall
}
