# The parameters package's table, which modelsummary also reads: a linear model's coefficients, or else the average
# effects of summary().

#' @exportS3Method parameters::model_parameters
model_parameters.bayesmlp <- function(model, ci = 0.95, ...) { # nolint: object_name_linter.
  fit <- open_fit(model)
  # Its callers pass many arguments that are about their own layout.
  asked <- intersect(c("vcov", "standardize", "bootstrap", "p_adjust"), names(Filter(is_requested, list(...))))
  if (length(asked) > 0) refuse("{.arg {asked}} cannot be used with a bayesmlp fit.")
  level <- check_level(ci %||% 0.95, "ci")
  exponentiate <- isTRUE(list(...)[["exponentiate"]])
  table <- if (has_identified_weights(fit) || exponentiate) {
    coefficients <- tidy.bayesmlp(fit, conf.level = level, exponentiate = exponentiate)
    data.frame(
      Parameter = coefficients$term, Coefficient = coefficients$estimate, SE = coefficients$std.error, CI = level,
      CI_low = coefficients$conf.low, CI_high = coefficients$conf.high, Response = coefficients[["output"]] %||% NA
    )
  } else {
    effects <- effect_summary(fit, level, check_cores(parallelly::availableCores()))
    if (is.null(effects)) refuse("The model has no variable whose effect could be given.")
    data.frame(
      Parameter = paste0(effects$term, " [", effects$contrast, "]"), Coefficient = effects$estimate, CI = level,
      CI_low = effects$lower %||% NA, CI_high = effects$upper %||% NA, Response = effects[["output"]] %||% NA
    )
  }
  structure(
    Filter(function(column) !all(is.na(column)), table), ci = level, exponentiate = exponentiate,
    coefficient_name = if (!has_identified_weights(fit)) "Average effect" else
      if (exponentiate) "exp(Coefficient)" else "Coefficient",
    class = c("parameters_model", "see_parameters_model", "data.frame")
  )
}
