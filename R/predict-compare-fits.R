#' Compare fits on held-out rows
#'
#' Scores models of the same response on the same rows. Rows that any of them cannot score, because
#' of missing values, are left out for all.
#'
#' @param ... (bayesmlp) Fitted models, optionally named. For `print()` and `plot()`, empty.
#' @param newdata (data frame or matrix) Rows that none of the models was fitted to.
#' @param level (number) The probability of the prediction intervals.
#' @param x (bayesmlp_comparison) The result of `compare_fits()`.
#' @param digits (integer) Significant digits to show.
#' @inheritParams log_predictive
#' @return A data frame of class `"bayesmlp_comparison"`, with a row for each fit in the order given:
#'
#'   | Column | Meaning |
#'   | --- | --- |
#'   | `model`, `method` | the fit's name and method |
#'   | `log_score`, `se` | mean log predictive density, and its standard error |
#'   | `difference`, `difference_se` | the same for the paired differences from the best fit |
#'   | `error` | root mean squared error, or for labels the share of wrong ones |
#'   | `coverage`, `width` | of prediction intervals; `NA` for classes |
#'   | `time` | seconds that the fit took |
#'   | `crps` | mean continuous ranked probability score, in the response's units; lower is better |
#'
#'   What a fit cannot give is `NA`, as are `error` and `crps` if any row is censored. Such a row counts towards
#'   `coverage` by its share in the interval. For a rounded response, an interval includes its end values, so it
#'   covers more than its level; the calibration plot allows for that. The CRPS is simulated, and is accurate to about
#'   0.1%. For ordered classes it is the ranked probability score.
#' @examples
#' train <- cars[c(TRUE, FALSE), ]
#' linear <- bayesmlp(dist ~ speed, train, hidden = 0, method = "laplace")
#' network <- update(linear, hidden = 5, seed = 1)
#' compare_fits(linear, network, newdata = cars[c(FALSE, TRUE), ])
#' @export
compare_fits <- function(..., newdata, y = NULL, offset = NULL, level = 0.9,
                         cores = parallelly::availableCores(), new_levels = "error") {
  labels <- make.unique(as.character(names(rlang::enquos(..., .named = TRUE))))
  if (length(labels) == 0) refuse("Give the fits to compare.")
  if (missing(newdata) || is.null(newdata)) refuse("Give {.arg newdata}, the held-out rows, by name.")
  fits <- unname(Map(open_fit, list(...), labels, slim = TRUE))
  rows <- lapply(fits, read_rows, newdata, offset, y, response = TRUE, new_levels = new_levels)
  complete <- Reduce(`&`, Map(is_usable, fits, rows))
  if (!any(complete)) refuse("{.arg newdata} has no complete rows.")
  rows <- lapply(rows, slice_rows, complete)
  observed <- lapply(rows, function(part) unname(exact_targets(part$observed)))
  if (!all(vapply(observed, identical, NA, observed[[1]]))) {
    refuse("The fits have different responses, so their scores cannot be compared.")
  }
  warn_of_mixed_scores(fits, rows)

  cores <- check_cores(cores)
  scores <- matrix(nrow = sum(complete), mapply(function(fit, rows) {
    if (has_density(fit)) score_rows(fit, rows, cores) else rep(NA_real_, sum(complete))
  }, fits, rows))
  # A row that a fit finds impossible scores -Inf, from which no distance can be measured.
  measurable <- function(values) replace(values, is.infinite(values), NA)
  differences <- scores - measurable(scores[, order(-colMeans(scores))[1]])
  standard_errors <- function(values) apply(measurable(values), 2, stats::sd) / sqrt(nrow(values))
  table <- data.frame(
    model = labels, method = vapply(fits, function(fit) fit$method$name, ""),
    log_score = colMeans(scores), se = standard_errors(scores),
    difference = colMeans(differences), difference_se = standard_errors(differences),
    t(mapply(point_and_interval_scores, fits, rows, check_level(level), cores)),
    time = vapply(fits, function(fit) fit$time[["elapsed"]], 1), crps = mapply(mean_crps, fits, rows, cores)
  )
  structure(table, class = c("bayesmlp_comparison", "data.frame"), level = level, rows = sum(complete))
}

warn_of_mixed_scores <- function(fits, rows) {
  at_mass <- Map(is_point_mass, fits, rows)
  if (!all(vapply(at_mass, identical, NA, at_mass[[1]]))) {
    caution(c(
      "Rows at a point mass have a probability under one fit and a density under another, so the log scores cannot be
       compared.", i = "Use the CRPS."
    ), "bayesmlp_mixed_scores")
  }
}

point_and_interval_scores <- function(fit, rows, level, cores) {
  interval <- if (has_uncertainty(fit) && !has_classes(fit)) "prediction" else "none"
  predicted <- long_predictions(fit, rows, interval, level, cores)
  observed <- exact_targets(rows$observed)
  error <- point_error(fit, matrix(predicted$fit, nrow(observed)), observed)
  lower <- predicted$lwr %||% NA
  upper <- predicted$upr %||% NA
  covered <- observed >= lower & observed <= upper
  if (anyNA(observed) && interval != "none") covered <- covered_shares(fit, rows, level, cores)
  c(error = error, coverage = mean(covered), width = mean(replace(upper - lower, is.infinite(lower), Inf)))
}

#' @rdname compare_fits
#' @export
print.bayesmlp_comparison <- function(x, digits = 3, ...) {
  shown <- Filter(function(column) !all(is.na(column)), as.data.frame(x))
  if (!is.null(attr(x, "rows"))) {
    intervals <- if (!is.null(shown$coverage)) paste0(", with ", percent(attr(x, "level")), " intervals")
    cat("Scores on ", attr(x, "rows"), " held-out rows", intervals, "\n", sep = "")
  }
  print(shown, digits = digits, row.names = FALSE)
  invisible(x)
}

#' @rdname compare_fits
#' @export
plot.bayesmlp_comparison <- function(x, ...) {
  rlang::check_dots_empty()
  measures <- c(
    log_score = "Log score \u00b1 1 s.e.", crps = "CRPS", error = "Error", coverage = "Coverage",
    width = "Interval width", time = "Seconds"
  )
  measures <- measures[names(measures) %in% names(x)]
  long <- data.frame(
    model = factor(x$model, rev(x$model)), measure = factor(rep(measures, each = nrow(x)), measures),
    value = unlist(x[names(measures)]), se = c(x$se, rep(NA, (length(measures) - 1) * nrow(x)))
  )
  long <- long[!is.na(long$value), ]
  nominal <- transform(long[long$measure == "Coverage", ], value = rep(attr(x, "level"), sum(!is.na(x$coverage))))
  ggplot2::ggplot(long, ggplot2::aes(.data$value, .data$model)) +
    ggplot2::geom_vline(ggplot2::aes(xintercept = .data$value), nominal, linetype = "dashed") +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$value - .data$se, xmax = .data$value + .data$se), na.rm = TRUE, colour = accent
    ) +
    ggplot2::geom_point(colour = accent, size = 2) +
    ggplot2::scale_x_continuous(
      expand = ggplot2::expansion(0.25), n.breaks = 4, guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::facet_wrap(ggplot2::vars(.data$measure), scales = "free_x") +
    ggplot2::labs(x = NULL, y = NULL) +
    plot_theme()
}
