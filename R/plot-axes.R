# The values at which a variable is drawn, and its axis.

is_discrete <- function(fit, name) {
  terms <- fit$design$terms
  factors <- term_variables(terms)[predictor_places(terms)][vapply(fit$rows$frame, is.factor, NA)]
  value <- fit$rows$data[[name]]
  # Between the two values of a 0/1 input, a curve would show only the prior.
  is_categorical(value) || name %in% unlist(lapply(factors, all.vars)) || length(unique(value[!is.na(value)])) == 2
}

# How an axis for these `values` is bent, or NULL if it is straight. A skewed amount would leave most of a straight one
# empty, so it gets a log scale, or with zeros one that is straight only near them. `ends` are those of the values.
skew_bend <- function(values) {
  values <- if (is.numeric(values)) as.numeric(values[is.finite(values)])
  positive <- values[values > 0]
  if (length(positive) == 0 || min(values) < 0) {
    return(NULL)
  }
  is_log <- min(values) > 0
  width <- if (is_log) min(values) / 100 else stats::quantile(positive, 0.1, names = FALSE)
  if (max(stats::median(values), width) < skewed_median * max(values) && length(unique(values)) > 10) {
    list(origin = 0, width = width, ends = range(values), name = if (is_log) "log scale" else "log scale above 0")
  }
}

# Half of the rows then lie in this share of a straight axis.
skewed_median <- 0.15

# The same for a variable. One with outliers is drawn as the network sees it.
variable_bend <- function(fit, name) {
  if (is_discrete(fit, name)) {
    return(NULL)
  }
  values <- fit$rows$data[[name]][case_weights(fit$rows) > 0]
  compression <- variable_compression(fit, name)
  has_outliers <- !is.null(compression) && any(is_outlier(as.numeric(values), rep(1, length(values))))
  (if (!has_outliers) skew_bend(values)) %||%
    if (!is.null(compression)) c(compression, list(ends = range(values, na.rm = TRUE), name = "compressed scale"))
}

# Where `values` lie along an axis with that `bend`.
bent <- function(values, bend) {
  if (is.null(bend)) values else compress(as.numeric(values), bend$origin, bend$width)
}

even_values <- function(bend, count) {
  ends <- bent(bend$ends, bend)
  bend$origin + bend$width * sinh(seq(ends[1], ends[2], length.out = count))
}

# Values that span a variable, evenly along its axis. Those that feed a factor must be ones that were seen.
variable_grid <- function(fit, name, points) {
  value <- fit$rows$data[[name]][case_weights(fit$rows) > 0]
  if (is_discrete(fit, name)) {
    return(sort(unique(value)))
  }
  ends <- range(if (is.numeric(value)) as.numeric(value) else value, na.rm = TRUE)
  bend <- variable_bend(fit, name)
  if (is.null(bend)) ends[1] + (ends[2] - ends[1]) * seq(0, 1, length.out = points) else even_values(bend, points)
}

# Where a variable's values lie along its axis.
axis_positions <- function(fit, name, values) {
  bent(if (inherits(values, "difftime")) as.numeric(values) else values, variable_bend(fit, name))
}

# Round values at about even distances along a bent axis.
bent_ticks <- function(bend, count) {
  if (startsWith(bend$name, "log")) {
    ticks <- grDevices::axisTicks(log10(pmax(bend$ends, bend$width)), log = TRUE, nint = count)
    if (length(ticks) > count + 2) ticks <- ticks[signif(ticks / 10^round(log10(ticks))) == 1]
    return(c(if (bend$ends[1] == 0) 0, ticks))
  }
  grid <- even_values(bend, 2 * count + 1)
  middles <- 2 * seq_len(count)
  gaps <- pmin(grid[middles] - grid[middles - 1], grid[middles + 1] - grid[middles])
  unique(round(grid[middles], -floor(log10(gaps))))
}

axis_title <- function(name, bend) {
  paste0(valid_text(name), if (!is.null(bend)) paste0(" (", bend$name, ")"))
}

variable_titles <- function(fit, names) {
  vapply(names, function(name) axis_title(name, variable_bend(fit, name)), "", USE.NAMES = FALSE)
}

