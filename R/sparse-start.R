# Where there are many terms, learning starts from those that the response visibly depends on.
#
# From an even start, hundreds of useless inputs drown the useful ones, and their scales never part.
# Only starting values change here: the model is the same, and any term can be switched on later.

with_sparse_start <- function(problem, column_terms) {
  groups <- problem$prior$labels
  by_term <- groups$kind == "input" & groups$member != ""
  if (sum(by_term) <= 20 || length(problem$network$hidden) == 0) {
    return(problem)
  }
  strength <- tapply(marginal_strengths(problem), column_terms, max)[groups$member[by_term]]
  # A chi-squared value that only a few of the useless terms will pass.
  promising <- strength > stats::qchisq(2 / sum(by_term), 1, lower.tail = FALSE)
  share <- ifelse(promising, max(sum(promising), 5) / sum(by_term), 400)
  problem$prior$precisions[by_term] <- problem$prior$precisions[by_term] * share
  problem
}

# For each input, rows x its largest squared correlation, or that of its square, with an output.
marginal_strengths <- function(problem) {
  weights <- problem$weights
  whiten <- function(x) standardise(x, weighted_moments(x, weights))
  targets <- weights * whiten(problem$targets)
  vapply(seq_len(ncol(problem$x)), function(j) {
    x <- whiten(problem$x[, j, drop = FALSE])
    max(crossprod(cbind(x, whiten(x^2)), targets)^2) / sum(weights)
  }, 1)
}
