plot_trace <- function(fit, ...) {
  require_method(fit, "mcmc", "A trace plot")
  rows <- slice_rows(fit$rows, unique(range(which(case_weights(fit$rows) > 0))))
  shown <- monitor_predictions(fit, rows, 1L)$mean[seq_len(nrow(rows$frame)), , drop = FALSE]
  rownames(shown) <- paste("row", row.names(rows$frame))
  values <- rbind(scalar_draws(fit), shown)
  draws <- ncol(values) / fit$method$chains
  traces <- data.frame(
    draw = seq_len(draws), chain = factor(rep(seq_len(fit$method$chains), each = draws)),
    quantity = factor(rep(rownames(values), each = ncol(values)), rownames(values)),
    value = c(t(values))
  )
  ggplot2::ggplot(traces, ggplot2::aes(.data$draw, .data$value, colour = .data$chain)) +
    ggplot2::geom_line(linewidth = 0.3, alpha = 0.8) +
    ggplot2::facet_wrap(ggplot2::vars(.data$quantity), scales = "free_y") +
    ggplot2::scale_x_continuous(n.breaks = 3) +
    ggplot2::scale_y_continuous(n.breaks = 4) +
    ggplot2::labs(x = "Draw, after warm-up", y = NULL, colour = "Chain") +
    ggplot2::labs(caption = paste("A row's panel shows its predicted", fit$response$means[1]))
}
