# The tables of contributions() and interactions() carry what their plots need, as the attribute `about`.

#' @export
print.bayesmlp_contributions <- function(x, ...) {
  NextMethod()
  baseline <- attr(x, "baseline")
  cat("Baseline:", toString(trimws(paste(names(baseline), format(baseline)))), "\n")
  invisible(x)
}

#' @export
`[.bayesmlp_contributions` <- function(x, ...) {
  part_of_table(NextMethod(), x)
}

#' @export
`[.bayesmlp_interactions` <- function(x, ...) {
  part_of_table(NextMethod(), x)
}

# Some of the rows can still be plotted, but some of the columns are a plain data frame.
part_of_table <- function(part, whole) {
  if (!is.data.frame(part)) {
    return(part)
  }
  if (!all(names(whole) %in% names(part))) {
    return(structure(part, class = "data.frame"))
  }
  structure(part, about = attr(whole, "about"), baseline = attr(whole, "baseline"))
}

about_table <- function(table, keys) {
  absent <- setdiff(c(keys, "estimate", "lower", "upper"), names(table))
  if (length(absent) > 0) refuse("The plot needs the table's column{?s} {.var {absent}}.")
  attr(table, "about") %||% refuse("The table has lost its attributes. Plot it as it was made, or some of its rows.")
}
