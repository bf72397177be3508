# Under prior_sparse(), a factor's levels are all alike, though its first level has no column.
#
# With independent weights, any other level would differ less from the first than from the rest. So the sampler
# sees a factor's L - 1 columns times A = (I + b 11') / sqrt(2), with b = 1 / (1 + sqrt(L)), which puts the levels
# at the corners of a regular simplex. Its weights times A are those of the design's own columns.

# For each of the design's columns, the number of its factor if it is mixed with others, or else NA.
level_blocks <- function(fit) {
  design <- fit$design
  if (!identical(fit$prior$name, "sparse")) {
    return(NULL)
  }
  terms <- match(design$column_terms, design$term_labels)
  terms[!(design$indicator & design$kept > 0 & tabulate(design$codes[, "term"])[terms] == 1)] <- NA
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

symmetric_columns <- function(x, blocks) {
  mixed <- which(!is.na(blocks))
  if (length(mixed) > 0) x[, mixed] <- t(mix_levels(t(x[, mixed]), blocks[mixed]))
  x
}

# Takes the result of core_inputs(). A factor's columns are missing together.
symmetric_inputs <- function(inputs, blocks) {
  inputs$x <- symmetric_columns(inputs$x, blocks)
  gaps <- inputs$gaps
  if (!is.null(gaps) && !is.null(blocks)) {
    mixed <- function(part) {
      replace(
        part, "values", list(mix_levels(part$values, gaps$rows + nrow(inputs$x) * as.numeric(blocks[gaps$columns])))
      )
    }
    inputs$gaps <- replace(mixed(gaps), "shared", list(lapply(gaps$shared, mixed)))
  }
  inputs
}

# A chain from the core, with its draws' weights for the design's own columns. Its state stays as the core left it.
with_design_weights <- function(chain, fit) {
  blocks <- level_blocks(fit)
  if (all(is.na(blocks))) {
    return(chain)
  }
  weights <- weight_table(fit$network)
  column <- ifelse(weights$kind %in% c("input", "skip"), weights$from, NA)
  unit <- cumsum(weights$from == 0)
  draws <- matrix(chain$weights, nrow(weights) + intercept_count(fit))
  chain$weights <- c(mix_levels(draws, unit + max(unit) * as.numeric(blocks[column])))
  chain
}
