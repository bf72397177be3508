#' Monotone effects
#'
#' `increasing(x)` in a formula guarantees that the prediction never falls as `x` rises, and `decreasing(x)` that it
#' never rises. Use them for doses, prices and credit scores. `x` is a number, a date, a logical or an ordered factor.
#'
#' The guarantee holds in every draw and at all values of the predictors. It covers the mean, every quantile, and the
#' probability of the second of two classes or of exceeding any ordered class. Other predictors stay free, and may
#' change the size of the effect. `increasing(a + b)` marks several variables. The [check of fit][misfit] warns if the
#' data clearly go the other way, and `vignette("model")` says how the constraint works.
#'
#' The guarantee has some costs:
#'
#' * The size of the noise cannot depend on `x`, although the flexible family's spread can still grow with its mean.
#' * In predictions, a missing value is imputed without regard to the monotone predictors.
#' * `x` may not appear in any other term, offset or slope by group.
#' * The Laplace method, the categorical family, and the activations `"relu"` and `"softplus"` are refused, as are
#'   pruning and retraining.
#'
#' @param x (vector) A variable, or a sum of them.
#' @return Outside a formula of [bayesmlp()], `x`.
#' @examples
#' fit <- bayesmlp(mpg ~ decreasing(wt + hp) + qsec, mtcars, hidden = 10, seed = 1)
#' plot(fit, type = "effects")
#' @name monotone
NULL

#' @rdname monotone
#' @export
increasing <- function(x) {
  x
}

#' @rdname monotone
#' @export
decreasing <- function(x) {
  x
}

directions <- c(increasing = 1, decreasing = -1)

has_monotone <- function(fit) {
  any(fit$design$marks %in% names(directions))
}

check_monotone_units <- function(model) {
  activation <- model$network$activation
  if (has_monotone(model) && length(model$network$hidden) > 0 && activation %in% c("relu", "softplus")) {
    refuse(c(
      "With {.val {activation}} units, a monotone effect could bend only one way.",
      i = "Use {.code activation = \"tanh\"} or {.code \"logistic\"}."
    ))
  }
}

# For each of the design's columns, 1, -1, or 0 if it is free, as the flags of missing values are.
column_directions <- function(design) {
  (c(0, directions)[1 + match(column_marks(design), names(directions), 0)] * (design$kept > 0))
}

# Their places in the frame.
monotone_predictors <- function(design) {
  codes <- predictor_codes(design)
  codes[design$marks[codes[, "term"]] %in% names(directions), "variable"]
}

# How many units of each hidden layer, from its first, the monotone inputs reach.
monotone_units <- function(fit) {
  pmin(ceiling(fit$network$hidden / 2), 24) * any(column_directions(fit$design) != 0)
}

# A weight from a monotone input or unit has a sign if it leads to a monotone unit or a mean, and is otherwise zero.
weight_signs <- function(fit) {
  if (!has_monotone(fit)) {
    return(NULL)
  }
  weights <- weight_table(fit$network)
  reached <- c(monotone_units(fit), mean_count(fit$network))
  from_input <- weights$kind %in% c("input", "skip")
  signs <- as.numeric(weights$from > 0 & weights$from <= c(0, reached)[weights$layer])
  signs[from_input] <- column_directions(fit$design)[weights$from[from_input]]
  if (any(signs != 0)) ifelse(signs == 0, NA, signs * (weights$to <= reached[weights$layer]))
}

check_monotone <- function(model) {
  if (!has_monotone(model)) {
    return()
  }
  design <- model$design
  terms <- which(design$marks %in% names(directions))
  first <- design$term_labels[terms[1]] # nolint: object_usage_linter.
  if (has_uncertainty(model) && !method_definition(model$method)$samples) {
    refuse(c(
      "{.code {first}} needs {.code method = \"mcmc\"} or {.code method = \"map\"}.",
      i = "Laplace's normal distribution would give weight to networks that go the other way."
    ))
  }
  if (has_link(model, "softmax")) {
    refuse(c(
      "{.code {first}} has no direction among classes that have no order.",
      i = "Use {.code family = \"ordinal\"} for ordered classes, or {.code \"binomial\"} for two."
    ))
  }
  for (term in terms) check_monotone_term(design, term, model$rows$frame)
}

check_monotone_term <- function(design, term, frame) {
  label <- design$term_labels[term] # nolint: object_usage_linter.
  own <- design$codes[, "term"] == term
  variable <- design$codes[own, "variable"]
  value <- frame[[predictor_codes(design)[which(own)[1], "variable"]]]
  if (length(variable) > 1 || NCOL(value) > 1) {
    refuse(c(
      "{.code {label}} has more than one variable or column, so it has no direction.",
      i = "Mark plain variables, as in {.code increasing(a + b)}. The network finds curves and interactions by itself."
    ))
  }
  if (is.factor(value) && !attr(design$terms, "dataClasses")[variable] %in% c("ordered", "logical")) {
    refuse(c("The levels of {.code {label}} have no order.", i = "Give them one, with {.code ordered(x, levels = )}."))
  }
  variables <- term_variables(design$terms)
  others <- c(variables[c(design$codes[!own, "variable"], attr(design$terms, "offset"))], design$row_expressions$offset)
  shared <- intersect(
    all.vars(variables[[variable]]), c(unlist(lapply(others, all.vars)), latent_variables(design))
  )
  shared <- intersect(shared, names(design$prototypes))
  if (length(shared) > 0) {
    refuse(c(
      "{.var {shared}} {?is/are} in {.code {label}} and elsewhere in the model too, which could reverse its effect.",
      i = "Name it once. The network finds curves and interactions by itself."
    ))
  }
}

# A label that is not one of an ordered factor's levels has no place among them. Averaging over the levels, as other
# factors allow, would not be monotone.
check_monotone_levels <- function(design, frame) {
  for (name in intersect(names(frame)[monotone_predictors(design)], names(design$levels))) {
    check_rows(
      !valid_text(as.character(frame[[name]])) %in% c(design$levels[[name]], NA), name,
      paste("is monotone, so it must be one of its levels in the training data:", toString(design$levels[[name]])),
      row.names(frame)
    )
  }
}

# Where the data go against a term, the fit is flat, and the residuals have the trend. It is sought along every stretch
# between two of the column's octiles.
contrary_trend <- function(fit, checked) {
  x <- design_matrix(fit$design, checked$rows$frame)
  signs <- column_directions(fit$design)
  scores <- average_components(checked$scores)
  stretches <- utils::combn(0:8 / 8, 2, simplify = FALSE)
  errors <- stats::qnorm(0.01 / length(stretches) / max(1, sum(signs != 0)) / ncol(scores), lower.tail = FALSE)
  contrary <- Filter(function(column) {
    places <- rank(signs[column] * x[, column], na.last = "keep") / sum(!is.na(x[, column]))
    any(vapply(stretches, function(ends) {
      inside <- which(places > ends[1] & places <= ends[2])
      centred <- places[inside] - mean(places[inside])
      slopes <- crossprod(centred, scores[inside, , drop = FALSE]) / sum(centred^2)
      isTRUE(any(-slopes > max(0.5 / diff(ends), errors / sqrt(sum(centred^2)))))
    }, NA))
  }, which(signs != 0))
  if (length(contrary) > 0) {
    terms <- paste0("`", unique(fit$design$column_terms[contrary]), "`", collapse = " and ")
    c(
      paste0("The data go against ", terms, ", over all or part of the range, so the fit is flat there."),
      "Check the direction, or fit without the constraint to see what the data say."
    )
  }
}
