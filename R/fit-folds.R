# Splits the training rows into folds, for cross-validation of the decay or of the model.

# Each fold keeps an index of its rows, and takes a fit.
most_folds <- 1e5

# Each row's fold as `ids`, and in `held_out` each fold's `index` of rows and how many `copies` of each it
# holds. Drawn folds share out a row's copies as if they had been written out; `ids` is then the first's.
split_rows <- function(fit, folds, seed) {
  # More folds than observations would leave some empty.
  if (length(folds) == 1) folds <- check_limit(min(folds, sum(row_copies(fit$rows))), most_folds, "folds")
  ids <- assign_folds(fit, folds, seed)
  firsts <- unname(split(seq_along(ids), ids, drop = TRUE))
  left <- row_copies(fit$rows)
  if (length(folds) > 1 || all(left == 1)) {
    return(list(ids = ids, held_out = lapply(firsts, function(index) list(index = index, copies = left[index]))))
  }
  left <- left - 1
  withr::local_seed(seed, .rng_kind = "Mersenne-Twister")
  held_out <- list()
  for (fold in seq_len(folds)) {
    copies <- stats::rbinom(length(left), left, 1 / (folds - fold + 1))
    left <- left - copies
    copies <- copies + (ids == fold)
    if (any(copies > 0)) held_out <- c(held_out, list(list(index = which(copies > 0), copies = copies[copies > 0])))
  }
  list(ids = ids, held_out = held_out)
}

# Each row's weight within the fold.
held_out_weights <- function(rows, fold) {
  each <- rows$weights / row_copies(rows)
  replace(numeric(length(each)), fold$index, each[fold$index] * fold$copies)
}

# The rows that have any of these weights.
reweighted_rows <- function(rows, weights) {
  rows$weights <- weights
  slice_rows(rows, weights > 0)
}

# A fold for each training row. `folds` is their number, or ids for the rows before or after
# `subset` and `na.action`.
assign_folds <- function(fit, folds, seed) {
  size <- nrow(fit$rows$frame)
  if (length(folds) == 1) {
    strata <- family_definition(fit$family)$strata(fit$rows$observed)
    order <- withr::with_seed(
      seed, order(fit$rows$weights > 0, rep_len(strata, size), stats::runif(size)),
      .rng_kind = "Mersenne-Twister"
    )
    folds <- replace(integer(size), order, rep_len(seq_len(folds), size))
  }
  folds <- training_ids(fit, folds, "folds")
  check_rows(is.na(folds), "folds", "must not be missing", row.names(fit$rows$frame))
  if (length(unique(folds[case_weights(fit$rows) > 0])) < 2) {
    refuse("Cross-validation needs rows in at least two {.arg folds}.")
  }
  folds
}

training_ids <- function(fit, ids, name) {
  if (length(ids) == nrow(fit$rows$frame)) {
    return(ids)
  }
  if (length(ids) != fit$design$source_rows) {
    refuse("{.arg {name}} has {length(ids)} ids, but there are {fit$design$source_rows} rows.")
  }
  ids[fit$rows$index]
}

# For each training row. `group` names a grouping or a variable, or has the labels.
group_numbers <- function(fit, group) {
  if (length(group) == 1) {
    known <- c(latent_columns(fit$rows), Filter(function(value) is.null(dim(value)), fit$rows$data))
    if (!group %in% names(known)) {
      refuse("{.arg group} must be one of {.val {unique(names(known))}}, or a label for each row.")
    }
    group <- known[[as.character(group)]]
  }
  group <- training_ids(fit, group, "group")
  check_rows(is.na(group), "group", "must not be missing", row.names(fit$rows$frame))
  match(group, unique(group))
}

# A fold for each training row, with each group in one fold. Groups are dealt out by size, to keep the folds even.
grouped_folds <- function(fit, group, count, seed) {
  number <- group_numbers(fit, group)
  sizes <- tabulate(number)
  dealt <- withr::with_seed(seed, order(sizes, stats::runif(length(sizes))), .rng_kind = "Mersenne-Twister")
  replace(sizes, dealt, rep_len(seq_len(count), length(sizes)))[number]
}
