# The flexible family's predictive distribution, for a mixture of points. flexible.h defines it.

# Flexible::kScaleReach in the core.
scale_reach <- 3

flexible_core <- function(mixture) {
  list(
    family = "flexible", constants = c(0, mixture$response$scale$constants), outputs = mixture$mean,
    parameters = do.call(rbind, mixture$parameters[names(flexible_definition()$parameters)])
  )
}

# rows x components
flexible_log_probability <- function(mixture, latent) {
  ends <- interval_targets(latent, mixture$response$scale, 1e-9)
  ends$log_unit - core_row_errors(flexible_core(mixture), ends$targets, mixture$cores)
}

# The same for `bounds` of the recorded response.
recorded_log_probability <- function(mixture, bounds) {
  flexible_log_probability(mixture, latent_bounds(bounds, mixture$response$scale))
}

# The probability that the continuous response lies beyond each row's position, as rows x components.
chances_above <- function(core, at, cores) {
  exp(-core_row_errors(core, cbind(at$segment, at$along, -1, 0), cores))
}

# The same for values, as rows x 1 x components.
latent_survival <- function(mixture, values) {
  above <- chances_above(flexible_core(mixture), scale_positions(values, mixture$response$scale), mixture$cores)
  array(pmax(pmin(above, 1), values == -Inf) * (values < Inf), c(length(values), 1, ncol(above)))
}

# The recorded response exceeds each value when the continuous one exceeds this.
latent_edges <- function(values, scale) {
  edges <- exceeded_edge(values, predicted_rounding(scale))
  ifelse(pmax(values, edges) >= scale$upper, Inf, ifelse(edges < scale$lower, -Inf, edges))
}

# The probability of passing the scale's origin, which is 1 if it has none.
entered_shares <- function(mixture) {
  scale <- mixture$response$scale
  if (is.null(scale$origin)) {
    return(1)
  }
  pmax(latent_survival(mixture, latent_edges(rep(scale$origin, nrow(mixture$mean)), scale)), .Machine$double.xmin)
}

flexible_survival <- function(mixture, values) {
  edges <- latent_edges(rep_len(values, nrow(mixture$mean)), mixture$response$scale)
  pmin(latent_survival(mixture, edges) / entered_shares(mixture), 1)
}

mean_flexible_survival <- function(mixture, times) {
  if (!is.null(mixture$response$scale$origin)) {
    return(do.call(cbind, lapply(times, function(time) average_components(flexible_survival(mixture, time)))))
  }
  edges <- latent_edges(times, mixture$response$scale)
  at <- scale_positions(edges, mixture$response$scale)
  totals <- core_flexible_survival(flexible_core(mixture), cbind(at$segment, at$along), mixture$cores)
  above <- pmin(totals / dim(mixture$mean)[3], 1)
  # Such a position lies at either infinity.
  above[, at$segment < 0] <- rep(edges[at$segment < 0] < Inf, each = nrow(above))
  above
}

# Those of the response, or of one that stops at some time, `until`.
flexible_moments <- function(mixture, until = Inf) {
  scale <- mixture$response$scale
  if (!is.null(scale$origin) || until < Inf) {
    hold <- function(values) pmin(pmax(values, scale$origin %||% -Inf), until)
    scale[c("lower", "upper", "smooth")] <- list(hold(scale$lower), hold(scale$upper), FALSE)
    if (!is.null(scale$atoms)) scale$atoms[c("values", "beside")] <- lapply(scale$atoms[c("values", "beside")], hold)
  }
  moments <- core_flexible_moments(flexible_core(mixture), with_quadrature(scale), mixture$cores)
  if (is.null(scale$origin)) {
    return(moments)
  }
  # Those who had not entered lie at the lower bound.
  entered <- entered_shares(mixture)
  excess <- (moments$mean - scale$lower) / entered
  variance <- moments$variance / entered - (1 - entered) * excess^2
  # The moments do not reach so far into the tail, where what is left of a life is about exponential.
  rare <- which(entered < 1e-6)
  if (length(rare) > 0) {
    step <- diff(range(scale$knots)) / 100
    edges <- rep(latent_edges(scale$origin, mixture$response$scale) + step, nrow(entered))
    hazards <- pmax(log(entered / pmax(latent_survival(mixture, edges), 1e-320))[rare] / step, 1e-3 / step)
    excess[rare] <- -expm1(-hazards * (scale$upper - scale$lower)) / hazards
    variance[rare] <- excess[rare]^2
  }
  list(mean = pmin(scale$lower + excess, scale$upper), variance = pmax(variance, 0))
}

