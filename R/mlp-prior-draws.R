#' Functions drawn from a prior
#'
#' Draws any learned scales, then the weights, and evaluates the network. It uses R's random stream.
#' Learned scales have heavy tails; fix them in the prior to see what a given scale means.
#'
#' @param net (mlp_network) Gives the architecture and the output function; its weights are not used.
#' @param prior (prior) See [priors]. Each input counts as a term.
#' @param x (numeric matrix) The inputs at which to evaluate; for `plot()`, the draws.
#' @param draws (integer) The number of functions.
#' @param ... Must be empty.
#' @return Draws by rows (by outputs), after the output function. `plot()` draws up to twelve of them:
#'   as curves for one input, and as surfaces for two inputs on a grid.
#' @examples
#' net <- mlp_network(inputs = 1, hidden = 500)
#' prior <- prior_student(scales = c(input = 10, hidden_bias = 10), fixed = TRUE)
#' plot(mlp_prior_draws(net, prior, seq(-1, 1, by = 0.01), draws = 5))
#' @export
mlp_prior_draws <- function(net, prior, x, draws = 5) {
  problem <- network_problem(net, x)
  x <- problem$x
  blocks <- prior_blocks(as_prior(prior), net)
  # They are copied twice on the way.
  check_memory(3 * check_count(draws) * nrow(x) * net$outputs, "The draws", "Use fewer rows or `draws`")
  batches <- split(seq_len(draws), seq_len(draws) %/% max(1, 1e6 %/% length(blocks$block)))
  values <- unlist(use.names = FALSE, lapply(batches, function(batch) {
    network_functions(problem, draw_weights(blocks, length(batch)))
  }))
  values <- unname(draws_first(matrix(values, nrow(x), net$outputs * draws), NULL, seq_len(net$outputs)))
  structure(values, x = x, class = c("mlp_prior_draws", class(values)))
}

# weights x draws
draw_weights <- function(blocks, draws) {
  precisions <- matrix(0, length(blocks$shapes), 0)
  # Floors are met by rejection.
  while (ncol(precisions) < draws) {
    drawn <- draw_precisions(blocks, draws)
    if (!is.null(blocks$floors)) drawn <- drawn[, stats::rexp(draws) > colSums((blocks$floors / drawn)^2), drop = FALSE]
    precisions <- cbind(precisions, drawn)
  }
  precisions <- precisions[blocks$block, seq_len(draws), drop = FALSE]
  if (!is.null(blocks$run_lengths)) {
    lengths <- rep(blocks$run_lengths, blocks$run_units)
    factors <- matrix(stats::rgamma(length(lengths) * draws, blocks$run_shape, blocks$run_shape), ncol = draws)
    first <- seq_len(sum(lengths))
    precisions[first, ] <- precisions[first, ] * factors[rep(seq_along(lengths), lengths), ]
  }
  stats::rnorm(length(precisions)) / sqrt(precisions)
}

# blocks x draws
draw_precisions <- function(blocks, draws) {
  draw_level <- function(values, shapes, rates) {
    values <- matrix(values, length(values), draws)
    learned <- shapes > 0
    values[learned, ] <- stats::rgamma(sum(learned) * draws, shapes[learned], rates[learned, ])
    values
  }
  rates <- draw_level(blocks$rates, blocks$pool_shapes, cbind(blocks$pool_rates))
  draw_level(blocks$precisions, blocks$shapes, rates[blocks$pool, , drop = FALSE])
}

#' @export
print.mlp_prior_draws <- function(x, ...) {
  print(array(x, dim(x)), ...)
  invisible(x)
}

#' @rdname mlp_prior_draws
#' @export
plot.mlp_prior_draws <- function(x, ...) {
  rlang::check_dots_empty()
  inputs <- attr(x, "x")
  if (!ncol(inputs) %in% 1:2) refuse("Only functions of one or two inputs can be drawn.")
  shape <- c(dim(x), 1)[1:3]
  long <- data.frame(expand.grid(lapply(c(draw = 1, row = 2, output = 3), function(i) seq_len(shape[i]))), value = c(x))
  long <- long[long$draw <= 12, ]
  long$x1 <- inputs[long$row, 1]
  long$x2 <- inputs[long$row, ncol(inputs)]
  panels <- c(if (ncol(inputs) == 2) "draw", if (shape[3] > 1) "output")
  layers <- if (ncol(inputs) == 1) {
    list(
      ggplot2::geom_line(ggplot2::aes(y = .data$value, colour = factor(.data$draw)), show.legend = FALSE),
      ggplot2::labs(x = "Input", y = "Output")
    )
  } else {
    list(
      ggplot2::geom_tile(ggplot2::aes(y = .data$x2, fill = .data$value)), ggplot2::scale_fill_viridis_c(),
      ggplot2::labs(x = "Input 1", y = "Input 2", fill = "Output")
    )
  }
  ggplot2::ggplot(long, ggplot2::aes(.data$x1)) +
    layers +
    list(if (length(panels) > 0) ggplot2::facet_wrap(panels, labeller = "label_both")) +
    plot_theme()
}
