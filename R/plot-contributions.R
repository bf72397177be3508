#' Plot contributions
#'
#' For one row, a bar for each term's share, with its interval. For several, a point for each row and term, coloured by
#' the term's value if that is a number. A point is faint if its interval includes zero.
#'
#' @param x (bayesmlp_contributions) A result of [contributions()], or some of its rows.
#' @param row (integer or string) The one row to break down: its position in `newdata`, or its name.
#' @param top (integer) How many terms to show, largest first.
#' @param ... Must be empty.
#' @return A ggplot, which you can add to. A summary draws up to 1000 rows.
#' @examples
#' fit <- bayesmlp(mpg ~ wt + hp + factor(am), mtcars, hidden = 10, seed = 1)
#' shares <- contributions(fit)
#' plot(shares)
#' plot(shares, row = "Fiat 128")
#' @export
plot.bayesmlp_contributions <- function(x, row = NULL, top = 12, ...) {
  rlang::check_dots_empty()
  about <- about_table(x, c("row", "term"))
  shares <- as.data.frame(x)
  if (anyDuplicated(shares[intersect(c("row", "term", "output"), names(shares))])) {
    refuse("{.arg x} has a row's term twice. Plot one result of {.fn contributions} at a time.")
  }
  if (!is.null(row)) shares <- shares[shares$row %in% explained_row(row, about$labels), ]
  shares <- shares[!is.na(shares$estimate), ]
  if (nrow(shares) == 0) refuse("There are no contributions to draw: the model has no terms, or no row was predicted.")

  ranked <- names(sort(tapply(abs(shares$estimate), shares$term, mean), decreasing = TRUE))
  shown <- utils::head(ranked, check_count(top))
  shares <- shares[shares$term %in% shown, ]
  shares$term <- factor(shares$term, rev(shown))
  view <- if (length(unique(shares$row)) == 1) plot_breakdown else plot_swarm
  view(shares, about, attr(x, "baseline"), if (length(ranked) > top) {
    paste("The largest", top, "of", length(ranked), "terms")
  }) +
    ggplot2::labs(x = paste("Contribution to", about$scale), y = NULL) +
    plot_theme()
}

explained_row <- function(row, labels) {
  position <- if (is.character(row)) match(row, labels) else row
  if (length(position) != 1 || !is_whole(position, 1) || position > length(labels)) {
    refuse("{.arg row} must be the name of one explained row, or its position, from 1 to {length(labels)}.")
  }
  position
}

plot_breakdown <- function(shares, about, baseline, note) {
  row <- shares$row[1]
  uncertain <- !anyNA(shares$lower)
  several <- !is.null(shares$output)
  totals <- vapply(seq_along(baseline), function(k) {
    ends <- distinct_numbers(c(baseline[k], about$totals[row, k, 1]))
    paste0(ends[1], " at baseline,", if (several) "\n" else " ", ends[2], " here")
  }, "")
  if (several) {
    shares$output <- factor(shares$output, names(baseline), paste0(valid_text(names(baseline)), "\n", totals))
  }
  name <- valid_text(about$labels[row])
  title <- paste0("Row ", row, if (name != row) paste0(', named "', name, '"'))
  ggplot2::ggplot(shares, ggplot2::aes(.data$estimate, .data$term)) +
    list(
      ggplot2::geom_col(ggplot2::aes(fill = .data$estimate > 0), width = 0.7, alpha = 0.6, orientation = "y"),
      if (uncertain) ggplot2::geom_linerange(ggplot2::aes(xmin = .data$lower, xmax = .data$upper)),
      ggplot2::geom_vline(xintercept = 0, colour = "grey40"),
      ggplot2::scale_fill_manual(values = c("FALSE" = accent, "TRUE" = contrast), guide = "none"),
      ggplot2::scale_y_discrete(labels = function(terms) vapply(terms, valued_term, "", about$values, row)),
      if (several) ggplot2::facet_wrap(ggplot2::vars(.data$output))
    ) +
    ggplot2::labs(
      subtitle = paste0(title, if (!several) paste0(": ", totals)),
      caption = caption_lines(if (uncertain) paste("With", percent(about$level), "intervals"), note)
    )
}

