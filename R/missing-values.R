#' Missing predictors
#'
#' By default, a row is left out only if it lacks the response, a weight or an offset. Rows with missing predictors are
#' fitted and predicted, and `print()` says how many there were. With `na.action = na.omit` they are left out of the
#' fit, and their predictions are `NA`. A message tells you if over a tenth of the rows are lost.
#'
#' Each incomplete row has 61 equally likely imputations, which come from its other predictors, its [groups] and similar
#' training rows. `vignette("model")` gives the method. Being missing may itself predict the response, so each term with
#' missing values also gets an indicator, `is.na(term)`.
#'
#' * **MCMC** samples the imputations together with the weights. Predictions average over them, so intervals widen by as
#'   much as the missing values matter. [sigma()] is the noise of a complete row.
#' * **Laplace** predicts in the same way, but is fitted to three imputations of each row. It treats those as known, so
#'   the intervals of its weights are a little too narrow.
#' * **MAP** replaces each missing value by the mean of its imputations. Its [sigma()] is an average over all rows.
#'
#' marginaleffects averages over the complete rows only, and warns that it has done so.
#'
#' @examples
#' fit <- bayesmlp(Temp ~ Ozone + Solar.R + Wind, airquality, hidden = 10, seed = 1)
#' predict(fit, data.frame(Ozone = c(30, NA), Solar.R = 200, Wind = 10), interval = "prediction")
#' @name missing-values
NULL

# Which training rows with missing values are kept, and what the user is told of them.

# Rows are worth a message if more than this share of them is lost, and a column if it lacks this share.
notable_loss <- 0.1
nearly_missing <- 0.8

# R starts with its option at na.omit, so only another value is the user's choice.
default_na_action <- function() {
  chosen <- getOption("na.action", "na.omit")
  if (identical(match.fun(chosen), stats::na.omit)) stats::na.pass else chosen
}

passes_missing <- function(na_action) {
  is.null(na_action) || identical(match.fun(na_action), stats::na.pass)
}

# For model.frame(): the user's action, after which no row may lack a response, a weight or an offset.
noting_na_action <- function(na_action, run) {
  act <- match.fun(na_action %||% identity)
  only_omits <- identical(act, stats::na.omit) || identical(act, stats::na.exclude)
  function(frame) {
    # Those two would only copy a complete frame, but a user's own function may do more.
    if (!anyNA(frame, recursive = TRUE)) {
      return(if (only_omits) frame else act(frame))
    }
    kept <- act(frame)
    needed <- c(1, attr(attr(frame, "terms"), "offset"), which(names(frame) %in% c("(weights)", "(offset)")))
    usable <- !lacks_any(kept[needed])
    if (!all(usable)) {
      kept <- kept[usable, , drop = FALSE]
      lost <- which(!frame[["(index)"]] %in% kept[["(index)"]])
      kept <- structure(kept, na.action = structure(lost, names = row.names(frame)[lost], class = "omit"))
    }
    if (nrow(kept) > 0 && nrow(kept) < (1 - notable_loss) * nrow(frame)) {
      tell_of_lost_rows(frame, kept, needed, na_action, run)
    }
    kept
  }
}

# For each row, whether any of its value is missing.
lacks_value <- function(value) {
  absent <- is.na(value)
  if (is.matrix(absent)) rowSums(absent) > 0 else absent
}

# The same over all the columns of a data frame.
lacks_any <- function(frame) {
  Reduce(`|`, lapply(frame, lacks_value), logical(nrow(frame)))
}

tell_of_lost_rows <- function(frame, kept, needed, na_action, run) {
  lost <- frame[!frame[["(index)"]] %in% kept[["(index)"]], , drop = FALSE]
  # If missing values were let through, the other columns' are not to blame.
  causes <- named_frame_columns(if (passes_missing(na_action)) lost[needed] else lost)
  counts <- vapply(causes, function(value) sum(lacks_value(value)), 1)
  counts <- sort(counts[counts > 0], decreasing = TRUE)
  blamed <- sprintf("`%s` (%d)", names(counts), counts) # nolint: object_usage_linter.
  saved <- sum(!lacks_any(lost[needed]))
  tell(run, c(
    "{nrow(lost)} of the {nrow(frame)} rows are left out, for missing values in {blamed}.",
    i = if (saved > 0) "The default, {.code na.action = na.pass}, would keep {saved} of them."
  ))
}

tell_of_empty_columns <- function(rows, run) {
  columns <- Filter(anyNA, c(as.list(rows$frame), latent_columns(rows)))
  shares <- unlist(unname(Map(columns, valid_text(as.character(names(columns))), f = function(value, name) {
    absent <- as.matrix(is.na(value))[rows$weights > 0, , drop = FALSE]
    shares <- colMeans(absent)
    if (all(shares == shares[1])) rlang::set_names(shares[1], name) else
      rlang::set_names(shares, paste0(name, colnames(value) %||% seq_along(shares)))
  })))
  empty <- names(shares)[shares == 1]
  sparse <- shares[shares >= nearly_missing & shares < 1]
  if (length(empty) > 0) tell(run, "{.var {empty}} {?is/are} missing in every row, so {?is/are} left out.")
  if (length(sparse) > 0) {
    tell(run, "{.var {names(sparse)}} {?is/are} missing in {paste0(floor(100 * sparse), '%')} of the rows, so little
               can be learnt of {cli::qty(length(sparse))}{?its/their} effect{?s}.")
  }
}

# The terms, with each basis such as poly(x, 2) set by the rows that have its variables.
with_observed_bases <- function(terms, data) {
  calls <- lapply(term_variables(terms), function(call) {
    if (!is.call(call)) {
      return(call)
    }
    columns <- data[intersect(all.vars(call), names(data))]
    observed <- !lacks_any(columns)
    value_from <- function(rows) suppressWarnings(eval(call, columns[rows, , drop = FALSE], environment(terms)))
    if (any(observed)) {
      # Without its missing rows, a term such as relevel() may fail; it has no basis to set.
      return(tryCatch(stats::makepredictcall(value_from(observed), call), error = function(error) call))
    }
    # A basis of no values fails, and is missing like them.
    tryCatch(
      stats::makepredictcall(value_from(TRUE), call),
      error = function(error) bquote(rep(NA_real_, NROW(.(as.name(names(columns)[1])))))
    )
  })
  structure(terms, predvars = as.call(c(quote(list), calls)))
}

describe_missing <- function(fit) {
  rows <- fit$rows$frame[fit$rows$weights > 0, , drop = FALSE]
  shares <- vapply(Filter(anyNA, rows), function(value) mean(lacks_value(value)), 1)
  shares <- sort(shares, decreasing = TRUE)
  columns <- toString(sprintf("%s (%s%%)", valid_text(names(shares)), signif(100 * shares, 2)))
  paste0(cli::pluralize("{sum(lacks_any(rows))} row{?s} kept that lack{?s/} "), columns)
}
