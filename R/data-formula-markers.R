# A marker, such as linear() or increasing(), gives its columns of the design to a term.

# The inputs of a monotone marker still go to the network.
term_markers <- function() {
  c("linear", names(directions))
}

# "" for any other expression. The user's own function of such a name is an ordinary one.
marker_of <- function(expression, home) {
  if (!rlang::is_call(expression, term_markers(), ns = c("", "bayesmlp"))) {
    return("")
  }
  name <- rlang::call_name(expression)
  if (is.name(expression[[1]]) && is_own_function(name, home)) {
    return("")
  }
  if (length(expression) != 2) {
    refuse("{.fn {name}} takes one argument. For several terms, write {.code {name}(a + b)}.")
  }
  name
}

has_markers <- function(expression, markers = term_markers()) {
  sum(all.names(expression) %in% markers) > sum(all.vars(expression, unique = FALSE) %in% markers)
}

term_operators <- c("+", "-", "*", ":", "/", "^", "(", "%in%")

# Inside a marker, operators mean what they do in a formula: linear(a * b) is linear(a) * linear(b). Returns that
# `formula`, and the `data` that a dot stands for, which lack the variables that only markers name.
distribute_markers <- function(formula, data) {
  if (!has_markers(formula[[3]])) {
    return(list(formula = formula, data = data))
  }
  dotted <- lapply(setdiff(names(data), c(all.vars(formula[[2]]), variables_but_slopes(formula[[3]]))), as.name)
  marked <- plain <- character()
  visit <- function(part, marker = NULL) {
    if (!is.null(marker)) check_marked(part, marker, environment(formula))
    if (rlang::is_call(part, term_operators)) {
      return(as.call(c(part[[1]], lapply(part[-1], visit, marker))))
    }
    if (marker_of(part, environment(formula)) != "") {
      return(visit(part[[2]], part[[1]]))
    }
    if (is.null(marker) || is.numeric(part)) {
      plain <<- c(plain, variables_but_slopes(part))
      return(part)
    }
    if (identical(part, quote(.))) {
      return(visit(Reduce(function(a, b) call("+", a, b), dotted, 1), marker))
    }
    marked <<- c(marked, all.vars(part))
    as.call(c(marker, part))
  }
  formula[[3]] <- visit(formula[[3]])
  list(formula = formula, data = data[!names(data) %in% setdiff(marked, plain)])
}

check_marked <- function(part, marker, home) {
  if (marker_of(part, home) != "" || is_bar(part) || rlang::is_call(part, "-", 1)) {
    refuse(c(
      "{.code {deparse1(part)}} cannot stand inside {.fn {deparse1(marker)}}.",
      i = "A term takes only one of {.fn {term_markers()}}, and arithmetic goes inside {.fn I}."
    ))
  }
}

# Takes the markers off the variables of `terms`, so that model frames need not know them. Returns those `variables`,
# their `labels`, the `codes` by them, and each term's marker or "" as `marks`.
unmark_variables <- function(terms, codes) {
  variables <- term_variables(terms)
  labels <- rownames(attr(terms, "factors"))
  markers <- if (has_markers(terms[[3]])) vapply(variables, marker_of, "", environment(terms))
  marked <- which(markers != "")
  if (!any(codes[, "variable"] %in% marked)) {
    return(list(variables = variables, labels = labels, codes = codes))
  }
  marks <- unname(lapply(split(markers[codes[, "variable"]], codes[, "term"]), unique))
  if (any(lengths(marks) > 1)) {
    refuse(c(
      "{.code {attr(terms, 'term.labels')[lengths(marks) > 1]}} mix{?es/} marked and plain variables.",
      i = "Mark the whole interaction, as in {.code {markers[marked[1]]}(a * b)}."
    ))
  }
  variables[marked] <- lapply(variables[marked], `[[`, 2)
  labels <- without_markers(labels, markers)
  codes[, "variable"] <- match(labels, labels)[codes[, "variable"]]
  if (any(codes[, "variable"] == 1)) refuse("The response {.var {labels[1]}} cannot be a predictor too.")
  list(variables = variables, labels = labels, codes = codes, marks = unlist(marks))
}

# For each of the design's columns, its marker or "".
column_marks <- function(design) {
  design$marks[match(design$column_terms, design$term_labels)] %||% character(length(design$columns))
}

# The network's inputs come first among the columns, and slopes by group last.
is_input <- function(design) {
  column_marks(design) %in% c("", names(directions))
}

# By column: whether it has the same weights in every row, which a slope by group does not.
is_common <- function(design) {
  !is_slope(column_marks(design))
}

input_count <- function(design) {
  sum(is_input(design))
}

# Such as "linear(x)" and "(x | g)".
with_markers <- function(labels, marks) {
  marked <- which(marks != "")
  forms <- c("%1$s(%2$s)", "(%2$s %1$s)")[1 + is_slope(marks[marked])]
  replace(labels, marked, sprintf(forms, marks[marked], labels[marked]))
}

without_markers <- function(labels, marks) {
  marked <- which(marks != "")
  own <- labels[marked]
  after <- 1 + is_slope(marks[marked]) * (nchar(marks[marked]) + 1)
  replace(labels, marked, substr(own, regexpr("(", own, fixed = TRUE) + 1, nchar(own) - after))
}

# FALSE if the markers have left the network nothing.
has_inputs <- function(model) {
  input_count(model$design) > 0 || !any(is_common(model$design))
}

# The same, before the columns are known.
has_input_terms <- function(design) {
  marks <- design$marks[common_terms(design)]
  length(marks) == 0 || any(marks %in% c("", names(directions)))
}

is_slope <- function(marks) {
  startsWith(as.character(marks), "|")
}

# The numbers of the design's terms that are not slopes by group.
common_terms <- function(design) {
  setdiff(seq_along(attr(design$terms, "term.labels")), which(is_slope(design$marks)))
}