# Two numbers, with enough digits to show their difference.
distinct_numbers <- function(values) {
  shared <- floor(log10(max(abs(values)) / abs(diff(values))))
  vapply(values, format, "", digits = min(max(2 + shared, 3, na.rm = TRUE), 10))
}

caption_lines <- function(...) {
  if (length(c(...)) > 0) paste(c(...), collapse = "\n")
}

# Such as "age = 28", or "log(dose): dose = 5".
valued_term <- function(term, values, row) {
  column <- values[[term]]
  if (is.null(column)) {
    return(term)
  }
  value <- column[[1]][row]
  shown <- if (is.na(value)) "missing" else if (is.numeric(value)) format(value, digits = 4) else as.character(value)
  name <- valid_text(names(column))
  plain <- term %in% c(name, sprintf(c("`%s`", "factor(%s)", "(1 | %s)", paste0(term_markers(), "(%s)")), name))
  paste0(term, if (!plain) paste0(": ", name), " = ", abbreviate_labels(valid_text(shown), 30))
}

plot_swarm <- function(shares, about, baseline, note, most = 1000) {
  rows <- unique(shares$row)
  shares <- shares[shares$row %in% rows[evenly_spaced(length(rows), most)], ]
  panels <- c(list(shares$term), if (!is.null(shares$output)) list(shares$output))
  span <- diff(range(shares$estimate))
  offsets <- stats::ave(shares$estimate, panels, FUN = function(x) swarm_offsets(x, span))
  shares$height <- as.integer(shares$term) + offsets
  shares$rank <- unsplit(lapply(split(shares, shares$term), function(own) {
    value_ranks(about$values[[as.character(own$term[1])]][[1]], own$row)
  }), shares$term)
  uncertain <- !anyNA(shares$lower)
  shares$clear <- !uncertain | shares$lower > 0 | shares$upper < 0
  ggplot2::ggplot(shares, ggplot2::aes(.data$estimate, .data$height, colour = .data$rank, alpha = .data$clear)) +
    list(
      ggplot2::geom_vline(xintercept = 0, colour = "grey40"), ggplot2::geom_point(size = 1.6, shape = 16),
      ggplot2::scale_alpha_manual(values = c("FALSE" = 0.25, "TRUE" = 0.9), guide = "none"),
      ggplot2::scale_colour_gradient(
        "Value", low = accent, high = contrast, na.value = "grey35", limits = 0:1, breaks = 0:1,
        labels = c("low", "high"), guide = if (all(is.na(shares$rank))) "none" else "colourbar"
      ),
      ggplot2::scale_y_continuous(breaks = seq_len(nlevels(shares$term)), labels = levels(shares$term)),
      if (!is.null(shares$output)) ggplot2::facet_wrap(ggplot2::vars(.data$output), labeller = function(names) {
        list(valid_text(as.character(names$output)))
      })
    ) +
    ggplot2::labs(caption = caption_lines(
      if (uncertain) paste("Faint where the", percent(about$level), "interval includes zero"),
      if (anyNA(shares$rank) && !all(is.na(shares$rank))) "Grey for labels and missing values",
      if (length(rows) > most) paste(most, "of", length(rows), "rows"), note
    ))
}

# Points spread out where they crowd, on an axis of that `span`.
swarm_offsets <- function(values, span) {
  sorted <- sort(values)
  near <- findInterval(values + span / 40, sorted) - findInterval(values - span / 40, sorted, left.open = TRUE)
  0.8 * (golden_sequence(length(values))[rank(values, ties.method = "first")] - 0.5) * (near - 1) / max(near)
}

# From 0 for the least to 1 for the greatest; NA for what has no order.
value_ranks <- function(values, rows) {
  if (is.null(values) || is.character(values) || is.factor(values) && !is.ordered(values)) {
    return(rep(NA_real_, length(rows)))
  }
  ranks <- rank(xtfrm(values[rows]), na.last = "keep")
  ends <- range(ranks, length(stats::na.omit(ranks)) / 2 + 0.5, na.rm = TRUE)
  if (ends[1] < ends[2]) (ranks - ends[1]) / diff(ends) else 0 * ranks + 0.5
}