tick_labels <- function(ticks) {
  if (is.numeric(ticks)) vapply(ticks, format, "") else format(ticks, trim = TRUE)
}

# `scale` is ggplot2's continuous one for x or y.
bent_scale <- function(scale, bend, name) {
  if (!is.null(bend)) {
    ticks <- bent_ticks(bend, 7)
    scale(axis_title(name, bend), breaks = bent(ticks, bend), labels = tick_labels(ticks))
  }
}

variable_scale <- function(fit, name, scale) {
  bent_scale(scale, variable_bend(fit, name), name)
}

# Facets share one kind of axis. If numbers, dates and labels must mix, each panel gets its own
# stretch of a number line, with its own ticks.
panel_axes <- function(fit, variables, grids, discrete, upright = FALSE, margin = 0.12) {
  scale <- if (upright) ggplot2::scale_y_continuous else ggplot2::scale_x_continuous
  compressed <- lengths(lapply(variables, variable_bend, fit = fit)) > 0
  if (!any(discrete | compressed) && all(vapply(grids, is.numeric, NA))) {
    return(list(positions = grids, scale = scale(n.breaks = 4)))
  }
  axes <- Map(function(name, grid, discrete, compressed, start) {
    if (discrete) {
      positions <- start + seq_along(grid) / length(grid)
      return(list(positions = positions, breaks = positions, labels = as.character(grid)))
    }
    ticks <- if (compressed) bent_ticks(variable_bend(fit, name), 4) else pretty(axis_positions(fit, name, grid), 3)
    along <- function(values) as.numeric(axis_positions(fit, name, values))
    ends <- range(along(grid))
    place <- function(values) start + (along(values) - ends[1]) / max(diff(ends), 1e-300)
    list(positions = place(grid), breaks = place(ticks), labels = tick_labels(ticks))
  }, variables, grids, discrete, compressed, 10 * seq_along(grids))
  widths <- vapply(axes[discrete], function(axis) sum(nchar(axis$labels) + 2), 1)
  crowded <- !upright && any(widths > 80 / min(length(grids), 3))
  labels <- field_of(axes, "labels")
  if ((crowded || upright) && length(grids) > 1) labels <- abbreviate_labels(labels)
  list(
    positions = lapply(axes, `[[`, "positions"),
    scale = scale(
      breaks = field_of(axes, "breaks"), labels = labels,
      expand = ggplot2::expansion(if (crowded) min(0.05, margin) else margin),
      guide = ggplot2::guide_axis(check.overlap = TRUE, angle = if (crowded) 90 else 0)
    )
  )
}

# Long labels lose their middle, since levels and columns often differ only at one end.
abbreviate_labels <- function(labels, most = 14) {
  size <- nchar(labels)
  ends <- paste0(substring(labels, 1, most / 2 - 1), "..", substring(labels, size - most / 2 + 2))
  ifelse(size > most, ends, labels)
}

# Where `values` lie along a panel's axis, on which the variable's `grid` has those `positions`.
panel_positions <- function(fit, name, grid, positions, values) {
  along <- function(values) as.numeric(axis_positions(fit, name, values))
  stats::approx(along(grid), positions, along(values), rule = 2)$y
}

# For each cell of a map over two variables' `grids`, with the first changing fastest: whether no training row lies
# within a tenth of the map's side, or a discrete variable's own level.
is_far_from_data <- function(fit, grids) {
  data <- fit$rows$data[unique(representative_rows(fit, 5000)), names(grids)]
  distances <- Map(grids, names(grids), f = function(grid, name) {
    if (is_discrete(fit, name) || length(grid) == 1) {
      return(outer(seq_along(grid), match(data[[name]], grid), `!=`))
    }
    places <- seq(0, 1, length.out = length(grid))
    outer(places, panel_positions(fit, name, grid, places, data[[name]]), `-`)^2
  })
  is_near <- function(j) rowSums(sweep(distances[[1]], 2, distances[[2]][j, ], `+`) <= 0.1^2, na.rm = TRUE) > 0
  !unlist(lapply(seq_along(grids[[2]]), is_near))
}
