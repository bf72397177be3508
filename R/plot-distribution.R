# Some rows' predictive densities and survival curves.

# More panels, or more bars in one, could not be read.
most_distribution_rows <- 12
most_bars <- 60

# The rows of `newdata`, or else the training rows with a low, a middling and a high prediction.
distribution_rows <- function(fit, newdata, offset) {
  require_distribution(fit)
  if (is.null(newdata)) {
    rows <- plotted_rows(fit, offset = offset, most = 200)
    ranked <- order(row_quantiles(fit, rows, 0.75, parallelly::availableCores())[, 1, 1])
    return(slice_rows(rows, unique(ranked[ceiling(c(0.1, 0.5, 0.9) * length(ranked))])))
  }
  rows <- read_rows(fit, newdata, offset)
  rows <- slice_rows(rows, is_usable(fit, rows))
  if (!nrow(rows$frame) %in% seq_len(most_distribution_rows)) {
    refuse("{.arg newdata} has {nrow(rows$frame)} complete row{?s}, but this view takes 1 to {most_distribution_rows}.")
  }
  rows
}

# Each row's curve, from `curve(survival, ends, row)`. `survival(values)` gives values x draws, and `ends`
# are the `probs` quantiles, as rows x 2.
distribution_curves <- function(fit, rows, probs, level, curve) {
  cores <- parallelly::availableCores()
  points <- as_points(mixture_source(predictive_fit(fit), cores)(rows))
  ends <- row_quantiles(fit, rows, probs, cores)
  labels <- sub("^([0-9.]+)$", "Row \\1", valid_text(row.names(rows$frame)))
  outputs <- fit$response$means
  cases <- expand.grid(row = seq_along(labels), output = seq_along(outputs))
  do.call(rbind, Map(cases$row, cases$output, f = function(row, output) {
    survival <- function(values) {
      mixture <- replace(points, "mean", list(points$mean[rep(row, length(values)), , , drop = FALSE]))
      matrix(family_definition(fit$family)$survival(mixture, values)[, output, ], length(values))
    }
    part <- curve(survival, matrix(ends[, output, ], ncol = 2), row)
    draws <- array(part$draws, c(nrow(part$draws), 1, ncol(part$draws)))
    band <- mixture_quantiles(draws, 0, (1 + c(-1, 1) * level) / 2, 1L)
    data.frame(
      part[names(part) != "draws"], estimate = rowMeans(part$draws), lower = band[, 1], upper = band[, 2],
      row = factor(labels[row], labels), output = factor(outputs[output], outputs)
    )
  }))
}

band_caption <- function(fit, level, newdata) {
  paste0(
    if (is.null(newdata)) "Training rows with a low, a middling and a high prediction" else "New rows",
    if (has_uncertainty(fit)) paste0("; ", percent(level), " credible bands")
  )
}

plot_survival <- function(fit, level, newdata = NULL, offset = NULL, ...) {
  rows <- distribution_rows(fit, newdata, offset)
  rounding <- response_rounding(fit)
  curves <- distribution_curves(fit, rows, c(0.005, 0.98), level, function(survival, ends, row) {
    limits <- range(ends)
    # Past the last time that was seen, the curves would show only the prior.
    if (!is.null(fit$response$censoring)) {
      scale <- fit$response$scale
      first <- scale$origin %||% if (is.finite(scale$lower)) scale$lower else min(scale$knots, ends)
      limits <- c(first, max(scale$knots))
    }
    times <- seq(limits[1], limits[2], length.out = 150)
    if (!is_rounded(rounding)) {
      return(list(x = times, draws = survival(times)))
    }
    margin <- max(rounding$step, diff(limits) / 50)
    times <- sort(unique(c(limits[1] - margin, rounded_values(times, rounding), limits[2] + margin)))
    steps <- rep(seq_along(times), each = 2)
    list(x = times[steps[-1]], draws = survival(times)[steps[-length(steps)], , drop = FALSE])
  })
  ggplot2::ggplot(curves, ggplot2::aes(.data$x, .data$estimate, colour = .data$row, fill = .data$row)) +
    list(if (has_uncertainty(fit)) {
      ggplot2::geom_ribbon(ggplot2::aes(ymin = .data$lower, ymax = .data$upper), colour = NA, alpha = 0.2)
    }) +
    ggplot2::geom_line() +
    ggplot2::scale_colour_viridis_d(end = 0.8, aesthetics = c("colour", "fill")) +
    ggplot2::expand_limits(y = 0:1) +
    facet_outputs(fit, "free_x") +
    ggplot2::labs(
      x = response_title(fit), y = if (is_survival(fit)) "Probability of surviving" else "Probability of exceeding",
      colour = NULL, fill = NULL, caption = band_caption(fit, level, newdata)
    )
}

