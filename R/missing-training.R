# How each method trains on rows with missing inputs. Its `imputed_rows(fit, rows)` gives the rows that the core
# sees. These may have their inputs `filled`; otherwise a missing value gets its mean, and MCMC goes on from there.

# A row's copies each have missing values of their own. Past this many, they share them.
most_copies <- 20

# Each row, shared out between so many copies.
copied_rows <- function(rows, copies) {
  rows$weights <- rows$weights / copies
  slice_rows(rows, rep(seq_along(copies), copies))
}

separate_copies <- function(fit, rows) {
  copied_rows(rows, ifelse(has_missing(rows), pmin(pmax(round(rows$weights), 1), most_copies), 1))
}

# The sampler's `x`, and the imputations of what is `missing`. A factor's columns are missing together.
sampled_inputs <- function(fit, rows, x) {
  found <- input_imputations(fit, rows, x, 1L)
  cells <- found$cells
  contrast <- function(values) mix_levels(values, cells[, 1] + nrow(x) * as.numeric(contrast_blocks(fit)[cells[, 2]]))
  list(x = replace(x, cells, rowMeans(found$values)), missing = list(
    rows = cells[, 1], columns = cells[, 2], values = contrast(found$values),
    trials = as.numeric(rows$observed$trials %||% rep(1, nrow(x))), units = fit$imputer$grouped$units %||% 0,
    shared = lapply(found$shared, function(part) {
      levels <- match(sort(unique(part$units)), fit$imputer$grouped$groupings[[part$grouping]]$units)
      list(
        units = replace(part$units, is.na(part$units), 0), values = contrast(part$values),
        intercepts = intercept_places(fit, part$grouping, levels)
      )
    })
  ))
}
