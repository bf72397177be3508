# What the training rows' inputs say about a row's missing ones. The response plays no part here.
#
# A fit that takes rows with missing values has an `imputer`:
#   products  the columns that follow from others, by the `scaling`
#   factors   those with too many levels for a block, each with its `columns` and its levels' `shares`
#   columns   all other inputs but the flags of missing values
#   blocks    the donors' model of those
#   grouped   their model given a row's groups, if those tell anything

learn_imputer <- function(model, cores) {
  design <- model$design
  scaling <- model$scaling
  rows <- model$rows
  rows <- slice_rows(rows[intersect(c("frame", "weights", latent_parts), names(rows))], which(rows$weights > 0))
  products <- with_copies(product_columns(design, rows$frame), design)
  imputer <- list(products = products, scaling = scaling$x, factors = wide_factors(design, rows))
  imputer$columns <- setdiff(
    which(design$kept > 0), c(as.integer(names(products)), field_of(imputer$factors, "columns"))
  )
  model$imputer <- imputer
  numbers <- grouping_numbers(model, rows)
  if (is.null(numbers) && nrow(rows$frame) > max_donors) {
    rows <- slice_rows(rows, representative_rows(list(rows = rows), max_donors))
    rows$weights[] <- 1
  }
  x <- design_matrix(design, rows$frame, scaling$x)[, imputer$columns, drop = FALSE]
  sources <- column_sources(design)[imputer$columns]
  imputer$blocks <- learn_donors(x, rows$weights, sources, cores)
  if (!is.null(numbers)) imputer$grouped <- learn_grouped_inputs(model, x, numbers, rows, sources, cores)
  imputer
}

# A list by the factors' names in the frame. A factor's `levels` are those that its `columns` indicate.
wide_factors <- function(design, rows) {
  codes <- predictor_codes(design)
  terms <- match(design$column_terms, design$term_labels)
  one_hot <- design$indicator & design$kept > 0 & column_directions(design) == 0
  counts <- tabulate(terms[one_hot & original_columns(design) == seq_along(terms)], length(design$term_labels))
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
# column for each imputation. Rows of one group may have `shared` imputations too, which add to those.
input_imputations <- function(fit, rows, x, cores) {
  fit <- with_imputer(fit, cores)
  imputer <- fit$imputer
  known <- x[, imputer$columns, drop = FALSE]
  cells <- unname(which(is.na(t(known)), arr.ind = TRUE))[, 2:1, drop = FALSE]
  check_memory(3 * imputation_count * sum(is.na(x)), "The missing values' imputations", "Use fewer rows or columns")
  numbers <- if (!is.null(imputer$grouped)) grouping_numbers(fit, rows)
  values <- impute_within_groups(imputer$grouped, known, numbers, cells, cores)
  left <- is.na(values[, 1])
  values[left, ] <- impute_cells(imputer$blocks, known, cells[left, , drop = FALSE], cores)
  shared <- shared_imputations(imputer$grouped, numbers, cells, !left)

  levels <- level_imputations(imputer, x)
  cells <- rbind(cbind(cells[, 1], imputer$columns[cells[, 2]]), levels$cells)
  whole <- function(values, more) with_products(list(cells = cells, values = rbind(values, more)), imputer, x)
  found <- whole(values, levels$values)
  # A product is taken as linear in what a group shares, which is exact unless two of its variables are missing.
  means <- function(values) matrix(rowMeans(values), nrow(values), imputation_count)
  found$shared <- lapply(shared, function(part) {
    at <- function(shift) whole(means(values) + shift, means(levels$values))$values
    replace(part, "values", list(at(part$values) - at(0)))
  })
  found
}

# The same for predictions. Imputations that followed a monotone input could turn its effect round, so they are blind to
# it.
predictive_imputations <- function(fit, rows, x, cores) {
  blind <- without_monotone(fit, x)
  found <- input_imputations(fit, rows, blind, cores)
  wanted <- is.na(x[found$cells])
  if (all(wanted)) {
    return(found)
  }
  some <- function(part) replace(part, "values", list(part$values[wanted, , drop = FALSE]))
  list(cells = found$cells[wanted, , drop = FALSE], values = some(found)$values, shared = lapply(found$shared, some))
}

without_monotone <- function(fit, x) {
  monotone <- which(column_directions(fit$design) != 0)
  if (length(monotone) > 0) x[lacks_value(x), monotone] <- NA
  x
}

# A wide factor's imputations are levels, in proportion to their shares.
level_imputations <- function(imputer, x) {
  parts <- lapply(imputer$factors, function(factor) {
    rows <- which(is.na(x[, factor$columns[1]]))
    phases <- (row_turns(x[rows, , drop = FALSE]) + 0.5) / imputation_count
    drawn <- findInterval(outer(-phases, seq_len(imputation_count), `+`) / imputation_count, cumsum(factor$shares)) + 1
    columns <- rep(factor$columns, length(rows))
    values <- matrix(drawn, length(rows), imputation_count)[rep(seq_along(rows), each = length(factor$columns)), ]
    list(
      cells = cbind(rep(rows, each = length(factor$columns)), columns, deparse.level = 0),
      values = ((values == factor$levels) - imputer$scaling$center[columns]) / imputer$scaling$scale[columns]
    )
  })
  do.call(Map, c(list(rbind, list(cells = matrix(0L, 0, 2), values = matrix(0, 0, imputation_count))), unname(parts)))
}

# The imputer with only its normal distributions; see with_normal_donors(). What it knows of a group's own inputs may be
# one person's.
imputer_without_donors <- function(fit, cores) {
  imputer <- with_imputer(fit, cores)$imputer
  if (!is.null(imputer)) {
    imputer$blocks <- lapply(imputer$blocks, `[`, c("columns", "moments", "center", "precision"))
    imputer$grouped <- NULL
  }
  imputer
}