with_quadrature <- function(scale) {
  c(scale, if (scale$smooth) hermite_rule(8) else legendre_rule(24))
}

# The core's derived values, as arrays of values x the two `normals` or the `segments` x components.
flexible_parts <- function(mixture) {
  core <- flexible_core(mixture)
  derived <- core_derived("flexible", core$constants, core$parameters)
  part <- function(rows, names) {
    values <- derived[rows, , drop = FALSE]
    array(values, c(length(names), nrow(values) / length(names), ncol(values)), list(names, NULL, NULL))
  }
  list(
    normals = part(1:8, c("log_share", "log_scale", "power", "centre")),
    segments = part(-(1:8), c("start", "slope", "bend"))
  )
}

# The places, rows x components, at which the noise is `z` in the core or, where `in_tail`, in the tail.
noise_places <- function(mixture, z, in_tail = FALSE) {
  parts <- flexible_parts(mixture)
  shape <- dim(mixture$mean)
  component <- rep(seq_len(shape[3]), each = shape[1])
  pick <- function(part, name, index) part[name, , ][index + ncol(part) * (component - 1)]
  normal <- function(name) pick(parts$normals, name, 1 + in_tail)
  width <- exp(normal("log_scale") + normal("power") * scale_reach * tanh(c(mixture$mean[, 2, ]) / scale_reach))
  transformed <- c(mixture$mean[, 1, ]) + width * (z + normal("centre"))
  segment <- 0
  for (k in seq_len(ncol(parts$segments))[-1]) {
    segment <- segment + (transformed >= parts$segments["start", k, component])
  }
  own <- function(name) pick(parts$segments, name, segment + 1)
  bend <- own("bend")
  matrix(pmax(segment, 1) + expm1(bend * (transformed - own("start")) / own("slope")) / bend, shape[1], shape[3])
}

simulate_flexible <- function(mixture, response, trials) {
  rows <- nrow(mixture$mean)
  odds <- rep(mixture$parameters$tail_odds, each = rows)
  z <- stats::rnorm(length(odds))
  # How much of the core by itself, and of the tail, passes any origin.
  entered <- lapply(c(1e-300, 1e300), function(alone) {
    mixture$parameters$tail_odds[] <- alone
    c(entered_shares(mixture))
  })
  in_tail <- stats::runif(length(odds)) < odds * entered[[2]] / (entered[[1]] + odds * entered[[2]])
  if (!is.null(response$scale$origin)) {
    z <- -stats::qnorm(stats::pnorm(-z) * ifelse(in_tail, entered[[2]], entered[[1]]))
  }
  places <- noise_places(mixture, z, in_tail)
  values <- recorded_values(place_values(c(places), response$scale), response$scale)
  split_components(array(values, c(rows, 1, dim(mixture$mean)[3])), response)
}

flexible_quantiles <- function(mixture, probs, cores) {
  points <- as_points(mixture)
  scale <- points$response$scale
  few <- select_components(points, unique(ceiling(dim(points$mean)[3] * golden_sequence(16))))
  ends <- lapply(c(-1, 1), noise_places, mixture = few)
  center <- rowMeans(ends[[1]] + ends[[2]]) / 2
  sd <- pmax(sqrt(rowMeans((ends[[1]] - center)^2 + (ends[[2]] - center)^2) / 2), 1e-9)
  all_rows <- flexible_core(points)
  entered <- entered_shares(points)
  below <- function(places, index) {
    core <- all_rows
    if (length(index) < length(center)) core$outputs <- core$outputs[index, , , drop = FALSE]
    at <- place_positions(places, scale)
    if (is.null(scale$origin)) {
      return(rowMeans(core_flexible_probabilities(core, cbind(at$segment, at$along), cores)))
    }
    # So few may enter that one minus the chance below would be lost in rounding.
    rowMeans(pmax(1 - chances_above(core, at, cores) / c(entered[index, , ]), 0))
  }
  vapply(probs, function(p) {
    recorded_values(place_values(solve_quantile(below, p, center + stats::qnorm(p) * sd, sd), scale), scale)
  }, center)
}
