# From a formula to the terms that a design keeps.

# terms() takes time that grows with the square of this.
max_terms <- 12000

# The `terms`, without their table of variables by terms, which grows with the square of their number.
# Its entries are the rows of `codes`. The slopes of any `effect_sets` come last, as do their own variables.
read_terms <- function(formula, data, effect_sets = NULL) {
  check_term_count(formula[[3]], length(setdiff(names(data), all.vars(formula[[2]]))))
  terms <- stats::terms(formula, data = if ("." %in% all.vars(formula)) data, simplify = TRUE)
  environment(terms) <- environment(formula) %||% globalenv()
  plain <- with_slope_terms(unmark_variables(terms, term_codes(terms)), effect_sets)
  codes <- plain$codes
  # Terms taken out with `-` must not bring their variables, and so their missing values, along.
  common <- !codes[, "term"] %in% which(is_slope(plain$marks))
  used <- unique(c(1L, codes[common, "variable"], attr(terms, "offset"), codes[, "variable"]))
  labels <- plain$labels[used]
  codes[, "variable"] <- match(codes[, "variable"], used)
  codes <- codes[order(codes[, "term"], codes[, "variable"]), , drop = FALSE]
  each <- split(as.character(labels[codes[, "variable"]]), codes[, "term"])
  terms <- structure(
    terms, factors = NULL, intercept = 1L, variables = as.call(c(quote(list), plain$variables[used])),
    term.labels = with_markers(unname(vapply(each, paste, "", collapse = ":")), plain$marks),
    offset = if (!is.null(attr(terms, "offset"))) match(attr(terms, "offset"), used)
  )
  list(terms = terms, codes = codes, marks = plain$marks, effect_sets = plain$effect_sets)
}

check_term_count <- function(expression, columns) {
  count <- count_terms(expression, columns)
  if (count > max_terms) {
    refuse(c(
      "The formula has up to {format(count, big.mark = ',')} terms; the limit is {max_terms}.",
      i = "A network finds interactions by itself, so list each variable once, as in {.code y ~ .}."
    ))
  }
}

# A row for each `variable` of each `term`. Its `code` is 1 for contrasts and 2 for all levels.
term_codes <- function(terms) {
  table <- attr(terms, "factors")
  place <- which(table > 0) - 1L
  cbind(variable = place %% NROW(table) + 1L, term = place %/% NROW(table) + 1L, code = table[place + 1L])
}

term_variables <- function(terms) {
  as.list(attr(terms, "variables"))[-1]
}

# The terms as other packages expect them, without slopes by group.
full_terms <- function(design) {
  terms <- design$terms
  codes <- design$codes[design$codes[, "term"] %in% common_terms(design), , drop = FALSE]
  kept <- seq_len(1 + max(1, codes[, "variable"], attr(terms, "offset")))
  for (name in c("variables", "predvars")) attr(terms, name) <- attr(terms, name)[kept]
  variables <- vapply(term_variables(terms), deparse1, "", backtick = TRUE)
  labels <- attr(terms, "term.labels")[common_terms(design)]
  table <- matrix(0L, length(variables), length(labels), dimnames = list(variables, labels))
  table[codes[, 1:2, drop = FALSE]] <- codes[, "code"]
  structure(terms, term.labels = labels, factors = if (length(labels) > 0) table else integer())
}

# An upper bound, where a dot stands for `columns` terms.
count_terms <- function(expression, columns) {
  # A long sum nests to the left, too deeply for recursion.
  total <- 0
  while (rlang::is_call(expression, c("+", "-", "("))) {
    is_sum <- rlang::is_call(expression, "+", 2)
    if (is_sum) total <- total + count_terms(expression[[3]], columns)
    expression <- expression[[2]]
  }
  if (!rlang::is_call(expression, c(":", "*", "/", "^", "%in%"), 2)) {
    return(total + if (identical(expression, quote(.))) columns else 1)
  }
  left <- count_terms(expression[[2]], columns)
  right <- count_terms(expression[[3]], columns)
  total + switch(as.character(expression[[1]]),
    ":" = left * right,
    "*" = left + right + left * right,
    "/" = , "%in%" = left + right,
    "^" = if (is_number(expression[[3]])) sum(choose(left, seq_len(max(1, min(left, expression[[3]]))))) else left
  )
}

model_formula <- function(design) {
  formula <- stats::formula(design$terms)
  for (term in c(design$bars, design$gp$call)) formula[[3]] <- call("+", formula[[3]], term)
  formula
}
