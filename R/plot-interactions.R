#' Plot interactions
#'
#' @description
#' Each `type` is one view:
#'
#' * `"surface"`: the prediction as a pair's variables change together, averaged over 40 training rows, on the scale of
#'   [contributions()].
#' * `"excess"`: the same, less the two separate effects, which leaves the interaction alone. It is blank where its
#'   interval includes zero.
#' * `"strength"`: the estimates and their intervals.
#'
#' Dots mark training rows, and far from them a surface is blank. A factor shows its 20 commonest levels. A term made
#' from several variables, or from a matrix, has no surface and is passed over.
#'
#' @param x (bayesmlp_interactions) A result of [interactions()], or some of its rows.
#' @param type (string) The view; see above.
#' @param top (integer) How many of the first pairs to show; by default 4 surfaces or 20 strengths.
#' @param output (integer or string) With several outputs, the one whose surfaces are drawn.
#' @param ... Must be empty.
#' @return A ggplot, which you can add to.
#' @examples
#' fit <- bayesmlp(log(Ozone) ~ ., na.omit(airquality[1:4]), method = "laplace", seed = 1)
#' pairs <- interactions(fit)
#' plot(pairs, top = 2)
#' plot(pairs, type = "strength")
#' @export
plot.bayesmlp_interactions <- function(x, type = "surface", top = NULL, output = 1, ...) {
  rlang::check_dots_empty()
  type <- check_choice(type, c("surface", "excess", "strength"))
  top <- check_count(top %||% if (type == "strength") 20 else 4, name = "top")
  about <- about_table(x, c("term1", "term2"))
  fit <- open_fit(about$fit)
  if (nrow(x) == 0) refuse("There is no pair of terms to draw.")
  pairs <- as.data.frame(x)
  if (type == "strength") {
    pairs$term <- make.unique(paste(pairs$term1, "and", pairs$term2))
    return(plot_sizes(pairs, "Strength of the interaction", "pairs", about$level, top) + plot_theme())
  }
  plot_surfaces(fit, drawable_pairs(fit, pairs, top), output_index(fit, output), type == "excess", about$level) +
    plot_theme() +
    ggplot2::theme(legend.key.width = ggplot2::unit(if (type == "excess") 1.2 else 4.5, "lines"))
}

output_index <- function(fit, output) {
  outputs <- explained_names(fit)
  index <- if (is.character(output)) match(output, outputs) else output
  if (length(index) != 1 || !is_whole(index, 1) || index > length(outputs)) {
    refuse("{.arg output} must be one of {.val {outputs}}, or its number.")
  }
  index
}

