# The contrast through which the network sees a factor under prior_sparse(), so that its levels are all alike.
#
# With independent weights on the design's indicators, any other level would differ less from the first than from the
# rest. So a factor's L - 1 columns are multiplied by A = (I + b 11') / sqrt(2), with b = 1 / (1 + sqrt(L)), which puts
# the levels at the corners of a regular simplex.

# For each of the design's columns, the number of its factor if it has this contrast, or else NA.
contrast_blocks <- function(fit) {
  design <- fit$design
  if (!identical(fit$prior$name, "sparse")) {
    return(NULL)
  }
  terms <- match(design$column_terms, design$term_labels)
  main <- tabulate(design$codes[, "term"])[terms] == 1
  terms[!(design$indicator & design$kept > 0 & main & column_marks(design) == "")] <- NA
  replace(terms, tabulate(terms, length(design$term_labels))[terms] < 2, NA)
}

# Multiplies by A the rows of `values` that share one of the `blocks`.
mix_levels <- function(values, blocks) {
  mixed <- which(!is.na(blocks))
  if (length(mixed) > 0) {
    block <- match(blocks[mixed], unique(blocks[mixed]))
    shared <- rowsum(values[mixed, , drop = FALSE], block) / (1 + sqrt(1 + tabulate(block)))
    values[mixed, ] <- (values[mixed, , drop = FALSE] + shared[block, , drop = FALSE]) / sqrt(2)
  }
  values
}

# The same for columns.
contrasted <- function(x, blocks) {
  mixed <- which(!is.na(blocks))
  if (length(mixed) > 0) x[, mixed] <- t(mix_levels(t(x[, mixed, drop = FALSE]), blocks[mixed]))
  x
}

# For each weight, a number that it shares with the others of its factor and unit, or NA. By these, mix_levels() gives
# the weights of the design's own columns.
weight_contrasts <- function(fit) {
  blocks <- contrast_blocks(fit)
  if (!all(is.na(blocks))) {
    weights <- weight_table(fit$network)
    unit <- cumsum(weights$from == 0)
    unit + max(unit) * as.numeric(blocks[ifelse(weights$kind %in% c("input", "skip"), weights$from, NA)])
  }
}
