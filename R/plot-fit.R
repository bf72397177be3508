# The default view, chosen by the model's inputs.

plot_fit <- function(fit, level, newdata = NULL, y = NULL, offset = NULL, ...) {
  rows <- plotted_rows(fit, newdata, y, offset)
  inputs <- input_variables(fit)
  plain <- is.null(newdata) && is.null(fit$rows$offset) && !has_latent_terms(fit) &&
    all(vapply(fit$rows$data[inputs], NCOL, 1) == 1) && !any(vapply(fit$rows$data, function(x) all(is.na(x)), NA))
  placed <- slice_rows(rows, !has_missing(rows))
  if (plain && length(inputs) == 1) {
    return(plot_curve(fit, placed, inputs, level))
  }
  numeric_pair <- length(inputs) == 2 && !any(vapply(inputs, is_discrete, NA, fit = fit))
  if (plain && numeric_pair && !is.null(fit$response$classes)) {
    return(plot_surface(fit, placed, inputs))
  }
  caption <- if (is.null(newdata)) "Training rows" else "New rows"
  if (has_classes(fit)) plot_class_probabilities(fit, rows, caption) else plot_observed(fit, rows, level, caption)
}

plot_curve <- function(fit, training, input, level) {
  grid <- variable_grid(fit, input, 200)
  rows <- read_rows(fit, stats::setNames(data.frame(grid), input))
  bend <- response_bend(fit, training)
  at_grid <- function(interval) {
    predicted <- bent_predictions(long_predictions(fit, rows, interval, level), bend)
    data.frame(predicted, x = axis_positions(fit, input, grid), interval = interval)
  }
  curve <- at_grid("none")
  observed <- data.frame(
    x = axis_positions(fit, input, training$data[[input]]), y = bent(c(training$observed$targets), bend),
    censored = is_censored(training$observed), output = rep(unique(curve$output), each = nrow(training$data))
  )
  discrete <- is_discrete(fit, input)
  bands <- lapply(available_intervals(fit), function(interval) {
    mapping <- ggplot2::aes(ymin = .data$lwr, ymax = .data$upr, alpha = .data$interval)
    if (discrete) {
      ggplot2::geom_linerange(mapping, at_grid(interval), colour = accent, linewidth = 5)
    } else {
      ggplot2::geom_ribbon(mapping, at_grid(interval), fill = accent)
    }
  })
  centre <- if (discrete) ggplot2::geom_point else ggplot2::geom_line
  ggplot2::ggplot(curve, ggplot2::aes(.data$x)) +
    bands +
    observed_points(observed, ggplot2::aes(y = .data$y)) +
    centre(ggplot2::aes(y = .data$fit), colour = accent) +
    band_legend(level, length(bands) > 0) +
    variable_scale(fit, input, ggplot2::scale_x_continuous) +
    bent_scale(ggplot2::scale_y_continuous, bend, response_title(fit)) +
    facet_outputs(fit) +
    ggplot2::labs(x = input, y = response_title(fit))
}

# Only a family that keeps its predictions above zero can be drawn on a log scale.
response_bend <- function(fit, rows) {
  least <- family_definition(fit$family)$within_range(-Inf, fit$response)
  if (length(fit$response$means) == 1 && !has_classes(fit) && least >= 0) skew_bend(rows$observed$targets)
}

bent_predictions <- function(table, bend) {
  columns <- intersect(c("fit", "lwr", "upr", "observed"), names(table))
  replace(table, columns, lapply(table[columns], bent, bend))
}

# A censored row is drawn at the end that is known, or the middle of its interval.
observed_points <- function(observed, mapping = ggplot2::aes()) {
  if (!any(observed$censored)) {
    return(ggplot2::geom_point(mapping, observed, size = 1, alpha = 0.6))
  }
  mapping$shape <- ggplot2::aes(shape = .data$censored)$shape
  list(
    ggplot2::geom_point(mapping, observed, size = 1, alpha = 0.6),
    ggplot2::scale_shape_manual(
      NULL, values = c("FALSE" = 16, "TRUE" = 3), labels = c("FALSE" = "Exact", "TRUE" = "Censored")
    )
  )
}

band_legend <- function(level, shown = TRUE) {
  if (shown) {
    ggplot2::scale_alpha_manual(
      paste(percent(level), "interval for"), values = c(confidence = 0.35, prediction = 0.15),
      labels = c(confidence = "the mean", prediction = "a new observation")
    )
  }
}

