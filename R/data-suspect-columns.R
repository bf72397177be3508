# Columns that are probably not the predictors that they seem: ids, copies of the response, and coded classes.

# Fewer rows can look like an id, or like the response, by chance.
least_suspect_rows <- 20

# Of the variables that a dot stood for, and so nobody chose. `y` is the response.
tell_of_suspect_columns <- function(rows, y, dotted, run) {
  columns <- Filter(function(value) NCOL(value) == 1, as.list(rows$frame)[intersect(dotted, names(rows$frame))])
  if (nrow(rows$frame) < least_suspect_rows || length(columns) == 0) {
    return()
  }
  ids <- names(columns)[mapply(is_id, columns, names(columns))]
  if (length(ids) > 0) {
    tell(run, c(
      "{.var {ids}} look{?s/} like {?a row number or an id/row numbers or ids}, but {?is a predictor/are predictors}.",
      i = "If so, leave {cli::qty(ids)}{?it/them} out, as in {.code . - {ids[1]}}."
    ))
  }
  # In a scrambled order, so that rows which tie in one column are not sorted by the other.
  some <- scrambled_sample(seq_len(nrow(rows$frame)), 1000)
  # A censored time is restated by a copy of the time.
  y <- if (is_surv(y)) first_times(y) else y
  copies <- if (NCOL(y) == 1) names(Filter(function(value) restates(value[some], y[some]), columns))
  if (length(copies) > 0) {
    tell(run, c(
      "{.var {copies}} {?is/are} almost a copy of the response, and will hide what the other predictors do.",
      i = "If {cli::qty(copies)}{?it was/they were} worked out from the response, leave {?it/them} out, as in
           {.code . - {copies[1]}}."
    ))
  }
}

# Whole numbers that hardly repeat, and that are in order, leave few gaps or are named as an id.
is_id <- function(value, name) {
  if (!is.numeric(value) || is.object(value) || anyNA(value) || any(value != round(value))) {
    return(FALSE)
  }
  distinct <- length(unique(value))
  named <- grepl("(^|[._ ])(id|Id)$|[a-z]Id$|ID$", valid_text(name))
  named && distinct > 0.9 * length(value) ||
    distinct == length(value) && (!is.unsorted(value) || diff(range(as.numeric(value))) < 2 * distinct)
}

# Whether two numbers have nearly the same ranks, or labels are nearly a recoding or a banding of the other column.
restates <- function(a, b) {
  known <- !is.na(a) & !is.na(b)
  pair <- list(xtfrm(a[known]), xtfrm(b[known]))
  counts <- lengths(lapply(pair, unique))
  if (sum(known) < least_suspect_rows || min(counts) < 2) {
    return(FALSE)
  }
  if (min(counts) > few_labels && !is_categorical(a) && !is_categorical(b)) {
    return(abs(stats::cor(pair[[1]], pair[[2]], method = "spearman")) > 0.995)
  }
  # Sorted by the finer column, the coarser one changes hardly more often than it has labels.
  coarser <- pair[[which.min(counts)]][order(pair[[3 - which.min(counts)]])]
  by_chance <- length(coarser) * (1 - sum(prop.table(table(coarser))^2))
  by_chance >= least_suspect_rows + min(counts) && sum(diff(coarser) != 0) < min(counts) + 0.01 * by_chance
}

# haven keeps the labels of an SPSS or Stata file's classes beside their codes, which are numbers.
tell_of_value_labels <- function(frame, data, run) {
  coded <- names(Filter(function(value) {
    is.numeric(value) && any(unclass(value) %in% attr(value, "labels", exact = TRUE)) &&
      length(unique(stats::na.omit(c(unclass(value))))) > 2
  }, as.list(data)[intersect(names(frame), names(data))]))
  if (length(coded) > 0) {
    tell(run, c(
      "{.var {coded}} {?has/have} labels for {?its/their} values, but {?is/are} taken as {?a number/numbers}.",
      i = "If they are classes, convert {cli::qty(coded)}{?it/them} by {.fn haven::as_factor}. Set any code for a
           missing value to NA."
    ))
  }
}
