# How every method says whether its fit can be trusted.

as_verdict <- function(sentences) {
  paste(c("Convergence:", sentences), collapse = " ")
}

report_problems <- function(fit, moved = FALSE) {
  problems <- method_definition(fit$method)$problems(fit, moved)
  if (length(problems) > 0) caution("{as_verdict(problems)}", "bayesmlp_convergence")
  misfit <- misfit_sentences(fit)
  for (pair in seq_len(length(misfit) / 2)) {
    caution(c("{misfit[2 * pair - 1]}", i = "{misfit[2 * pair]}"), "bayesmlp_misfit")
  }
  fit
}

failed_starts <- function(count) {
  if (count > 0) cli::pluralize("{count} start{?s} failed numerically and {?was/were} left out.")
}

overflow_advice <- "Use {.code standardize = TRUE}, and check any offset and prior scales."