plot_density <- function(fit, level, newdata = NULL, offset = NULL, ...) {
  rows <- distribution_rows(fit, newdata, offset)
  rounding <- response_rounding(fit)
  scale <- fit$response$scale
  bounds <- if (!is.null(scale)) Filter(is.finite, c(if (!scale$approaches_lower) scale$lower, scale$upper))
  if (has_support(fit, "non_negative")) bounds <- 0
  curves <- distribution_curves(fit, rows, c(0.002, 0.99), level, function(survival, ends, row) {
    grids <- lapply(
      asplit(ends, 1), function(end) unique(rounded_values(seq(end[1], end[2], length.out = 151), rounding))
    )
    values <- grids[[row]]
    hair <- max(rounding$step / 2, 1e-9 * diff(range(ends, scale$knots)), .Machine$double.xmin)
    masses <- function(values) survival(values - hair) - survival(values)
    if (is_rounded(rounding) && max(lengths(grids)) <= most_bars) {
      return(list(x = values, point_mass = FALSE, bars = TRUE, draws = masses(values)))
    }
    # A point mass at the upper bound is kept out of the last bin.
    edges <- pmin(values, (scale$upper %||% Inf) - hair)
    # A heaped value's probability is spread over all that is rounded to it.
    unrounded <- exceeded_edge(edges, rounding)
    bins <- which(diff(unrounded) > hair)
    if (length(bins) + length(bounds) == 0) refuse("A row's distribution is too narrow to draw.")
    above <- survival(edges)
    densities <- (above[bins, , drop = FALSE] - above[bins + 1, , drop = FALSE]) / diff(unrounded)[bins]
    list(
      x = c(unrounded[bins] + diff(unrounded)[bins] / 2, bounds), bars = FALSE,
      point_mass = rep(c(FALSE, TRUE), c(length(bins), length(bounds))),
      draws = rbind(densities, if (length(bounds) > 0) masses(bounds))
    )
  })
  bars <- all(curves$bars)
  continuous <- curves[!curves$point_mass, ]
  massed <- curves[curves$point_mass & curves$estimate >= 0.005, ]
  band <- ggplot2::aes(ymin = .data$lower, ymax = .data$upper)
  layers <- if (bars) {
    list(
      ggplot2::geom_col(fill = accent, alpha = 0.4),
      if (has_uncertainty(fit)) ggplot2::geom_linerange(band, colour = accent)
    )
  } else {
    list(
      if (has_uncertainty(fit)) ggplot2::geom_ribbon(band, fill = accent, alpha = 0.25),
      ggplot2::geom_line(colour = accent)
    )
  }
  mass_label <- ggplot2::aes(
    y = Inf, label = paste0(" ", percent(round(.data$estimate, 2)), " at ", signif(.data$x, 4), " "),
    hjust = as.numeric(.data$x == max(scale$upper, -Inf))
  )
  several <- length(fit$response$means) > 1
  ggplot2::ggplot(continuous, ggplot2::aes(.data$x, .data$estimate)) +
    layers +
    list(if (nrow(massed) > 0) list(
      ggplot2::geom_vline(ggplot2::aes(xintercept = .data$x), massed, colour = contrast),
      ggplot2::geom_text(mass_label, massed, vjust = 1.2, colour = contrast, size = 3.3)
    )) +
    ggplot2::expand_limits(y = 0) +
    ggplot2::scale_x_continuous(n.breaks = 4, guide = ggplot2::guide_axis(check.overlap = TRUE)) +
    ggplot2::scale_y_continuous(expand = ggplot2::expansion(c(0.02, 0.12))) +
    ggplot2::facet_wrap(c("row", if (several) "output"), scales = "free") +
    ggplot2::labs(
      x = response_title(fit), y = if (bars) "Probability" else "Density", caption = band_caption(fit, level, newdata)
    )
}
