plot_cv <- function(fit, ...) {
  if (is.null(fit$cv)) {
    refuse("This view needs a fit by {.fn method_map} whose decay was cross-validated.")
  }
  cv <- fit$cv
  # No decay at all is drawn one step beyond the smallest.
  cv$position <- log10(pmax(cv$decay, min(cv$decay[cv$decay > 0]) / 10))
  marks <- data.frame(
    position = cv$position[chosen_decays(cv)], rule = c("lowest loss", "one standard error")
  )
  measure <- if (!has_density(fit)) {
    paste(fit$method$loss$name, "loss")
  } else if (uses_least_squares(fit)) {
    "mean squared error"
  } else {
    "negative log-likelihood"
  }
  ggplot2::ggplot(cv[!is.na(cv$loss), ], ggplot2::aes(.data$position, .data$loss)) +
    ggplot2::geom_vline(ggplot2::aes(xintercept = .data$position, linetype = .data$rule), marks) +
    ggplot2::geom_errorbar(
      ggplot2::aes(ymin = .data$loss - .data$se, ymax = .data$loss + .data$se),
      colour = "grey55", width = diff(range(cv$position)) / 50
    ) +
    ggplot2::geom_point(colour = "firebrick", size = 2) +
    ggplot2::scale_linetype_manual(values = c("dashed", "dotted")) +
    ggplot2::labs(
      x = "log10(decay)", y = paste("Held-out", measure), linetype = NULL,
      caption = if (any(cv$decay == 0)) "The leftmost point has no decay."
    )
}
