#' Which terms act together
#'
#' Ranks the pairs of terms by how much the effect of one depends on the other, with an interval for each. Use it to
#' find the pairs that are worth a plot.
#'
#' A pair's strength is the standard deviation of the part of the network's output that depends on both terms, beyond
#' the sum of their separate effects. It is zero if the effect of one does not depend on the other. The units are those
#' of [relevance()], so compare a pair with its terms' relevances to see whether it matters. Effects that multiply do
#' interact in a mean, but not under a log link. `vignette("methods")` defines the strength and its interval.
#'
#' **A `lower` of zero means that the data do not establish the interaction.** That is common for closely related terms,
#' since the data say little about combinations of their values that seldom occur.
#'
#' Terms that share a variable, such as `x` and `I(x^2)`, count as one, and `a:b` counts towards the pair of `a` and
#' `b`. Groups' effects and offsets are in no pair. If there are more than 64 terms, only the 64 most relevant are
#' paired.
#'
#' @inheritParams relevance
#' @return A data frame with a row for each pair, strongest first: `term1`, `term2`, `estimate`, and `lower` and
#'   `upper`, which are `NA` for a MAP fit. It carries the fit with it, for its plot.
#' @seealso [plot.bayesmlp_interactions()] and [contributions()].
#' @examples
#' fit <- bayesmlp(log(Ozone) ~ Temp + Wind + Solar.R, na.omit(airquality), hidden = 10, seed = 1)
#' interactions(fit)
#' relevance(fit)
#' @export
interactions <- function(fit, level = 0.95, cores = parallelly::availableCores()) {
  fit <- open_fit(fit)
  probs <- (1 + c(-1, 1) * check_level(level)) / 2
  movable <- movable_terms(fit)
  count <- length(movable$columns)
  work <- coef_count(fit) * max(count, choose(min(count, most_paired), 2), 1)
  share <- min(1, sqrt(2e5 / work))
  draws <- thinned_draws(fit, max(80, 200 * share))
  swaps <- swap_effects(fit, max(200, round(1000 * share)), draws, check_cores(cores))
  columns <- paired_terms(fit, movable$columns, swaps$change_by)
  alone <- lapply(columns, swaps$change_by)
  pairs <- which(upper.tri(diag(length(columns))), arr.ind = TRUE)
  weights <- bootstrap_weights(swaps$shape)
  table <- vapply(seq_len(nrow(pairs)), function(i) {
    pair <- pairs[i, ]
    excess <- swaps$change_by(unlist(columns[pair])) - alone[[pair[1]]] - alone[[pair[2]]]
    pair_strength(matrix(telling_part(fit, excess) / 2, ncol = length(draws)), weights, probs)
  }, numeric(3))
  if (!has_uncertainty(fit)) table[2:3, ] <- NA
  labels <- as.character(names(columns))
  result <- data.frame(
    term1 = labels[pairs[, 1]], term2 = labels[pairs[, 2]],
    estimate = table[1, ], lower = table[2, ], upper = table[3, ]
  )
  structure(
    data.frame(result[order(-result$estimate), ], row.names = NULL), class = c("bayesmlp_interactions", "data.frame"),
    about = list(level = level, fit = fit)
  )
}

# The pairs grow with the square of this.
most_paired <- 64

paired_terms <- function(fit, columns, change_by) {
  if (length(columns) == 1 && length(input_variables(fit)) > 1) {
    tell(list(quiet = FALSE), "{.var {names(columns)}} counts as one term, so there is no pair. Give each variable a
                               term of its own.")
  }
  if (length(columns) <= most_paired) {
    return(columns)
  }
  sizes <- vapply(columns, function(own) stats::median(change_size(fit, change_by(own))), 1)
  kept <- rank(-sizes, ties.method = "first") <= most_paired
  tell(list(quiet = FALSE), "Only the {most_paired} most relevant of the {length(columns)} terms are paired. None of the
                             rest has a relevance above {signif(max(sizes[!kept]), 2)}.")
  columns[kept]
}

# The estimate and the interval's ends. `excess` and `weights` have a column for each draw.
pair_strength <- function(excess, weights, probs) {
  mean_excess <- rowMeans(excess)
  estimate <- sqrt(mean(mean_excess^2))
  strengths <- function(values) sqrt(colSums(weights * values^2))
  # By the triangle inequality. Projecting the draws on their mean is tighter, but in simulations it put a fifth of
  # the absent pairs above zero.
  lower <- stats::quantile(strengths(mean_excess) - strengths(excess - mean_excess), probs[1], names = FALSE)
  upper <- stats::quantile(strengths(excess), probs[2], names = FALSE)
  c(estimate, min(max(lower, 0), estimate), max(upper, estimate))
}
