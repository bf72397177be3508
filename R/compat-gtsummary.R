# gtsummary would look for a network's effects among the columns of a model matrix, and head them "Beta". They are what
# its helpers call marginal contrasts.
# nolint start: object_name_linter, object_length_linter.

#' @exportS3Method gtsummary::tbl_regression
tbl_regression.bayesmlp <- function(x, ..., comparison = "difference", times = NULL) {
  fit <- open_fit(x)
  comparison <- check_comparison(comparison)
  default <- utils::getS3method("tbl_regression", "default", envir = asNamespace("gtsummary"))
  if ("tidy_fun" %in% ...names()) {
    return(default(x, ...))
  }
  if (gives_coefficients(fit, comparison, times)) {
    return(if (is.matrix(coef.bayesmlp(fit))) default(x, ..., group_by = "output") else default(x, ...))
  }
  # Its helpers would pass over this refusal, and show the differences as if they were ratios.
  if (isTRUE(rlang::eval_tidy(rlang::enquos(...)[["exponentiate"]]))) refuse_exponentials()
  default(x, ..., tidy_fun = function(x, ...) {
    table <- tidy.bayesmlp(x, ..., comparison = comparison, times = times)
    slopes <- paste("slope,", signif(table$from, 4), "to", signif(table$to, 4))
    table[c("variable", "term")] <- list(table$term, ifelse(table$contrast == "slope", slopes, table$contrast))
    table$term <- row_labels(table, c("output", "time"))
    structure(
      table[names(table) != "contrast"], coefficients_type = "marginal_contrasts_average",
      coefficients_label = estimate_title(fit, FALSE, comparison, times), skip_add_reference_rows = TRUE
    )
  })
}

# An effect is that of `x` even if the formula has only log(x), and a variable that is not listed would be dropped.
#' @exportS3Method broom.helpers::model_list_variables
model_list_variables.bayesmlp <- function(model, ...) {
  listed <- NextMethod()
  if (!is.data.frame(listed)) {
    return(listed)
  }
  others <- setdiff(input_variables(open_fit(model)), listed$variable)
  added <- tibble::tibble(variable = others, var_label = others, var_type = "continuous")
  vctrs::vec_rbind(listed, added[names(added) %in% names(listed)])
}

# nolint end
