# From a model frame to the network's inputs.

is_categorical <- function(value) {
  is.factor(value) || is.character(value) || is.logical(value)
}

# The frame's predictors, without its response, offsets and extras.
predictor_columns <- function(frame, terms) {
  variables <- seq_len(length(attr(terms, "variables")) - 1)
  frame[setdiff(variables, c(attr(terms, "response"), attr(terms, "offset")))]
}

# Gives each factor the training levels and treatment contrasts, whatever options(contrasts) says.
code_factors <- function(frame, levels) {
  unseen <- list()
  for (name in names(levels)) {
    known <- levels[[name]]
    value <- factor(as.character(frame[[name]]), known)
    lost <- which(is.na(value) & !is.na(frame[[name]]))
    if (length(lost) > 0) {
      unseen[[name]] <- lost
      next
    }
    # model.matrix() needs two levels. The extra one's column is constant, and so is left out.
    if (length(known) == 1) levels(value) <- make.unique(c(known, known))
    attr(value, "contrasts") <- "contr.treatment"
    frame[[name]] <- value
  }
  if (length(unseen) > 0) refuse_unseen_levels(frame, levels, unseen)
  frame
}

# `unseen` holds the row numbers of each variable that has such levels.
refuse_unseen_levels <- function(frame, levels, unseen) {
  name <- names(unseen)[1] # nolint: object_usage_linter.
  first <- unseen[[1]][1] # nolint: object_usage_linter.
  rows <- row.names(frame)[sort(unique(unlist(unseen)))]
  refuse(c(
    "{.var {name}} is {.val {as.character(frame[[name]][first])}} in row {row.names(frame)[first]}, a
     level that the training rows did not have.",
    i = "Its levels are {.val {levels[[name]]}}.",
    i = if (length(rows) > 1) "Rows {rows} have such levels, in {.var {names(unseen)}}.",
    i = "Leave such rows out, set those values to NA, or pool rare levels before fitting."
  ))
}

# All columns but the intercept, with each one's term number as the attribute "assign".
full_design_matrix <- function(design, frame) {
  terms <- stats::delete.response(design$terms)
  offsets <- vapply(as.list(attr(terms, "variables"))[attr(terms, "offset") + 1], deparse_name, "")
  frame[offsets] <- list(numeric(nrow(frame)))
  attr(frame, "terms") <- terms
  x <- stats::model.matrix(terms, frame)
  structure(x[, -1, drop = FALSE], assign = attr(x, "assign")[-1])
}

# The name that model.frame() gives to a variable.
deparse_name <- function(variable) {
  paste(deparse(variable, width.cutoff = 500L, backtick = is.call(variable)), collapse = " ")
}

design_matrix <- function(design, frame) {
  x <- full_design_matrix(design, frame)[, design$kept, drop = FALSE]
  dimnames(x) <- list(NULL, design$columns)
  x
}

# Completes the design with the columns that vary and the model term of each.
choose_columns <- function(design, rows, run) {
  width <- design_width(design, rows$frame)
  check_memory(
    width * nrow(rows$frame),
    cli::format_inline("A design matrix of {nrow(rows$frame)} rows and {width} columns"),
    "Use fewer rows, terms or factor levels"
  )
  x <- full_design_matrix(design, rows$frame)
  labels <- gsub("`", "", colnames(x), fixed = TRUE)
  counted <- rows$weights > 0
  columns <- lapply(seq_len(ncol(x)), function(j) unname(x[counted, j]))
  varies <- vapply(columns, function(column) any(column != column[1]), NA)
  repeated <- varies & duplicated(columns)

  design$term_labels <- gsub("`", "", attr(design$terms, "term.labels"), fixed = TRUE)
  terms <- attr(x, "assign")
  design$kept <- which(varies)
  design$columns <- labels[varies]
  design$column_terms <- design$term_labels[terms[varies]]
  design$indicator <- !involves_numbers(design, rows$frame)[terms[varies]]
  design$constant <- unique(ifelse(
    terms %in% terms[varies], labels, design$term_labels[terms]
  )[!varies])

  if (length(design$constant) > 0) {
    tell(run, "{.var {design$constant}} {?is/are} constant, so carr{?ies/y} no information.")
  }
  if (any(repeated)) {
    tell(run, "{.var {labels[repeated]}} duplicate{?s/} an earlier column, so add{?s/} no information.")
  }
  design
}

# For each term, the names of its variables in the frame.
term_variables <- function(design) {
  variables <- vapply(as.list(attr(design$terms, "variables"))[-1], deparse_name, "")
  factors <- attr(design$terms, "factors")
  lapply(seq_along(attr(design$terms, "term.labels")), function(j) variables[factors[, j] > 0])
}

involves_numbers <- function(design, frame) {
  vapply(term_variables(design), function(names) !all(vapply(frame[names], is.factor, NA)), NA)
}

# An upper bound, found without building a single contrast matrix.
design_width <- function(design, frame) {
  widths <- vapply(frame, function(value) max(nlevels(value), NCOL(value)), 1)
  sum(vapply(term_variables(design), function(names) prod(widths[names]), 1))
}
