# ggeffects learns about a model from insight, whose guesses for an unknown class would mislead.
# nolint start: object_name_linter.

#' @exportS3Method insight::find_transformation
find_transformation.bayesmlp <- function(x, ...) {
  insight::find_transformation(deparse1(formula(x)[[2]]))
}

#' @exportS3Method insight::model_info
model_info.bayesmlp <- function(x, ...) {
  info <- NextMethod()
  if (x$family$name == "negative_binomial") {
    info[c("is_binomial", "is_bernoulli", "is_count", "is_negbin")] <- list(FALSE, FALSE, TRUE, TRUE)
  }
  info
}

#' @exportS3Method insight::get_predicted
get_predicted.bayesmlp <- function(x, ...) {
  if (x$network$outputs > 1 || x$family$name == "ordinal") {
    refuse("insight cannot work out this model's means from its link. Use {.fn ggeffects::ggemmeans} or {.fn predict}.")
  }
  NextMethod()
}

# nolint end
