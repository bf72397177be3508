# What the training rows' inputs say about a row's missing ones. The response plays no part here.
#
# A fit that takes rows with gaps has `gaps`:
#   products  the columns that follow from others, by the `scaling`
#   factors   those with too many levels for a block, each with its `columns` and its levels' `shares`
#   columns   all other inputs but the flags of gaps
#   blocks    the donors' model of those
#   grouped   their model given a row's groups, if those tell anything
# While no training row has a gap, it is empty, and is learned when a new row needs it.

with_input_model <- function(fit, cores) {
  if (identical(fit$gaps, list())) fit$gaps <- learn_gaps(fit, fit$rows, fit$scaling, cores)
  fit
}

learn_gaps <- function(model, rows, scaling, cores) {
  design <- model$design
  rows <- slice_rows(rows[c("frame", "weights", if (has_groups(model)) "groups")], which(rows$weights > 0))
  products <- product_columns(design, rows$frame)
  gaps <- list(products = products, scaling = scaling$x, factors = wide_factors(design, rows))
  gaps$columns <- setdiff(which(design$kept > 0), c(as.integer(names(products)), field_of(gaps$factors, "columns")))
  model$gaps <- gaps
  numbers <- grouping_numbers(model, rows)
  if (is.null(numbers) && nrow(rows$frame) > max_donors) {
    rows <- slice_rows(rows, representative_rows(list(rows = rows), max_donors))
    rows$weights[] <- 1
  }
  x <- design_matrix(design, rows$frame, scaling$x)[, gaps$columns, drop = FALSE]
  sources <- column_sources(design)[gaps$columns]
  gaps$blocks <- learn_donors(x, rows$weights, sources, cores)
  if (!is.null(numbers)) gaps$grouped <- learn_grouped_inputs(model, x, numbers, rows, sources, cores)
  gaps
}

# A list by the factors' names in the frame. A factor's `levels` are those that its `columns` indicate.
wide_factors <- function(design, rows) {
  codes <- predictor_codes(design)
  terms <- match(design$column_terms, design$term_labels)
  counts <- tabulate(terms[design$indicator & design$kept > 0], length(design$term_labels))
  wide <- which(counts > most_block_columns & tabulate(codes[, "term"], length(counts)) == 1)
  names(wide) <- names(rows$frame)[codes[match(wide, codes[, "term"]), "variable"]]
  Map(wide, names(wide), f = function(term, name) {
    value <- rows$frame[[name]]
    columns <- which(terms == term & design$kept > 0)
    examples <- match(seq_len(nlevels(value)), as.integer(value))
    x <- design_matrix(design, rows$frame[stats::na.omit(examples), , drop = FALSE])[, columns, drop = FALSE]
    weights <- tapply(rows$weights, value, sum, default = 0)
    list(
      columns = columns, levels = which(!is.na(examples))[max.col(t(x), "first")], shares = c(weights) / sum(weights)
    )
  })
}

# The missing `cells` of the `rows`' standardised inputs `x`, as a row and a column each, and their `values`, with a
# column for each completion. Rows of one group may have `shared` completions too, which add to those.
input_completions <- function(fit, rows, x, cores) {
  fit <- with_input_model(fit, cores)
  gaps <- fit$gaps
  known <- x[, gaps$columns, drop = FALSE]
  cells <- unname(which(is.na(t(known)), arr.ind = TRUE))[, 2:1, drop = FALSE]
  check_memory(3 * completion_count * sum(is.na(x)), "The missing values' completions", "Use fewer rows or columns")
  numbers <- if (!is.null(gaps$grouped)) grouping_numbers(fit, rows)
  values <- complete_within_groups(gaps$grouped, known, numbers, cells, cores)
  left <- is.na(values[, 1])
  values[left, ] <- complete_cells(gaps$blocks, known, cells[left, , drop = FALSE], cores)
  shared <- shared_completions(gaps$grouped, numbers, cells, !left)

  levels <- level_completions(gaps, x)
  cells <- rbind(cbind(cells[, 1], gaps$columns[cells[, 2]]), levels$cells)
  whole <- function(values, more) with_products(list(cells = cells, values = rbind(values, more)), gaps, x)
  found <- whole(values, levels$values)
  # A product is taken as linear in what a group shares, which is exact unless two of its variables are missing.
  means <- function(values) matrix(rowMeans(values), nrow(values), completion_count)
  found$shared <- lapply(shared, function(part) {
    at <- function(shift) whole(means(values) + shift, means(levels$values))$values
    replace(part, "values", list(at(part$values) - at(0)))
  })
  found
}

# A wide factor's completions are levels, in proportion to their shares.
level_completions <- function(gaps, x) {
  parts <- lapply(gaps$factors, function(factor) {
    rows <- which(is.na(x[, factor$columns[1]]))
    phases <- (row_turns(x[rows, , drop = FALSE]) + 0.5) / completion_count
    drawn <- findInterval(outer(-phases, seq_len(completion_count), `+`) / completion_count, cumsum(factor$shares)) + 1
    columns <- rep(factor$columns, length(rows))
    values <- matrix(drawn, length(rows), completion_count)[rep(seq_along(rows), each = length(factor$columns)), ]
    list(
      cells = cbind(rep(rows, each = length(factor$columns)), columns, deparse.level = 0),
      values = ((values == factor$levels) - gaps$scaling$center[columns]) / gaps$scaling$scale[columns]
    )
  })
  do.call(Map, c(list(rbind, list(cells = matrix(0L, 0, 2), values = matrix(0, 0, completion_count))), unname(parts)))
}

# `x` with each gap at the mean of its completions.
expected_inputs <- function(fit, rows, x, cores) {
  incomplete <- which(lacks_value(x))
  if (length(incomplete) > 0) fit <- with_input_model(fit, cores)
  rows <- rows[intersect(c("frame", "groups"), names(rows))]
  for (index in split(incomplete, seq_along(incomplete) %/% max(1, 2^16 %/% ncol(x)))) {
    found <- input_completions(fit, slice_rows(rows, index), x[index, , drop = FALSE], cores)
    x[cbind(index[found$cells[, 1]], found$cells[, 2])] <- rowMeans(found$values)
  }
  x
}
