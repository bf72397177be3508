# An interaction's columns are products of its variables' own, so their imputations must be too.

# For each of the design's columns that is a product of others, and named by its number, those others.
product_columns <- function(design, frame) {
  codes <- design$codes
  variables <- split(codes[, "variable"], codes[, "term"])
  if (all(lengths(variables) == 1)) {
    return(list())
  }
  terms <- attr(full_design_matrix(design, frame[1, , drop = FALSE]), "assign")
  places <- split(match(seq_along(terms), design$kept), factor(terms, seq_along(variables)))
  products <- list()
  for (term in which(lengths(variables) > 1)) {
    margins <- places[match(as.list(variables[[term]]), variables)]
    # Otherwise a variable has no term of its own, or has all of its levels here.
    if (prod(lengths(margins)) != length(places[[term]])) next
    factors <- as.matrix(expand.grid(unname(margins)))
    for (i in which(!is.na(places[[term]] + rowSums(factors)))) {
      products[[as.character(places[[term]][i])]] <- unname(factors[i, ])
    }
  }
  products
}

# For each of the design's columns, the first that is the same but for its marker.
original_columns <- function(design) {
  plain <- without_markers(design$columns, column_marks(design))
  if (is.null(design$marks)) seq_along(plain) else match(plain, plain)
}

# The `products`, with the copies of columns among them.
with_copies <- function(products, design) {
  originals <- original_columns(design)
  for (column in which(originals != seq_along(originals))) {
    products[[as.character(column)]] <- products[[as.character(originals[column])]] %||% originals[column]
  }
  lapply(products, function(factors) originals[factors])
}

# The names of the variables that each of the design's columns is made from.
column_sources <- function(design) {
  named <- lapply(term_variables(design$terms), all.vars)
  by_term <- lapply(split(named[design$codes[, "variable"]], design$codes[, "term"]), unlist)
  unname(by_term[match(design$column_terms, design$term_labels)])
}

# For each term that has columns, and named by it, the columns of the data that it is made from.
term_sources <- function(design) {
  first <- !duplicated(design$column_terms)
  sources <- lapply(column_sources(design)[first], intersect, names(design$prototypes))
  stats::setNames(sources, design$column_terms[first])
}

# Adds the products' missing cells of `x` to the imputations that were `found` for the rest.
with_products <- function(found, imputer, x) {
  parts <- lapply(as.integer(names(imputer$products)), function(column) {
    rows <- which(is.na(x[, column]))
    values <- product_of(column, imputer$products, imputer$scaling, function(factor) {
      values <- matrix(x[rows, factor], length(rows), imputation_count)
      cells <- which(found$cells[, 2] == factor & found$cells[, 1] %in% rows)
      values[match(found$cells[cells, 1], rows), ] <- found$values[cells, ]
      values
    })
    cells <- cbind(rows, rep(column, length(rows)), deparse.level = 0)
    list(cells = cells, values = matrix(values, ncol = imputation_count))
  })
  do.call(Map, c(list(rbind, found), parts))
}

# The standardised values of a `column` that is one of the `products`, from `values_of(factor)`.
product_of <- function(column, products, scaling, values_of) {
  own <- function(column) lapply(scaling, `[`, column)
  factors <- lapply(products[[as.character(column)]], function(factor) unstandardise(values_of(factor), own(factor)))
  standardise(cbind(c(Reduce(`*`, factors))), own(column))
}

# The inverse of standardise(), for values of one column.
unstandardise <- function(values, scaling) {
  values <- values * scaling$scale + scaling$center
  if (isTRUE(scaling$width > 0)) scaling$origin + scaling$width * sinh(values) else values
}
