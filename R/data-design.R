# From a model frame to the network's inputs.

# The frame's predictors, without its response, offsets and extras.
predictor_columns <- function(frame, terms) {
  plain_predictors(frame[predictor_places(terms)])
}

predictor_places <- function(terms) {
  setdiff(seq_along(term_variables(terms)), c(attr(terms, "response"), attr(terms, "offset")))
}

# The design's codes, with each variable's place among the predictors.
predictor_codes <- function(design) {
  codes <- design$codes
  codes[, "variable"] <- match(codes[, "variable"], predictor_places(design$terms))
  codes
}

# model.matrix() takes time that grows with the square of the terms, so it gets a few at a time.
terms_per_call <- 100

# All columns but the intercept, with each one's term number as the attribute "assign".
full_design_matrix <- function(design, frame) {
  codes <- predictor_codes(design)
  batches <- unname(split(seq_len(nrow(codes)), (codes[, "term"] - 1) %/% terms_per_call))
  parts <- lapply(batches, function(batch) term_columns(codes[batch, , drop = FALSE], frame))
  x <- do.call(cbind, c(list(matrix(0, nrow(frame), 0)), lapply(parts, `[[`, "x")))
  terms <- as.integer(field_of(parts, "assign"))
  # An ordered factor's monotone columns say whether a level has been reached, so that each weight is a step.
  for (j in rev(which(design$marks[terms] %in% names(directions) & duplicated(terms, fromLast = TRUE)))) {
    x[, j] <- x[, j] + x[, j + 1]
  }
  structure(x, assign = terms)
}

# The variables go by plain symbols, since their own names need not survive deparsing.
term_columns <- function(codes, frame) {
  variables <- sort(unique(codes[, "variable"]))
  terms <- unique(codes[, "term"])
  table <- matrix(0L, length(variables), length(terms), dimnames = list(valid_text(names(frame)[variables]), terms))
  table[cbind(match(codes[, "variable"], variables), match(codes[, "term"], terms))] <- codes[, "code"]
  frame <- stats::setNames(frame[variables], paste0("v", variables))
  attr(frame, "terms") <- structure(
    quote(~.), variables = as.call(lapply(c("list", names(frame)), as.name)), factors = table,
    term.labels = colnames(table), intercept = 1L, response = 0L, class = c("terms", "formula")
  )
  x <- stats::model.matrix(attr(frame, "terms"), frame)
  # Row names would be written out as text.
  rownames(x) <- NULL
  list(x = x[, -1, drop = FALSE], assign = terms[attr(x, "assign")[-1]])
}

# The kept columns, standardised if a `scaling` is given, and then contrasted by any `blocks`. A few rows are built at a
# time, so that the copies on the way stay small. A negative entry of `kept` flags the rows in which that column is
# missing, or has the value that is `flagged`.
design_matrix <- function(design, frame, scaling = NULL, blocks = NULL) {
  x <- matrix(0, nrow(frame), length(design$kept), dimnames = list(NULL, design$columns))
  # Taking rows would check their names each time.
  row.names(frame) <- NULL
  block_rows <- max(256, 2^19 %/% max(1, abs(design$kept)))
  for (first in seq(1, by = block_rows, length.out = ceiling(nrow(frame) / block_rows))) {
    collect_garbage(length(x), full = first == 1)
    rows <- first:min(nrow(frame), first + block_rows - 1)
    block <- full_design_matrix(design, if (length(rows) < nrow(frame)) frame[rows, , drop = FALSE] else frame)
    block <- block[, abs(design$kept), drop = FALSE]
    for (j in which(design$kept < 0)) {
      block[, j] <- if (flags_value(design)[j]) block[, j] %in% design$flagged[j] else is.na(block[, j])
    }
    x[rows, ] <- if (is.null(scaling)) block else contrasted(standardise(block, scaling), blocks)
  }
  x
}

flags_value <- function(design) {
  !is.na(design$flagged %||% rep(NA, length(design$kept)))
}

# R holds the rows and their design, with copies that it has yet to free, and each thread packs its own.
check_design_memory <- function(rows, width, cores) {
  check_memory(
    (4 + 2.5 * cores) * rows * width,
    cli::format_inline("A design matrix of {rows} rows and {width} columns, with its working copies,"),
    "Use fewer rows, terms, factor levels or `cores`"
  )
}

