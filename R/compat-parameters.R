# The parameters package's table, which modelsummary also reads: a linear model's coefficients, or else the average
# effects of summary().

#' @exportS3Method parameters::model_parameters
model_parameters.bayesmlp <- function(model, ci = 0.95, ...) { # nolint: object_name_linter.
  fit <- open_fit(model)
  dots <- list(...)
  # Its callers pass many arguments that are about their own layout.
  asked <- intersect(c("vcov", "standardize", "bootstrap", "p_adjust"), names(Filter(is_requested, dots)))
  if (length(asked) > 0) refuse("{.arg {asked}} cannot be used with a bayesmlp fit.")
  level <- check_level(ci %||% 0.95, "ci")
  exponentiate <- isTRUE(dots[["exponentiate"]])
  tidied <- tidy.bayesmlp(
    fit, conf.level = level, exponentiate = exponentiate, comparison = dots[["comparison"]] %||% "difference",
    times = dots[["times"]]
  )
  if (nrow(tidied) == 0) refuse("The model has no variable whose effect could be given.")
  table <- data.frame(
    Parameter = row_labels(tidied, c("contrast", "time")), Coefficient = tidied$estimate, SE = tidied$std.error,
    CI = level, CI_low = tidied$conf.low, CI_high = tidied$conf.high, Response = tidied[["output"]] %||% NA
  )
  structure(
    Filter(function(column) !all(is.na(column)), table), ci = level, exponentiate = exponentiate,
    coefficient_name = estimate_title(fit, exponentiate, dots[["comparison"]], dots[["times"]]),
    class = c("parameters_model", "see_parameters_model", "data.frame")
  )
}

# The heading of tidy()'s estimates in another package's table.
estimate_title <- function(fit, exponentiate, comparison, times) {
  if (gives_coefficients(fit, comparison, times)) {
    return(if (exponentiate) "exp(Coefficient)" else "Coefficient")
  }
  on <- if (is_survival(fit)) paste("on", measure_in_words(suppressWarnings(effect_measure(fit, times))))
  paste(c("Average effect", on, if (identical(comparison, "ratio")) "(ratio)"), collapse = " ")
}
