# What the training rows' inputs say about a row's missing ones; see src/model/missing_inputs.h. The
# response plays no part here.

# Equally likely completions of each row. A prime, so that evenly spaced draws meet them all.
completion_count <- 61L

# Time grows with the cube of the first, and with the second for each row that is completed.
max_gap_columns <- 1000
max_donors <- 2000

# The donor of rank r is drawn in proportion to (r + doubt)^-closeness. Zero leaves only the linear regression.
closeness_choices <- c(0, 0.5, 1, 1.5, 2, 3)
closeness_trials <- 600

# NULL unless the fit takes rows with gaps. Its `columns` are the inputs other than the flags of gaps and the
# `products`, which follow from them by the `scaling`. It standardises them by its own `moments`.
# The rest is as the core takes it.
learn_gaps <- function(model, rows, scaling, cores) {
  design <- model$design
  columns <- which(design$kept > 0)
  if (!isTRUE(design$keeps_gaps) || length(columns) > max_gap_columns) {
    return(NULL)
  }
  products <- product_columns(design, rows$frame)
  columns <- setdiff(columns, as.integer(names(products)))
  if (length(columns) == 0) {
    return(list(columns = columns))
  }
  rows$observed <- NULL
  counted <- which(rows$weights > 0)
  many <- length(counted) > max_donors
  index <- if (many) representative_rows(list(rows = rows), max_donors) else counted
  x <- design_matrix(design, rows$frame[index, , drop = FALSE], scaling$x)[, columns, drop = FALSE]
  # Sorted, so that the order of the rows does not matter.
  sorted <- do.call(order, unname(as.data.frame(x)))
  weights <- if (many) rep(1, max_donors) else rows$weights[index][sorted]
  moments <- weighted_moments(x[sorted, , drop = FALSE], weights)
  x <- unname(t(standardise(x[sorted, , drop = FALSE], moments)))

  gaps <- c(
    list(columns = columns, moments = moments, lacks = is.na(x) + 0, weights = weights / mean(weights)),
    list(products = products, scaling = scaling$x),
    core_input_normal(x, weights)
  )
  gaps <- with_pulls(gaps, weights)
  gaps$closeness <- choose_closeness(gaps, x, column_sources(design)[columns], cores)
  # The donors' own gaps were drawn from the normal; now their neighbours can do better.
  own <- donor_completions(gaps, x, cores, seq_len(ncol(x)))
  turns <- ceiling(completion_count * golden_sequence(ncol(x)))[col(x)[is.na(x)]]
  gaps$values[is.na(x)] <- own[cbind(seq_along(turns), turns)]
  with_pulls(gaps, weights)
}

# A donor helped to fit the regression, so its residual is enlarged to what it would have been if left out.
with_pulls <- function(gaps, weights) {
  centred <- gaps$values - gaps$center
  pulls <- gaps$precision %*% centred
  leverages <- pmin(weights, 1) * colSums(centred * pulls) / (sum(weights) + nrow(pulls))
  gaps$pulls <- pulls / rep(1 - pmin(leverages, 0.8), each = nrow(pulls))
  gaps
}

# `x` is inputs x rows, on the model's own scale, and `skips` are the rows' own numbers as donors.
donor_completions <- function(gaps, x, cores, skips = numeric(ncol(x))) {
  count <- completion_count * ceiling(max_donors / completion_count)
  shares <- matrix((seq_len(count) - 0.5) / count, ncol = completion_count)
  donors <- sum(gaps$weights)
  power <- 1 - gaps$closeness
  ranks <- vector("list", nrow(x))
  for (lacking in setdiff(colSums(is.na(x)), 0)) {
    # In a grid of the donors, so many would match the row in all that it has.
    doubt <- donors^(lacking / nrow(x))
    last <- 1 + donors / doubt
    ranks[[lacking]] <- doubt * (if (power == 0) last^shares - 1 else (1 + shares * (last^power - 1))^(1 / power) - 1)
  }
  core_completions(gaps, x, ranks, completion_count, skips, cores)
}

# The choice that best recovers what is hidden from donors, by the CRPS. Variables with gaps are the ones to hide.
# `sources` are the variables that each input is made from.
choose_closeness <- function(gaps, x, sources, cores) {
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
    values <- donor_completions(replace(gaps, "closeness", closeness), holed, cores, donors)
    crps <- sample_crps(t(values[hidden[is.na(holed)], , drop = FALSE]), truth[hidden])
    sum(crps / colSums(hidden)[col(hidden)[hidden]])
  }, 1)
  closeness_choices[which.min(scores)]
}

# The missing `cells` of the standardised inputs `x`, as a row and a column each, and their `values`, with a
# column for each completion.
input_completions <- function(gaps, x, cores) {
  incomplete <- which(lacks_value(x))
  known <- t(standardise(x[incomplete, gaps$columns, drop = FALSE], gaps$moments))
  place <- unname(which(is.na(known), arr.ind = TRUE))
  check_memory(3 * completion_count * nrow(place), "The missing values' completions", "Use fewer rows or columns")
  values <- donor_completions(gaps, known, cores)
  found <- list(
    cells = cbind(incomplete[place[, 2]], gaps$columns[place[, 1]]),
    values = values * gaps$moments$scale[place[, 1]] + gaps$moments$center[place[, 1]]
  )
  with_products(found, gaps, x)
}

# `x` with each gap at the mean of its completions.
expected_inputs <- function(gaps, x, cores) {
  incomplete <- which(lacks_value(x))
  for (rows in split(incomplete, seq_along(incomplete) %/% max(1, 2^16 %/% ncol(x)))) {
    found <- input_completions(gaps, x[rows, , drop = FALSE], cores)
    x[cbind(rows[found$cells[, 1]], found$cells[, 2])] <- rowMeans(found$values)
  }
  x
}
