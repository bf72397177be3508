# Terms that have no value although their variables do, such as cut(x, 0:4) at 4.1, or a mistyped label under
# factor(s, levels = ). Only what is missing in the data, or what a term itself sets to NA, passes in silence.

# The `frame` of the `terms` has a row for each row of `data`.
warn_of_undefined_terms <- function(data, frame, terms) {
  code <- lapply(term_variables(terms), list)
  warn_of_undefined(data, as.list(frame)[seq_along(code)], code, row.names(frame))
}

# Each of the `values` comes from a list of expressions in `code`.
warn_of_undefined <- function(data, values, code, labels) {
  computed <- vapply(code, function(parts) any(vapply(parts, is.call, NA)), NA)
  for (i in which(computed & vapply(values, anyNA, NA))) {
    variables <- intersect(unlist(lapply(code[[i]], all.vars)), names(data))
    rows <- labels[lacks_value(values[[i]]) & !lacks_any(data[variables])]
    if (length(rows) > 0 && !any(vapply(code[[i]], sets_missing, NA))) {
      caution(c(
        "{.code {valid_text(names(values)[i])}} has no value in {length(rows)} row{?s} ({utils::head(rows, 5)}),
         although {.var {variables}} {?is/are} not missing there. It is taken as missing.",
        i = "Look for a mistyped label, or a value outside the term's range. If it is missing, set it to NA."
      ), "bayesmlp_undefined_term")
    }
  }
}

sets_missing <- function(code) {
  if (!is.call(code)) {
    return(is.atomic(code) && anyNA(code))
  }
  rlang::is_call(code, "na_if") || any(vapply(as.list(code), function(part) !missing(part) && sets_missing(part), NA))
}
