#' Missing predictors
#'
#' By default, only rows that lack the response, a weight or an offset are left out. Rows with missing predictors are
#' fitted and predicted, and `print()` says how many there were. `na.action = na.omit` leaves them out of the fit, and
#' predicts `NA` for them. You are told if over a tenth of the rows are lost.
#'
#' @section What a missing value may be:
#' Each row with missing values gets 61 equally likely imputations. Each is a linear regression on the columns that the
#' row has, plus the residuals of a training row that resembles it (Schenker and Taylor 1996). How closely it must
#' is chosen by hiding known values. This is learnt from the predictors of up to 2000 training rows, and
#' afresh in each fold of cross-validation. If no training row has a missing value, it is learnt each time that new rows
#' have one.
#'
#' It is done on the design's columns, in blocks of up to 64 that correlate. So a factor's imputations may lie between
#' its levels, unless it has too many for a block: then they are levels, in proportion to their shares. An interaction's
#' are the products of its variables'.
#'
#' With [groups], or such a factor, each input is first split into its groups' effects and a residual. So a value that
#' is constant within groups is taken from the row's own group. Where a whole group lacks an input, its rows share one
#' missing effect, which MCMC draws together with the group's intercept.
#'
#' Being missing may itself predict the response. So each term with missing values in training gets one more input,
#' `is.na(term)`, with a prior scale of its own. [relevance()] counts it as part of the term.
#'
#' @section By method:
#' * **MCMC** draws each training row's imputation with the weights. Predictions average over the imputations, so
#'   intervals widen by as much as the missing values matter. [sigma()] is the noise of a complete row.
#' * **Laplace** predicts in the same way. It is fitted to three imputations of each row, which a short run of
#'   MCMC draws given the response (Kim 2011). It takes them as known, so the weights' own intervals are a little
#'   narrow.
#' * **MAP** puts the mean of the imputations in each missing value. Its [sigma()] is an average over all rows.
#'
#' A copy of a row, by a whole weight, has missing values of its own, up to 20 copies. marginaleffects averages
#' over the complete rows only, and says so, since a row's imputations would follow the variable that it changes.
#'
#' @references
#' Kim, J. K. (2011). Parametric fractional imputation for missing data analysis. *Biometrika*, 98.
#'
#' Schenker, N. and Taylor, J. M. G. (1996). Partially parametric techniques for multiple imputation.
#' *Computational Statistics & Data Analysis*, 22.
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
