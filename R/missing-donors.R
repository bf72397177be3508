# Completes the missing values of a matrix by regression and donors; see src/model/missing/donors.h.

# Equally likely imputations of each row. A prime, so that evenly spaced draws meet them all.
imputation_count <- 61L

# Time grows with the cube of the columns in a block, and with the donors for each row that is completed.
most_block_columns <- 64
max_donors <- 2000

# The donor of rank r is drawn in proportion to (r + slack)^-closeness. Zero leaves only the linear regression.
closeness_choices <- c(0, 0.5, 1, 1.5, 2, 3)
closeness_trials <- 600

# A list of blocks, each a model of some `columns` of `x`. `sources` name the variables that each column is made from.
learn_donors <- function(x, weights, sources, cores) {
  donors <- donor_rows(x, weights)
  x <- x[donors$index, , drop = FALSE]
  weights <- donors$weights
  blocks <- list()
  for (columns in column_blocks(x, sources)) {
    block <- learn_block(x[, columns, drop = FALSE], weights, sources[columns], cores, blocks[1][[1]]$closeness)
    blocks <- c(blocks, list(c(list(columns = columns), block)))
  }
  blocks
}

# Their `index` and `weights`, the same for a weight as for copies. Where a column tells most rows apart, equal rows are
# one donor, or each would seem to predict its twin. Among coarse values, they are so many witnesses.
donor_rows <- function(x, weights) {
  if (nrow(x) > max_donors) {
    index <- representative_rows(list(rows = list(weights = weights)), max_donors)
    return(list(index = index, weights = rep(1, max_donors)))
  }
  ids <- vctrs::vec_group_id(x)
  values <- vapply(seq_len(ncol(x)), function(j) length(unique(x[, j])), 1)
  if (any(values > attr(ids, "n") / 2 & values > 10)) {
    return(list(index = which(!duplicated(ids)), weights = c(rowsum(weights, ids))))
  }
  copies <- row_copies(list(weights = weights))
  copies <- ceiling(copies * min(1, max_donors / sum(copies)))
  list(index = rep(seq_along(copies), copies), weights = rep(weights / copies, copies))
}

# Columns that correlate, or come from one variable, are kept together.
column_blocks <- function(x, sources) {
  if (ncol(x) <= most_block_columns) {
    return(Filter(length, list(seq_len(ncol(x)))))
  }
  x <- x[unique(ceiling(nrow(x) * golden_sequence(500))), , drop = FALSE]
  x <- standardise(x, weighted_moments(x, rep(1, nrow(x))))
  x[is.na(x)] <- 0
  ordered <- stats::hclust(stats::as.dist(-abs(crossprod(x))), "average")$order
  variables <- match(sources, sources)[ordered]
  ordered <- ordered[order(match(variables, variables))]
  unname(split(ordered, ceiling(seq_along(ordered) * ceiling(ncol(x) / most_block_columns) / ncol(x))))
}

# It standardises its columns by its own `moments`. The rest is as the core takes it.
learn_block <- function(x, weights, sources, cores, closeness = NULL) {
  # Sorted, so that the order of the rows does not matter.
  sorted <- do.call(order, unname(as.data.frame(x)))
  weights <- weights[sorted]
  moments <- weighted_moments(x[sorted, , drop = FALSE], weights)
  x <- unname(t(standardise(x[sorted, , drop = FALSE], moments)))

  imputer <- c(
    list(moments = moments, lacks = is.na(x) + 0, weights = weights / mean(weights)), core_input_normal(x, weights)
  )
  imputer <- with_pulls(imputer, weights)
  imputer$closeness <- closeness %||% choose_closeness(imputer, x, sources, cores)
  # The donors' own missing values were drawn from the normal; now their neighbours can do better.
  own <- donor_imputations(imputer, x, cores, seq_len(ncol(x)))
  turns <- ceiling(imputation_count * golden_sequence(ncol(x)))[col(x)[is.na(x)]]
  imputer$values[is.na(x)] <- own[cbind(seq_along(turns), turns)]
  with_pulls(imputer, weights)
}

