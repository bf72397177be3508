# Responses made by Surv(start, stop, status). What such a row has `observed` includes its `entry`.

# Surv() would make these rows missing, and they would then be left out in silence.
check_periods <- function(response, data, home) {
  arguments <- if (rlang::is_call(response, "Surv")) as.list(match.call(survival::Surv, response))
  if (all(c("time2", "event") %in% names(arguments)) && !identical(arguments$type, "interval")) {
    rows <- row.names(data)[which(eval(arguments$time, data, home) >= eval(arguments$time2, data, home))]
    if (length(rows) > 0) {
      refuse(c(
        "{.code {deparse1(arguments$time)}} is not before {.code {deparse1(arguments$time2)}} in {length(rows)} row{?s}
         ({utils::head(rows, 10)}).", i = "Correct the times, or leave those rows out with {.arg subset}."
      ))
    }
  }
}

has_delayed_entry <- function(fit) {
  !is.null(fit$rows$observed$entry) && !is_constant(fit$rows$observed$entry)
}

# A row that goes on from a censored one, and is otherwise the same, takes over its period and leaves it no weight. The
# likelihood is the same, and so then is all that depends on the number of rows. Rows that are alike can be different
# subjects', so they must be neighbours in the data, or have periods that never overlap.
with_joined_periods <- function(rows) {
  entry <- rows$observed$entry
  if (is.null(entry)) {
    return(rows)
  }
  exit <- c(rows$observed$targets)
  kinds <- row_kinds(rows, list(rows$weights, rows$clusters))
  by_time <- order(kinds, entry)
  overlaps <- c(FALSE, diff(kinds[by_time]) == 0 & entry[by_time][-1] < utils::head(exit[by_time], -1))
  order <- order(kinds, ifelse(kinds %in% kinds[by_time][overlaps], 0, entry))
  earlier <- utils::head(order, -1)
  later <- order[-1]
  joined <- kinds[earlier] == kinds[later] & exit[earlier] == entry[later] & is_censored(rows$observed)[earlier] &
    (later == earlier + 1 | !kinds[later] %in% kinds[by_time][overlaps])
  rows$observed$entry[order] <- entry[order][cummax(ifelse(c(FALSE, joined), 0, seq_along(order)))]
  rows$weights[earlier[joined]] <- 0
  rows
}

require_subjects <- function(fit, group) {
  if (has_delayed_entry(fit) && is.null(group)) {
    refuse(c(
      "With start times, a subject may have several rows, which must be left out together.",
      i = "Give {.fn loo} or {.fn kfold} each row's subject as {.arg group}. If each has one row, give the row numbers."
    ))
  }
}
