# Partial effects: the mean prediction over the training rows, as one variable is set to each value.

plot_effects <- function(fit, level, terms = NULL, ...) {
  variables <- effect_variables(fit, terms)
  mixture_at <- mixture_source(fit, parallelly::availableCores(), TRUE, thinned_draws(fit, 200))
  background <- background_rows(fit, 60)
  grids <- lapply(variables, variable_grid, fit = fit, points = 25)
  discrete <- vapply(variables, is_discrete, NA, fit = fit)
  axes <- panel_axes(fit, variables, grids, discrete)
  effects <- do.call(rbind, lapply(seq_along(variables), function(i) {
    data.frame(
      partial_effect(fit, mixture_at, background, variables[i], grids[[i]], level),
      variable = factor(variables[i], variables), x = axes$positions[[i]], discrete = discrete[[i]]
    )
  }))
  curves <- effects[!effects$discrete, ]
  points <- effects[effects$discrete, ]
  seen <- fit$rows$data[unique(representative_rows(fit, 500)), , drop = FALSE]
  rugs <- lapply(which(!discrete & lengths(lapply(grids, unique)) > 1), function(i) {
    x <- panel_positions(fit, variables[i], grids[[i]], axes$positions[[i]], seen[[variables[i]]])
    data.frame(x, variable = factor(variables[i], variables))[!is.na(x), ]
  })
  band <- ggplot2::aes(ymin = .data$lower, ymax = .data$upper)
  several <- length(fit$response$means) > 1
  dodge <- ggplot2::position_dodge(0.4 / max(lengths(grids[discrete]), 1))
  by_colour <- several && has_classes(fit)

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
        ggplot2::facet_grid(ggplot2::vars(.data$output), ggplot2::vars(.data$variable), scales = "free")
      } else {
        ggplot2::facet_wrap(ggplot2::vars(.data$variable), scales = "free_x")
      }
    ) +
    ggplot2::labs(
      x = NULL, y = response_label(fit), colour = NULL, fill = NULL,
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

# Training rows to average over. Their missing values are filled in, since they must not follow a changed variable.
background_rows <- function(fit, count) {
  background <- slice_rows(fit$rows, representative_rows(fit, count))
  background$filled <- if (any(has_missing(background))) input_variants(fit, background, 1L)$at(1)
  background
}

# The `background` once for each of the `values`, a list of equally long variables.
varied_rows <- function(fit, background, values) {
  size <- nrow(background$frame)
  rows <- slice_rows(background, rep(seq_len(size), length(values[[1]])))
  rows$data[names(values)] <- lapply(values, rep, each = size)
  terms <- stats::delete.response(fit$design$terms)
  frame <- new_model_frame(terms, rows$data, fit$rows$data)
  rows$frame <- code_factors(predictor_columns(frame, terms), fit$design$levels)
  rows
}

partial_effect <- function(fit, mixture_at, background, name, grid, level) {
  size <- nrow(background$frame)
  rows <- varied_rows(fit, background, stats::setNames(list(grid), name))
  means <- component_means(mixture_at(rows), family_definition(fit$family))
  averages <- colMeans(array(means, c(size, length(grid), dim(means)[-1])))
  bounds <- mixture_quantiles(averages, 0, (1 + c(-1, 1, 0) * level) / 2, 1L)
  # A few wild draws can decide a mean under a log link.
  estimate <- if (family_definition(fit$family)$link == "log") bounds[, 3] else c(average_components(averages))
  data.frame(
    value = as.character(grid), output = factor(rep(fit$response$means, each = length(grid)), fit$response$means),
    estimate = estimate, lower = bounds[, 1], upper = bounds[, 2]
  )
}