# For each of the `cells` of `x`, a row and a column each, a row of imputations.
impute_cells <- function(blocks, x, cells, cores) {
  values <- matrix(NA_real_, nrow(cells), imputation_count)
  for (block in blocks) {
    wanted <- which(cells[, 2] %in% block$columns)
    if (length(wanted) == 0) next
    rows <- unique(cells[wanted, 1])
    known <- t(standardise(x[rows, block$columns, drop = FALSE], block$moments))
    column <- match(cells[wanted, 2], block$columns)
    place <- cumsum(is.na(known))[column + nrow(known) * (match(cells[wanted, 1], rows) - 1)]
    if (is.null(block$values)) block <- with_normal_donors(block)
    found <- donor_imputations(block, known, cores)[place, , drop = FALSE]
    values[wanted, ] <- found * block$moments$scale[column] + block$moments$center[column]
  }
  values
}

# For a block that has only its normal distribution: donors that are drawn from it, one for each imputation.
with_normal_donors <- function(block) {
  size <- length(block$center)
  normals <- with_fixed_stream(replicate(size, sample(stats::qnorm(stats::ppoints(imputation_count)))))
  centred <- backsolve(chol(block$precision), t(normals))
  c(block, list(
    values = block$center + centred, pulls = block$precision %*% centred, lacks = 0 * centred,
    weights = rep(1, imputation_count), closeness = 0
  ))
}

# A donor helped to fit the regression, so its residual is enlarged to what it would have been if left out.
with_pulls <- function(imputer, weights) {
  centred <- imputer$values - imputer$center
  pulls <- imputer$precision %*% centred
  leverages <- pmin(weights, 1) * colSums(centred * pulls) / (sum(weights) + nrow(pulls))
  imputer$pulls <- pulls / rep(1 - pmin(leverages, 0.8), each = nrow(pulls))
  imputer
}

# `x` is inputs x rows, on the model's own scale, and `skips` are the rows' own numbers as donors.
donor_imputations <- function(imputer, x, cores, skips = numeric(ncol(x))) {
  count <- imputation_count * ceiling(max_donors / imputation_count)
  shares <- matrix((seq_len(count) - 0.5) / count, ncol = imputation_count)
  donors <- sum(imputer$weights)
  power <- 1 - imputer$closeness
  ranks <- vector("list", nrow(x))
  for (lacking in setdiff(colSums(is.na(x)), 0)) {
    # In a grid of the donors, so many would match the row in all that it has.
    slack <- donors^(lacking / nrow(x))
    last <- 1 + donors / slack
    ranks[[lacking]] <- slack * (if (power == 0) last^shares - 1 else (1 + shares * (last^power - 1))^(1 / power) - 1)
  }
  core_imputations(imputer, x, ranks, imputation_count, skips, cores)
}

# The choice that best recovers what is hidden from donors, by the CRPS. Variables with missing values are the ones to
# hide. `sources` are the variables that each input is made from.
choose_closeness <- function(imputer, x, sources, cores) {
  tried <- unique(unlist(if (anyNA(x)) sources[rowSums(is.na(x)) > 0] else sources))
  donors <- ceiling(ncol(x) * golden_sequence(closeness_trials))
  truth <- x[, donors, drop = FALSE]
  hidden <- do.call(rbind, lapply(sources, `%in%`, x = rep_len(c(tried, NA[length(tried) == 0]), closeness_trials)))
  hidden <- hidden & !is.na(truth)
  if (!any(hidden)) {
    return(0)
  }
  holed <- replace(truth, hidden, NA)
  scores <- vapply(closeness_choices, function(closeness) {
    values <- donor_imputations(replace(imputer, "closeness", closeness), holed, cores, donors)
    crps <- sample_crps(t(values[hidden[is.na(holed)], , drop = FALSE]), truth[hidden])
    sum(crps / colSums(hidden)[col(hidden)[hidden]])
  }, 1)
  closeness_choices[which.min(scores)]
}