# The first pairs whose terms each come from one variable, with their names as `across` and `up`.
drawable_pairs <- function(fit, pairs, top) {
  variables <- unlist(Filter(
    function(names) length(names) == 1 && NCOL(fit$rows$data[[names]]) == 1, movable_terms(fit)$sources
  ))
  drawable <- pairs$term1 %in% names(variables) & pairs$term2 %in% names(variables)
  if (!any(drawable)) refuse("A surface needs two terms of one variable each. Use {.code type = \"strength\"}.")
  kept <- utils::head(which(drawable), top)
  if (length(kept) < max(kept)) {
    tell(list(quiet = FALSE), "{max(kept) - length(kept)} stronger pair{?s} ha{?s/ve} a term of several variables, and
                               cannot be drawn.")
  }
  data.frame(pairs[kept, ], across = unname(variables[pairs$term1[kept]]), up = unname(variables[pairs$term2[kept]]))
}

plot_surfaces <- function(fit, pairs, output, excess, level) {
  across <- surface_axis(fit, pairs$across, FALSE)
  up <- surface_axis(fit, pairs$up, TRUE)
  measure <- effect_measure(fit, type = if (explains_mean(fit)) "response" else "link")
  background <- slice_rows(fit$rows, representative_rows(fit, 40))
  means_at <- row_averages(
    fit, background, rep(1, nrow(background$frame)), thinned_draws(fit, 100), measure, parallelly::availableCores()
  )
  seen <- fit$rows$data[unique(representative_rows(fit, 300)), , drop = FALSE]
  titles <- make.unique(paste0(
    "across: ", variable_titles(fit, pairs$across), "\nup: ", variable_titles(fit, pairs$up), "\nstrength ",
    signif(pairs$estimate, 2),
    if (has_uncertainty(fit)) paste0(" (", signif(pairs$lower, 2), " to ", signif(pairs$upper, 2), ")")
  ))
  panels <- lapply(seq_len(nrow(pairs)), function(i) {
    grids <- stats::setNames(list(across$grids[[i]], up$grids[[i]]), c(pairs$across[i], pairs$up[i]))
    values <- pair_surface(fit, means_at, grids, output)
    pair <- factor(titles[i], titles)
    list(
      cells = data.frame(
        pair, expand.grid(x = across$positions[[i]], y = up$positions[[i]]),
        width = cell_size(across$positions[[i]]), height = cell_size(up$positions[[i]]),
        value = replace(
          if (excess) surface_excess(values, level) else c(average_components(values)), is_far_from_data(fit, grids), NA
        )
      ),
      rows = data.frame(pair, x = across$place(i, seen), y = up$place(i, seen))
    )
  })
  cells <- do.call(rbind, lapply(panels, `[[`, "cells"))
  fill <- if (excess) {
    largest <- max(abs(cells$value), 1e-8, na.rm = TRUE)
    ggplot2::scale_fill_gradient2(
      low = accent, high = contrast, na.value = NA, limits = c(-1, 1) * largest,
      breaks = -1:1 * signif(0.7 * largest, 1), guide = if (all(is.na(cells$value))) "none" else "colourbar"
    )
  } else {
    ggplot2::scale_fill_viridis_b(n.breaks = 10, na.value = NA)
  }
  several <- length(explained_names(fit)) > 1
  ggplot2::ggplot(cells, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$value, width = .data$width, height = .data$height)) +
    ggplot2::geom_point(
      data = do.call(rbind, lapply(panels, `[[`, "rows")), size = 0.4, alpha = 0.4, na.rm = TRUE
    ) +
    list(fill, across$scale, up$scale) +
    ggplot2::facet_wrap(ggplot2::vars(.data$pair), scales = "free") +
    ggplot2::labs(
      x = NULL, y = NULL, fill = NULL,
      subtitle = paste0(
        if (excess) "Interaction in " else "Joint effect on ",
        if (explains_mean(fit)) valid_text(fit$response$means) else link_label(fit),
        if (several) paste0(" (", valid_text(fit$response$outputs[output]), ")")
      ),
      caption = caption_lines(
        "Averaged over the other variables; blank far from the training rows (dots)",
        if (has_link(fit, "identity") || explains_mean(fit)) "Strengths are in the response's standard deviations",
        if (excess && has_uncertainty(fit)) paste("Blank too where the", percent(level), "interval includes zero")
      )
    )
}

# panel_axes(), with each panel's `grids`, and `place(panel, data)` for where rows lie.
surface_axis <- function(fit, variables, upright, points = 30, most_levels = 20) {
  discrete <- vapply(variables, is_discrete, NA, fit = fit)
  grids <- Map(variables, discrete, f = function(name, discrete) {
    grid <- variable_grid(fit, name, points)
    if (!discrete) {
      return(unique(grid))
    }
    grid[rank(-tabulate(match(fit$rows$data[[name]], grid), length(grid)), ties.method = "first") <= most_levels]
  })
  axes <- panel_axes(fit, variables, grids, discrete, upright, margin = 0.03)
  c(axes, list(grids = grids, place = function(panel, data) {
    values <- data[[variables[panel]]]
    positions <- axes$positions[[panel]]
    if (discrete[panel] || length(positions) == 1) {
      # Rows of one level would otherwise hide each other.
      scatter <- (seq_along(values) * sqrt(2 + upright)) %% 1 - 0.5
      return(positions[match(values, grids[[panel]])] + 0.6 * cell_size(positions) * scatter)
    }
    panel_positions(fit, variables[panel], grids[[panel]], positions, values)
  }))
}

cell_size <- function(positions) {
  if (length(positions) > 1) max(diff(positions)) else 1
}

# The mean output over the background, as the first grid x the second x draws.
pair_surface <- function(fit, means_at, grids, output) {
  lines <- lapply(seq_along(grids[[2]]), function(j) {
    values <- stats::setNames(list(grids[[1]], rep(grids[[2]][j], length(grids[[1]]))), names(grids))
    matrix(telling_part(fit, means_at(values)$averages)[, output, ], length(grids[[1]]))
  })
  aperm(array(unlist(lines), c(dim(lines[[1]]), length(lines))), c(1, 3, 2))
}

# Each draw's surface less its rows' and columns' means. NA where the draws leave the sign in doubt.
surface_excess <- function(values, level) {
  excess <- matrix(ncol = dim(values)[3], apply(values, 3, function(one) {
    one - outer(rowMeans(one), colMeans(one), `+`) + mean(one)
  }))
  ends <- apply(excess, 1, stats::quantile, (1 + c(-1, 1) * level) / 2)
  replace(rowMeans(excess), ends[1, ] < 0 & ends[2, ] > 0, NA)
}
