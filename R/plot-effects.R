# Partial effects: the mean prediction over the training rows, as one variable is set to each value.

plot_effects <- function(fit, level, terms = NULL, times = NULL, ...) {
  variables <- effect_variables(fit, terms)
  titles <- factor(variable_titles(fit, variables), variable_titles(fit, variables))
  grids <- lapply(variables, variable_grid, fit = fit, points = 25)
  measure <- effect_measure(fit, times)
  # A band's edges need less precision than a table's figures.
  averages_at <- training_averages(fit, measure, sum(lengths(grids)), 200, parallelly::availableCores(), large_sample)
  discrete <- vapply(variables, is_discrete, NA, fit = fit)
  axes <- panel_axes(fit, variables, grids, discrete)
  effects <- do.call(rbind, lapply(seq_along(variables), function(i) {
    data.frame(
      partial_effect(averages_at, variables[i], grids[[i]], measure, level),
      variable = titles[i], x = axes$positions[[i]], discrete = discrete[[i]]
    )
  }))
  curves <- effects[!effects$discrete, ]
  points <- effects[effects$discrete, ]
  seen <- fit$rows$data[unique(representative_rows(fit, 500)), , drop = FALSE]
  rugs <- lapply(which(!discrete & lengths(lapply(grids, unique)) > 1), function(i) {
    x <- panel_positions(fit, variables[i], grids[[i]], axes$positions[[i]], seen[[variables[i]]])
    data.frame(x, variable = titles[i])[!is.na(x), ]
  })
  band <- ggplot2::aes(ymin = .data$lower, ymax = .data$upper)
  several <- length(measure$names) > 1
  dodge <- ggplot2::position_dodge(0.4 / max(lengths(grids[discrete]), 1))
  by_time <- length(measure$times) > 1
  by_colour <- several && has_classes(fit) || by_time

  ggplot2::ggplot(effects, ggplot2::aes(.data$x, .data$estimate, colour = .data$output, fill = .data$output)) +
    list(
      if (has_uncertainty(fit)) ggplot2::geom_ribbon(band, curves, colour = NA, alpha = 0.25),
      if (has_uncertainty(fit)) ggplot2::geom_linerange(band, points, position = dodge),
      ggplot2::geom_line(data = curves), ggplot2::geom_point(data = points, position = dodge), axes$scale,
      if (length(rugs) > 0) {
        ggplot2::geom_rug(ggplot2::aes(.data$x), do.call(rbind, rugs), inherit.aes = FALSE, alpha = 0.25)
      },
      if (!by_colour) ggplot2::scale_discrete_manual(
        c("colour", "fill"), values = rep(accent, nlevels(effects$output)), guide = "none"
      ),
      if (several && !by_colour) {
        ggplot2::facet_grid(ggplot2::vars(.data$output), ggplot2::vars(.data$variable), scales = "free", switch = "x")
      } else {
        ggplot2::facet_wrap(ggplot2::vars(.data$variable), scales = "free_x", strip.position = "bottom")
      }
    ) +
    ggplot2::labs(
      x = NULL, y = if (by_time) "Probability of surviving" else as_title(measure_in_words(measure)),
      colour = if (by_time) time_name(fit), fill = if (by_time) time_name(fit),
      caption = paste0(
        "Averaged over the other variables", if (has_uncertainty(fit)) paste(", with", percent(level), "intervals"),
        if (length(rugs) > 0) "; ticks mark training rows",
        if (is.null(terms) && length(variables) < length(input_variables(fit))) "\nChoose others with terms ="
      )
    )
}

effect_variables <- function(fit, chosen) {
  available <- Filter(function(name) NCOL(fit$rows$data[[name]]) == 1, input_variables(fit))
  if (length(available) == 0) refuse("The model has no single-column variable whose effect could be drawn.")
  if (!is.null(chosen)) {
    if (!is.character(chosen) || length(chosen) == 0 || !all(chosen %in% available)) {
      refuse("{.arg terms} must be among {.val {available}}.")
    }
    return(unique(chosen))
  }
  if (length(available) <= 12) {
    return(available)
  }
  labels <- attr(fit$design$terms, "term.labels")[match(relevance(fit)$term, fit$design$term_labels)]
  utils::head(intersect(unlist(lapply(labels, function(label) all.vars(str2lang(label)))), available), 6)
}

partial_effect <- function(averages_at, name, grid, measure, level) {
  averages <- averages_at(stats::setNames(list(grid), name))
  values <- matrix(averages$draws, ncol = dim(averages$draws)[3])
  if (!is.null(averages$replicates)) values <- with_design_spread(values, matrix(averages$replicates, nrow(values)))
  bounds <- apply(values, 1, stats::quantile, (1 + c(0, -1, 1) * level) / 2, na.rm = TRUE, names = FALSE)
  data.frame(
    value = as.character(grid), output = factor(rep(measure$names, each = length(grid)), measure$names),
    estimate = bounds[1, ], lower = bounds[2, ], upper = bounds[3, ]
  )
}
