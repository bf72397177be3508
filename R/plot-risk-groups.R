# What was observed against what was predicted, among rows that are grouped by their predictions.

# Numbers from 1 to `count`, for groups of about equal weight. Equal predictions stay together.
risk_groups <- function(predicted, weights, count) {
  cuts <- weighted_quantiles(predicted, weights, seq_len(count - 1) / count)
  as.integer(factor(findInterval(predicted, cuts, left.open = TRUE)))
}

plot_deciles <- function(fit, level, newdata = NULL, y = NULL, offset = NULL, times = NULL, ...) {
  rows <- observed_rows(fit, newdata, y, offset)
  if (is.null(fit$response$censoring)) {
    measure <- effect_measure(fit, times)
    predicted <- matrix(long_predictions(fit, rows, "none", 0.5)$fit, length(rows$weights))
    observe <- function(index, k) {
      mean_with_interval(rows$observed$targets[index, k], case_weights(rows)[index], level, has_classes(fit))
    }
    titles <- paste(c("Predicted", "Observed"), sub("^the ", "", measure$words))
  } else {
    if (!is_survival(fit)) refuse("A mean cannot be observed where values are censored. Use another view.")
    ends <- rows$observed$bounds[, 2]
    measure <- effect_measure(fit, times %||% signif(stats::median(ends[is.finite(ends)]), 2))
    predicted <- 1 - matrix(row_survival(fit, rows, measure$times, NULL, parallelly::availableCores()), length(ends))
    observe <- function(index, k) 1 - unlist(kaplan_meier(fit, slice_rows(rows, index), measure$times[k], level))
    titles <- paste(c("Predicted", "Kaplan-Meier"), "risk by", time_name(fit), "=", toString(measure$names))
  }
  weights <- case_weights(rows)
  table <- do.call(rbind, lapply(seq_len(ncol(predicted)), function(k) {
    groups <- split(seq_along(weights), risk_groups(predicted[, k], weights, 10))
    values <- t(vapply(groups, function(index) {
      c(stats::weighted.mean(predicted[index, k], weights[index]), observe(index, k))
    }, c(fit = 0, observed = 0, lwr = 0, upr = 0)))
    data.frame(values, output = factor(measure$names[k], measure$names))
  }))
  bend <- if (ncol(predicted) == 1 && isTRUE(all(table[1:4] > 0))) skew_bend(c(table$fit, table$observed))
  ggplot2::ggplot(bent_predictions(table, bend), ggplot2::aes(.data$fit, .data$observed)) +
    ggplot2::geom_abline(colour = "grey40", linetype = "dashed") +
    ggplot2::geom_linerange(ggplot2::aes(ymin = .data$lwr, ymax = .data$upr), colour = accent, na.rm = TRUE) +
    ggplot2::geom_point(colour = accent, size = 2, na.rm = TRUE) +
    Map(bent_scale, c(ggplot2::scale_x_continuous, ggplot2::scale_y_continuous), list(bend), titles) +
    list(if (ncol(predicted) > 1) ggplot2::facet_wrap(ggplot2::vars(.data$output), scales = "free")) +
    ggplot2::labs(
      x = titles[1], y = titles[2], caption = paste0("By tenths of the prediction\n", rows_caption(newdata, level))
    )
}

mean_with_interval <- function(values, weights, level, is_share) {
  moments <- weighted_moments(cbind(values), weights)
  count <- sum(weights)
  errors <- stats::qt((1 + c(-1, 1) * level) / 2, max(count - 1, 1)) * moments$scale / sqrt(count)
  c(moments$center, if (is_share) {
    share_interval(count * moments$center, count, level)
  } else {
    moments$center + errors * if (is_constant(values)) NA else 1
  })
}

# The `rows`' `observed` survival at those `times`, with `lwr` and `upr`. NA once none of them is followed any more.
kaplan_meier <- function(fit, rows, times, level) {
  curve <- survival::survfit(
    y ~ 1, list(y = as_surv(rows$observed, fit$response$censoring)), weights = rows$weights, conf.int = level,
    conf.type = "log-log"
  )
  reached <- findInterval(times, curve$time) + 1
  is.na(reached) <- times > max(curve$time) & min(curve$surv) > 0
  data.frame(observed = c(1, curve$surv)[reached], lwr = c(1, curve$lower)[reached], upr = c(1, curve$upper)[reached])
}

# A survival fit's default view.
plot_risk_groups <- function(fit, level, newdata = NULL, y = NULL, offset = NULL, ...) {
  rows <- plotted_rows(fit, newdata, y, offset, most = 5000)
  times <- seq(min(rows$observed$entry %||% 0, rows$observed$targets), last_event_time(fit), length.out = 100)
  predicted <- matrix(row_survival(fit, rows, times, NULL, parallelly::availableCores()), length(rows$weights))
  # Ten rows are about the fewest for a curve, and more than four curves would hide each other's bands.
  count <- max(1, min(4, length(rows$weights) %/% 10))
  groups <- split(seq_along(rows$weights), risk_groups(-rowMeans(predicted), rows$weights, count))
  curves <- do.call(rbind, Map(groups, names(groups), f = function(index, label) {
    data.frame(
      times, group = label, kaplan_meier(fit, slice_rows(rows, index), times, level),
      fit = c(crossprod(prop.table(rows$weights[index]), predicted[index, , drop = FALSE]))
    )
  }))
  ggplot2::ggplot(curves, ggplot2::aes(.data$times, colour = .data$group, fill = .data$group)) +
    ggplot2::geom_ribbon(ggplot2::aes(ymin = .data$lwr, ymax = .data$upr), colour = NA, alpha = 0.15, na.rm = TRUE) +
    ggplot2::geom_step(ggplot2::aes(y = .data$observed, linetype = "Kaplan-Meier"), na.rm = TRUE) +
    ggplot2::geom_line(ggplot2::aes(y = .data$fit, linetype = "Predicted")) +
    ggplot2::scale_colour_viridis_d("Risk group", end = 0.8, aesthetics = c("colour", "fill")) +
    ggplot2::expand_limits(y = 0:1) +
    ggplot2::labs(
      x = time_name(fit), y = "Probability of surviving", linetype = NULL,
      caption = paste0("Groups of equal size, from low to high predicted risk\n", rows_caption(newdata, level))
    )
}
