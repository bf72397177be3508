#' How much each term matters
#'
#' Ranks the terms by how much they move the predictions, with an interval and the probability that each matters at all.
#' It counts curves and interactions, which an average effect can hide.
#'
#' A term's relevance is the standard deviation that it causes in the network's output, including its interactions. For
#' a continuous response it is in units of the response's standard deviation, and otherwise it is on the link scale.
#' `vignette("methods")` defines it exactly. Terms that carry the same information share their relevance. They may also
#' both seem to matter, because the data cannot rule out large effects that cancel.
#'
#' `probability` is the probability that the term has any effect on the mean, starting from even odds. A low value means
#' that these data show no effect. The interval includes the chance of no effect, so it reaches zero unless the term is
#' almost certain to matter. Two terms that correlate by over 0.9 are also tested together. If the data cannot say which
#' of them has the effect, each gets a probability of about a half or more.
#'
#' @param fit (bayesmlp) A fitted model.
#' @param level (number) The probability of the credible intervals.
#' @inheritParams bayesmlp
#' @return A data frame with a row for each model term, most relevant first: `term`, its posterior
#'   median `estimate`, and `lower`, `upper` and `probability`, which are `NA` for a MAP fit.
#' @seealso [contributions()] for single rows, and [interactions()] for pairs of terms.
#' @examples
#' fit <- bayesmlp(mpg ~ wt + hp + drat + factor(am), mtcars, hidden = 10, seed = 1)
#' relevance(fit)
#' plot(fit, type = "relevance")
#' @export
relevance <- function(fit, level = 0.95, cores = parallelly::availableCores()) {
  fit <- open_fit(fit)
  terms <- fit$design$term_labels[common_terms(fit$design)]
  probs <- (1 + c(-1, 1) * check_level(level)) / 2
  columns <- lapply(terms, function(term) which(fit$design$column_terms == term))
  probability <- term_tests(fit, columns, check_cores(cores))$probability
  table <- term_relevances(fit, terms, probs, cores)
  result <- data.frame(term = terms, estimate = table[1, ], lower = table[2, ], upper = table[3, ], probability)
  result$lower[which(1 - probability > probs[1])] <- 0
  if (!has_uncertainty(fit)) result[c("lower", "upper", "probability")] <- list(NA_real_ + probability)
  data.frame(result[order(-result$estimate), ], row.names = NULL)
}

# (The estimate and `probs`) x `sets` of terms that move together. `share` is that of the most rows and draws to use.
term_relevances <- function(fit, sets, probs, cores, share = 1) {
  share <- min(share, sqrt(2e5 / coef_count(fit) / max(1, length(unique(fit$design$column_terms)))))
  swaps <- swap_effects(fit, max(100, round(1000 * share)), thinned_draws(fit, max(40, 200 * share)), cores, FALSE)
  weights <- bootstrap_weights(swaps$shape)
  vapply(sets, function(terms) {
    columns <- fit$design$column_terms %in% terms
    change <- if (any(columns)) swaps$change_by(columns) else array(0, swaps$shape)
    c(stats::median(change_size(fit, change)), stats::quantile(change_size(fit, change, weights), probs, names = FALSE))
  }, c(0, probs))
}

# For each draw, from rows x outputs x draws.
change_size <- function(fit, change, weights = 1 / prod(dim(change)[1:2])) {
  sqrt(colSums(weights * matrix(telling_part(fit, change)^2, ncol = dim(change)[3])) / 2)
}

plot_relevance <- function(fit, level, ...) {
  table <- relevance(fit, level)
  if (nrow(table) == 0) refuse("The model has no terms.")
  plot_sizes(table, "Relevance", "terms", level, 30)
}

# The first rows of a table of `term`, `estimate`, `lower` and `upper`.
plot_sizes <- function(table, title, things, level, most) {
  shown <- utils::head(table, most)
  shown$term <- factor(shown$term, rev(shown$term))
  uncertain <- !anyNA(shown$lower)
  ggplot2::ggplot(shown, ggplot2::aes(.data$estimate, .data$term)) +
    list(if (uncertain) {
      ggplot2::geom_linerange(ggplot2::aes(xmin = .data$lower, xmax = .data$upper), colour = accent)
    }) +
    ggplot2::geom_point(colour = accent, size = 2) +
    ggplot2::expand_limits(x = 0) +
    ggplot2::labs(
      x = paste0(title, if (uncertain) paste(", with", percent(level), "intervals")),
      y = NULL, caption = if (nrow(table) > most) paste("The first", most, "of", nrow(table), things)
    )
}