# Completes the design with the columns that vary and the model term of each.
choose_columns <- function(design, rows, run) {
  check_design_memory(nrow(rows$frame), design_width(design, rows$frame), run$cores)
  first <- full_design_matrix(design, rows$frame[1, , drop = FALSE])
  labels <- gsub("`", "", valid_text(as.character(colnames(first))), fixed = TRUE)
  terms <- attr(first, "assign")
  design[c("kept", "columns")] <- list(seq_along(terms), labels)
  design$flagged <- NULL
  x <- design_matrix(design, rows$frame)
  counted <- rows$weights > 0
  varies <- vapply(seq_along(terms), function(j) !is_constant(stats::na.omit(x[counted, j])), NA)
  hashes <- vapply(seq_along(terms), function(j) rlang::hash(unname(x[counted, j]) + 0), "")
  # A monotone factor's step to a level with no rows repeats the next step, or is constant.
  indicator <- by_term(design, vapply(rows$frame, is.factor, NA), all)[terms]
  is_step <- indicator & terms %in% intersect(which(design$marks %in% names(directions)), terms[varies])
  repeated <- varies & !is_step & duplicated(paste(design$marks[terms], hashes))

  design$term_labels <- gsub("`", "", valid_text(attr(design$terms, "term.labels")), fixed = TRUE)
  design$kept <- which(varies)
  design$columns <- labels[varies]
  design$column_terms <- design$term_labels[terms[varies]]
  design$indicator <- indicator[varies]
  design$constant <- unique(ifelse(
    terms %in% terms[varies], labels, design$term_labels[terms]
  )[!varies & !is_step & !is.na(colSums(x))])
  if (anyNA(x)) design <- with_missing_indicators(design, is.na(x[counted, , drop = FALSE]), labels, terms)
  design <- some_columns(design, order(!is_input(design), !is_common(design)))
  design$columns <- with_markers(design$columns, column_marks(design))

  if (length(design$constant) > 0) {
    tell(run, "{.var {design$constant}} {?is/are} constant, so carr{?ies/y} no information.")
  }
  if (any(repeated)) {
    tell(run, "{.var {labels[repeated]}} duplicate{?s/} an earlier column, so add{?s/} no information.")
  }
  design
}

some_columns <- function(design, index) {
  by_column <- intersect(c("kept", "columns", "column_terms", "indicator", "flagged"), names(design))
  replace(design, by_column, lapply(design[by_column], `[`, index))
}

# Being missing may itself predict the response, so each pattern of `absent` values gets a column. Main effects come
# first, so an interaction adds none unless several of its variables have missing values.
with_missing_indicators <- function(design, absent, labels, terms) {
  patterns <- vapply(seq_along(terms), function(j) rlang::hash(unname(absent[, j])), "")
  flagged <- which(!duplicated(patterns) & !colSums(absent) %in% c(0, nrow(absent)))
  flagged <- flagged[terms[flagged] %in% common_terms(design)]
  whole_term <- vapply(flagged, function(j) all(patterns[terms == terms[j]] == patterns[j]), NA)
  flag_terms <- design$term_labels[terms[flagged]]
  plain_terms <- without_markers(flag_terms, design$marks[terms[flagged]])
  design$kept <- c(design$kept, -flagged)
  design$columns <- c(design$columns, sprintf("is.na(%s)", ifelse(whole_term, plain_terms, labels[flagged])))
  design$column_terms <- c(design$column_terms, flag_terms)
  design$indicator <- c(design$indicator, rep(TRUE, length(flagged)))
  design
}

# The inputs that share a scale in the prior. A term's flags have their own, so that they can be switched off.
scale_terms <- function(design) {
  forms <- ifelse(design$kept > 0, "%s", ifelse(flags_value(design), "single values of %s", "is.na(%s)"))
  sprintf(as.character(forms), design$column_terms)[is_input(design)]
}

# `values` has one for each predictor, and `combine` makes one of those of a term's predictors.
by_term <- function(design, values, combine) {
  codes <- predictor_codes(design)
  as.vector(tapply(values[codes[, "variable"]], codes[, "term"], combine))
}

# An upper bound, found without building a single contrast matrix.
design_width <- function(design, frame) {
  sum(by_term(design, vapply(frame, function(value) max(nlevels(value), NCOL(value)), 1), prod))
}
