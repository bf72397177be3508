# Values of a number that many rows share, and whose response is unlike that at the values around them. A code such as 0
# for "none" is one, and so is a step of a tariff. A smooth network cannot single them out, so each gets an indicator.

# Each costs a column. Among fewer distinct values, the units can tell each from the next.
most_standouts <- 16
fewest_values <- 20

# The design, with those indicators. They are inputs like any other, which the prior can switch off.
with_standout_values <- function(design, rows) {
  counted <- case_weights(rows) > 0
  plain <- which(column_marks(design) == "" & !design$indicator & design$columns %in% names(rows$frame))
  if (sum(counted) < many_rows || length(plain) == 0 || is_constant(rows$observed$targets[counted, 1])) {
    return(design)
  }
  scores <- c(scale(rank(rows$observed$targets[counted, 1])))
  found <- vctrs::vec_rbind(!!!lapply(plain, function(column) {
    data.frame(column, standouts(as.numeric(rows$frame[[design$columns[column]]])[counted], scores))
  }))
  found <- utils::head(found[order(-found$errors), ], min(most_standouts, sum(found$errors > 0)))
  added <- length(design$kept) + seq_len(nrow(found))
  design$flagged <- rep(NA_real_, length(design$kept))
  design <- some_columns(design, c(seq_along(design$kept), found$column))
  design$kept[added] <- -design$kept[added]
  design$columns[added] <- sprintf("%s == %.15g", design$columns[added], found$value)
  design$indicator[added] <- TRUE
  design$flagged[added] <- found$value
  some_columns(design, order(!is_input(design), !is_common(design)))
}

# Each `value` that lies off a smooth curve through the others' mean `scores`, by so many standard `errors`. The first
# row stands for none.
standouts <- function(values, scores) {
  found <- data.frame(value = NA_real_, errors = 0)
  distinct <- sort(unique(values))
  places <- match(values, distinct)
  counts <- tabulate(places)
  # A slim fit keeps these values, so none may be that of a few rows.
  common <- counts >= 50
  if (length(distinct) < fewest_values || sum(common) < 10) {
    return(found)
  }
  means <- c(rowsum(scores[!is.na(places)], places[!is.na(places)])) / counts
  while (nrow(found) <= most_standouts && sum(common) >= 10) {
    curve <- stats::smooth.spline(which(common), means[common], counts[common], df = min(max(sum(common) / 4, 6), 30))
    # Each is compared with the curve that the others would give.
    errors <- abs(curve$yin - curve$y) * sqrt(counts[common] / pmax(1 - curve$lev, 1e-3))
    if (!isTRUE(max(errors) > 6)) break
    best <- which(common)[which.max(errors)]
    found <- rbind(found, list(distinct[best], max(errors)))
    common[best] <- FALSE
  }
  found
}
