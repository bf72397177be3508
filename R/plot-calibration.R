plot_calibration <- function(fit, level, newdata = NULL, y = NULL, offset = NULL, ...) {
  rows <- observed_rows(fit, newdata, y, offset)
  table <- if (has_classes(fit)) reliability_table(fit, rows) else coverage_table(fit, rows)
  table$observed <- table$hits / table$size
  table[c("lower", "upper")] <- share_interval(table$hits, table$size, level)
  ggplot2::ggplot(table, ggplot2::aes(.data$nominal, .data$observed)) +
    ggplot2::geom_abline(colour = "grey40", linetype = "dashed") +
    ggplot2::geom_pointrange(ggplot2::aes(ymin = .data$lower, ymax = .data$upper), colour = accent, size = 0.3) +
    ggplot2::coord_equal(xlim = 0:1, ylim = 0:1) +
    facet_outputs(fit, "fixed") +
    ggplot2::labs(
      x = if (has_classes(fit)) sub("^the", "Predicted", mean_in_words(fit)) else "Level of the prediction interval",
      y = if (has_classes(fit)) "Observed frequency" else "Share of rows covered",
      caption = paste0(
        rows_caption(newdata, level),
        if (is_coarse(fit, rows)) "\nA discrete or censored row counts by its share in the interval."
      )
    )
}

# Rows are binned by their predicted probability, in up to ten bins of equal size. A bin that spans
# one half is split there, or sure cases of both kinds would average to an unsure one.
reliability_table <- function(fit, rows) {
  predicted <- long_predictions(fit, rows, "none", 0.5)
  size <- nrow(rows$frame)
  bins <- max(1, min(10, size, sum(case_weights(rows)) %/% 15))
  bin <- stats::ave(predicted$fit, predicted$output, FUN = function(p) ceiling(bins * rank(p) / size))
  weights <- case_weights(rows)
  sums <- stats::aggregate(
    data.frame(size = weights, hits = weights * c(rows$observed$targets), nominal = weights * predicted$fit),
    list(bin = bin, likely = predicted$fit > 0.5, output = predicted$output), sum
  )
  sums$nominal <- sums$nominal / sums$size
  sums
}

coverage_table <- function(fit, rows) {
  require_uncertainty(fit)
  levels <- c(1:9 / 10, 0.95)
  covered <- covered_shares(fit, rows, levels, parallelly::availableCores())
  data.frame(
    output = factor(fit$response$means, fit$response$means),
    nominal = rep(levels, each = length(fit$response$means)),
    hits = colSums(rows$weights * covered), size = sum(rows$weights)
  )
}

rows_caption <- function(newdata, level) {
  rows <- if (is.null(newdata)) "Training rows, on which the fit looks better" else "New rows"
  paste0(rows, "; ", percent(level), " intervals")
}

# Jeffreys's, as a row for each proportion.
share_interval <- function(hits, size, level) {
  bound <- function(p) stats::qbeta(p, hits + 0.5, size - hits + 0.5)
  cbind(pmin(bound((1 - level) / 2), hits / size), pmax(bound((1 + level) / 2), hits / size))
}
