#' Linear terms
#'
#' `linear(x)` in a formula keeps a number or a factor out of the network, and gives it coefficients of its own. Use
#' it for an effect to report while the network adjusts for the rest, or for a trend that should carry on beyond the
#' data, where a network goes flat. It works with every family and method.
#'
#' * `linear(a + b)` and `linear(a * b)` hold several terms, as in [lm()], and `linear(.)` all the other columns.
#' * A dot outside leaves out the variables that are linear: `y ~ linear(dose) + .`.
#' * `x + linear(x)` is a trend with a curve around it. The two share the slope, so `fixef()` then has a wide interval.
#' * With nothing left for the network, there is no hidden layer, and the fit agrees with `lm()` or `glm()`.
#'
#' The coefficients have a vague normal prior, which `vignette("model")` gives. A column with missing values is imputed,
#' and gets a coefficient for `is.na()` too.
#'
#' `fixef()` is in the data's units, on the link scale. The categorical family's coefficients compare each class with
#' the first. The flexible family's link has no units, so it gives the slope of the mean, averaged over the training
#' rows.
#'
#' @param x (vector or matrix) A variable, or terms of a formula.
#' @param object (bayesmlp) A fitted model.
#' @param level (number) The probability of the credible intervals.
#' @param ... Must be empty.
#' @return `fixef()` returns a data frame with a row for each coefficient: its `term`, named as by `lm()`, the posterior
#'   mean `estimate`, and `lower` and `upper`, which are `NA` for MAP. Several outputs have a row each, and an `output`
#'   column. For a model with `hidden = 0` and no `linear()`, it gives all of [coef()][accessors] in that form.
#'   Outside a formula of [bayesmlp()], `linear()` returns `x`.
#' @examples
#' fit <- bayesmlp(mpg ~ linear(am) + wt + hp, mtcars, hidden = 10, seed = 1)
#' fixef(fit)
#' @export
linear <- function(x) {
  x
}

linear_term <- function() {
  list(
    used = function(fit) length(linear_columns(fit$design)) > 0,
    learn = function(model) {
      model$design$linear_precision <- linear_precision(model$design, model$rows)
      model
    },
    size = function(fit) length(linear_columns(fit$design)) * term_output_count(fit$network),
    prior = function(fit) {
      list(plan = prior_plan("linear", numeric(nrow(linear_weights(fit))), fit$design$linear_precision))
    },
    direct = linear_weights,
    core = function(fit, ...) {
      weights <- linear_weights(fit)
      list(core_term("linear", unique(weights$from), max(weights$to), nrow(weights), fit$design$linear_precision))
    },
    watched = function(fit) {
      effects <- linear_effects(fit)
      labels <- paste0(effects$table$term, if (!is.null(effects$table$output)) paste0(",", effects$table$output))
      values <- structure(effects$values, dimnames = list(sprintf("b[%s]", labels), NULL))
      list(values = values, disagreement = half_chain_sd(values, fit$method$chains) / apply(values, 1, stats::sd))
    },
    words = c("^b[[]" = "the coefficient"),
    table = function(fit) with_mcse(fixef.bayesmlp(fit, 0.9), fit, linear_effects(fit)$values),
    title = "Linear coefficients"
  )
}

linear_columns <- function(design) {
  which(column_marks(design) == "linear")
}

linear_weights <- function(fit) {
  weights <- expand.grid(from = linear_columns(fit$design), to = seq_len(term_output_count(fit$network)))
  data.frame(index = total_size(fit, before = "linear") + seq_len(nrow(weights)), weights)
}

linear_precision <- function(design, rows) {
  x <- design_matrix(design, rows$frame)[, linear_columns(design), drop = FALSE]
  weights <- case_weights(rows)
  x <- standardise(x, weighted_moments(x, weights))
  # What is missing counts as its mean.
  x[is.na(x)] <- 0
  parts <- qr(sqrt(weights / sum(weights)) * x)
  aliased <- colnames(x)[parts$pivot[-seq_len(parts$rank)]]
  if (length(aliased) > 0) {
    refuse(c(
      "{.code {aliased}} follow{?s/} exactly from the other linear columns, so the coefficients cannot be told apart.",
      i = "Leave {cli::qty(aliased)}{?it/them} out."
    ))
  }
  1 / (25 * max(diag(chol2inv(qr.R(parts)))))
}

# The `table` of what fixef() reports, and its `values` under each network. A value is the parameter numbered `plus`,
# less any numbered `minus`, times its `units`.
linear_effects <- function(fit) {
  weights <- linear_weights(fit)
  first <- weights$index[match(weights$from, weights$from)]
  relative <- has_link(fit, "softmax")
  shown <- !relative | weights$to > 1
  weights <- weights[shown, ]
  slopes <- family_definition(fit$family)$link_slopes(fit)
  effects <- list(
    table = data.frame(term = without_markers(fit$design$columns, column_marks(fit$design))[weights$from]),
    plus = weights$index, minus = if (relative) first[shown],
    units = outer(fit$scaling$link$scale[weights$to] / fit$scaling$x$scale[weights$from], slopes)
  )
  if (term_output_count(fit$network) > 1) effects$table$output <- fit$response$outputs[weights$to]
  values <- fit$parameters[effects$plus, , drop = FALSE]
  if (relative) values <- values - fit$parameters[effects$minus, , drop = FALSE]
  c(effects, list(values = values * effects$units))
}
