# Tells a response that is far out for a reason, such as a dearer plan, from one that is far out by mistake. Mistakes
# fall on rows at random, whatever their predictors are.

# How often a mistake may pass for a value that the predictors explain.
explained_chance <- 0.01

# For each of the `rows`, whether its `y` is an outlier that the predictors do not explain.
unexplained_outliers <- function(design, rows, y, counts, share) {
  far <- is_outlier(y, counts, share)
  if (!any(far)) {
    return(far)
  }
  codes <- value_codes(rows)
  explained <- has_own_value(codes, far, counts) | is_concentrated(codes, far, counts) |
    follows_trend(design, rows, y, far)
  # A mistake may lie among the explained values too, and further out than they do.
  if (any(explained)) {
    own <- y[explained]
    further <- abs(own - stats::median(y)) > abs(stats::median(own) - stats::median(y))
    far[explained] <- further &
      unexplained_outliers(design, slice_rows(rows, explained), own, counts[explained], rare_share)
  }
  far
}

# For each column of the predictors and the latent terms, the rows' places among its sorted values. Missing values are
# last.
value_codes <- function(rows) {
  columns <- lapply(c(unname(rows$frame), unname(latent_columns(rows))), function(value) {
    if (is.matrix(value)) lapply(seq_len(ncol(value)), function(j) unclass(value)[, j]) else list(unclass(value))
  })
  lapply(Filter(length, do.call(c, columns)), function(value) match(value, sort(unique(value), na.last = TRUE)))
}

# The sum of the `counts` at each value of a `code`.
counts_by_code <- function(code, counts) {
  c(rowsum(c(counts, numeric(max(code))), c(code, seq_len(max(code)))))
}

# The `far` rows with a value that no other row has, of a variable in which other rows are seldom so alone.
has_own_value <- function(codes, far, counts) {
  others <- lapply(codes, counts_by_code, counts * !far)
  alone <- vapply(others, function(count) sum(count == 1), 1) / sum(counts[!far])
  telling <- order(alone)[cumsum(sort(alone)) <= explained_chance]
  Reduce(`|`, Map(function(code, count) count[code] == 0, codes[telling], others[telling]), FALSE) & far
}

# The `far` rows in any range of a variable that holds more of them than chance would put there.
is_concentrated <- function(codes, far, counts) {
  explained <- logical(length(far))
  while (length(codes) > 0 && any(far & !explained)) {
    ranges <- vapply(codes, densest_range, numeric(3), far, counts * !explained)
    best <- which.min(ranges["log_chance", ])
    if (ranges["log_chance", best] > log(explained_chance / length(codes))) break
    explained <- explained | far & codes[[best]] >= ranges["from", best] & codes[[best]] <= ranges["to", best]
  }
  explained
}

# Its ends, and the chance of as many `far` rows in so short a range at any of the variable's values.
densest_range <- function(code, far, counts) {
  ends <- unique(stats::quantile(code[far & counts > 0], 0:20 / 20, type = 1, names = FALSE))
  ranges <- expand.grid(from = ends, to = ends)
  ranges <- ranges[ranges$from <= ranges$to, ]
  inside <- function(counts) {
    reached <- c(0, cumsum(counts_by_code(code, counts)))
    reached[ranges$to + 1] - reached[ranges$from]
  }
  log_chance <- log(max(code)) + stats::phyper(
    inside(counts * far) - 1, sum(counts[far]), sum(counts[!far]), inside(counts), lower.tail = FALSE, log.p = TRUE
  )
  unlist(cbind(ranges, log_chance)[which.min(log_chance), ])
}

# The `far` rows of which least squares on the others predicts most of the distance, as for one very large firm.
follows_trend <- function(design, rows, y, far) {
  others <- scrambled_sample(which(!far), 2000)
  x <- design_matrix(design, rows$frame[others, , drop = FALSE])
  scaling <- weighted_moments(x, rep(1, nrow(x)))
  filled <- function(x) replace(x, is.na(x), 0)
  center <- mean(y[others])
  slopes <- filled(qr.coef(qr(filled(standardise(x, scaling))), y[others] - center))
  predicted <- filled(design_matrix(design, rows$frame[far, , drop = FALSE], scaling)) %*% slopes
  replace(far, far, abs(y[far] - center - predicted) < abs(y[far] - center) / 2)
}