plot_surface <- function(fit, training, inputs) {
  grids <- lapply(rlang::set_names(inputs), variable_grid, fit = fit, points = 70)
  grid <- expand.grid(grids)
  positions <- function(rows) stats::setNames(Map(axis_positions, list(fit), inputs, rows[inputs]), c("x", "y"))
  surface <- data.frame(long_predictions(fit, read_rows(fit, grid), "none", 0.5), positions(grid))
  observed <- data.frame(
    positions(training$data),
    class = likeliest_classes(training$observed$targets, fit$response)
  )
  surface$fit[is_far_from_data(fit, grids)] <- NA
  crosses_half <- stats::ave(surface$fit > 0.5, surface$output, FUN = function(x) has_contour(matrix(x, 70)))
  ggplot2::ggplot(surface, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_raster(ggplot2::aes(fill = .data$fit), interpolate = TRUE) +
    list(if (any(crosses_half)) {
      ggplot2::geom_contour(
        ggplot2::aes(z = .data$fit), surface[crosses_half, ], breaks = 0.5, colour = "grey30", na.rm = TRUE
      )
    }) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$class), observed, size = 1.3) +
    ggplot2::scale_shape_manual(values = rep_len(c(1, 17, 3, 15, 4, 5, 8), nlevels(observed$class))) +
    ggplot2::scale_fill_gradient2(
      low = "#E9A160", high = "#6FA3DB", midpoint = 0.5, limits = c(0, 1), breaks = c(0, 0.5, 1),
      na.value = "transparent"
    ) +
    Map(variable_scale, list(fit), inputs, c(ggplot2::scale_x_continuous, ggplot2::scale_y_continuous)) +
    facet_outputs(fit) +
    ggplot2::labs(
      x = inputs[1], y = inputs[2], fill = "Probability", shape = "Observed",
      subtitle = response_title(fit), caption = "Blank far from the training rows"
    )
}

# Whether some square of four known cells has both values.
has_contour <- function(above) {
  rows <- above[-1, ] + above[-nrow(above), ]
  any((rows[, -1] + rows[, -ncol(rows)]) %in% 1:3)
}

against_observed <- function(fit, rows, interval, level) {
  data.frame(
    long_predictions(fit, rows, interval, level), observed = c(rows$observed$targets),
    censored = is_censored(rows$observed)
  )
}

plot_observed <- function(fit, rows, level, caption) {
  interval <- c(available_intervals(fit), "none")[1]
  has_bars <- interval != "none"
  bend <- response_bend(fit, rows)
  points <- bent_predictions(against_observed(fit, rows, interval, level), bend)
  titles <- c(paste("Predicted", sub("^the ", "", mean_in_words(fit))), paste("Observed", response_title(fit)))
  ggplot2::ggplot(points, ggplot2::aes(.data$fit, .data$observed)) +
    list(if (has_bars) {
      ggplot2::geom_linerange(
        ggplot2::aes(ymin = .data$lwr, ymax = .data$upr), colour = accent, alpha = 0.2
      )
    }) +
    ggplot2::geom_abline(colour = "grey40") +
    observed_points(points) +
    Map(bent_scale, c(ggplot2::scale_x_continuous, ggplot2::scale_y_continuous), list(bend), titles) +
    facet_outputs(fit, "free") +
    ggplot2::labs(
      x = titles[1], y = titles[2],
      caption = paste0(caption, if (has_bars) paste0(", with ", percent(level), " ", interval, " intervals"))
    )
}

plot_class_probabilities <- function(fit, rows, caption) {
  points <- against_observed(fit, rows, "none", 0.5)
  proportions <- identical(fit$response$type, "counts")
  if (!proportions) {
    labels <- if (is_binary(fit$response)) fit$response$classes else c("no", "yes")
    points$observed <- factor(points$observed, 0:1, labels)
  }
  jitter <- ggplot2::position_jitter(width = 0, height = if (proportions) 0 else 0.2, seed = 1)
  ggplot2::ggplot(points, ggplot2::aes(.data$fit, .data$observed)) +
    list(if (proportions) ggplot2::geom_abline(colour = "grey40")) +
    ggplot2::geom_point(position = jitter, size = 1, alpha = 0.5, colour = accent) +
    ggplot2::expand_limits(x = 0:1) +
    facet_outputs(fit) +
    ggplot2::labs(x = response_title(fit), y = paste("Observed", valid_text(fit$response$name)), caption = caption)
}
