# nolint start: object_name_linter.

# marginaleffects summarises posterior draws if get_predict() attaches them, a row for each estimate.
#' @exportS3Method marginaleffects::get_predict
get_predict.bayesmlp <- function(model, newdata = NULL, type = "response", ...) {
  model <- open_fit(model)
  type <- check_choice(type %||% "response", c("response", "link"))
  newdata <- as.data.frame(newdata %||% training_frame(model))
  outputs <- predicted_names(model, type)
  if (has_uncertainty(model)) {
    draws <- t(matrix(predict(model, newdata, type, summary = FALSE), draw_count(model)))
    estimates <- rowMeans(draws)
  } else {
    draws <- NULL
    estimates <- c(predict(model, newdata, type))
  }
  result <- data.frame(rowid = newdata[["rowid"]] %||% seq_len(nrow(newdata)), estimate = unname(estimates))
  if (length(outputs) > 1) result$group <- factor(rep(outputs, each = nrow(newdata)), outputs)
  structure(result, posterior_draws = draws)
}

# Uncertainty comes from the draws, never from the delta method.
#' @exportS3Method marginaleffects::get_vcov
get_vcov.bayesmlp <- function(model, ...) {
  NULL
}

#' @exportS3Method marginaleffects::get_coef
get_coef.bayesmlp <- function(model, ...) {
  coef(model)
}

#' @exportS3Method insight::get_data
get_data.bayesmlp <- function(x, ...) {
  training_frame(open_fit(x))
}

# nolint end

register_marginaleffects <- function() {
  options(marginaleffects_model_classes = union(getOption("marginaleffects_model_classes"), "bayesmlp"))
}
