# One network as a diagram: a line for each weight that is not zero, and a node for each bias.
plot_network <- function(fit, which = NULL, ...) {
  network <- fit$network
  sizes <- c(network$inputs, network$hidden, network$outputs)
  height <- function(layer, unit) {
    ifelse(unit == 0, 1.06, 1 - (unit - 0.5) / sizes[layer + 1])
  }
  edges <- data.frame(
    weight_table(network), value = unname(network_weights(fit, which))[seq_len(parameter_count(network))]
  )
  source <- ifelse(edges$kind == "skip", 0, edges$layer - 1)
  edges <- data.frame(
    x = source + 0.3 * (edges$from == 0), y = height(source, edges$from), xend = edges$layer,
    yend = height(edges$layer, edges$to), size = abs(edges$value),
    sign = ifelse(edges$value > 0, "positive", "negative")
  )[edges$value != 0, ]

  last <- length(sizes) - 1
  crowded <- sizes[1] > 30
  layer <- rep(0:last, sizes)
  nodes <- data.frame(
    x = c(layer, seq_len(last) - 0.7), y = c(height(layer, sequence(sizes)), rep(1.06, last)),
    label = c(
      if (crowded) character(sizes[1]) else fit$design$columns[seq_len(sizes[1])],
      character(sum(network$hidden)), fit$response$outputs, rep("bias", last)
    )
  )
  nodes$side <- ifelse(nodes$x == last, 1, -1)
  nodes$label <- abbreviate_labels(nodes$label, 22)
  room <- function(side) 0.06 + 0.02 * max(nchar(nodes$label[nodes$side == side]))
  ggplot2::ggplot(nodes, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_segment(
      ggplot2::aes(
        xend = .data$xend, yend = .data$yend, linewidth = .data$size, alpha = .data$size, colour = .data$sign
      ),
      edges[order(edges$size), ]
    ) +
    ggplot2::geom_point(shape = 21, fill = "white", size = min(5, max(1, 100 / max(sizes)))) +
    ggplot2::geom_text(
      ggplot2::aes(x = .data$x + 0.03 * last * .data$side, label = .data$label, hjust = (1 - .data$side) / 2),
      nodes[nzchar(nodes$label), ], size = 3.2, check_overlap = TRUE
    ) +
    ggplot2::scale_colour_manual(NULL, values = c(negative = contrast, positive = accent)) +
    ggplot2::scale_linewidth("Size of weight", range = c(0.1, 1.8), limits = c(0, NA)) +
    ggplot2::scale_alpha("Size of weight", range = c(0.2, 0.9), limits = c(0, NA)) +
    ggplot2::scale_x_continuous(NULL, NULL, expand = ggplot2::expansion(c(room(-1), room(1)))) +
    ggplot2::scale_y_continuous(NULL, NULL) +
    ggplot2::labs(caption = if (crowded) paste("The", sizes[1], "inputs are too many to label"))
}
