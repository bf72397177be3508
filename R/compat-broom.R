#' Tidy summaries
#'
#' A network's weights mean little one by one, so `tidy()` describes its terms, by [relevance()]. With `hidden = 0` it
#' gives the coefficients, as it does for [lm()].
#'
#' @param x (bayesmlp) A fitted model.
#' @param conf.int (flag) Whether to add credible intervals.
#' @param conf.level (number) The probability of the intervals.
#' @param data (data frame) The training data, if the result should keep all its columns.
#' @param newdata (data frame) New rows, in place of the training rows.
#' @param interval (string) `"none"`, `"confidence"` or `"prediction"`.
#' @param ... Must be empty.
#' @inheritParams predict.bayesmlp
#' @return A tibble.
#' * `tidy()`: `term`, `estimate`, `conf.low`, `conf.high`, and the `probability` that the term matters. With
#'   `hidden = 0`, a `std.error` in place of that, and an `output` if there are several.
#' * `glance()`: one row, with `method`, `family`, `nobs`, `parameters`, `sigma`, `rhat` (the median
#'   for predictions), `log_evidence`, `decay` and `time`; `NA` where they do not apply.
#' * `augment()`: the rows with `.fitted`, any `.lower` and `.upper`, `.resid` if a numeric response is
#'   known, and `.class` for classes. With several outputs, their names follow an underscore.
#'   As for [lm()], rows with names have `.rownames`, and `na.exclude` puts its rows back.
#' @examples
#' fit <- bayesmlp(mpg ~ wt + hp, mtcars, hidden = 5, method = "laplace", seed = 1)
#' tidy(fit)
#' glance(fit)
#' augment(fit, interval = "prediction")
#' @name tidiers
NULL

# nolint start: object_name_linter.

#' @rdname tidiers
#' @export
tidy.bayesmlp <- function(x, conf.int = TRUE, conf.level = 0.95, ...) {
  rlang::check_dots_empty()
  x <- open_fit(x)
  table <- if (has_identified_weights(x)) {
    coefficient_table(x, check_level(conf.level))
  } else {
    stats::setNames(relevance(x, conf.level), c("term", "estimate", "conf.low", "conf.high", "probability"))
  }
  tibble::as_tibble(table[check_flag(conf.int) | !startsWith(names(table), "conf.")])
}

#' @rdname tidiers
#' @export
glance.bayesmlp <- function(x, ...) {
  rlang::check_dots_empty()
  x <- open_fit(x)
  tibble::tibble(
    method = x$method$name, family = x$family$name, nobs = nobs(x),
    parameters = coef_count(x), sigma = if (has_noise_scale(x) && length(x$response$means) == 1) sigma(x) else NA_real_,
    rhat = x$chains$diagnostics$table$rhat[1] %||% NA_real_,
    log_evidence = if (x$method$name == "laplace") evidence(x) else NA_real_,
    decay = x$decay %||% NA_real_, time = x$time[["elapsed"]]
  )
}

#' @rdname tidiers
#' @export
augment.bayesmlp <- function(x, data = NULL, newdata = NULL, interval = "none", conf.level = 0.95,
                             offset = NULL, ..., new_levels = "error") {
  rlang::check_dots_empty()
  interval <- check_choice(interval, c("none", "confidence", "prediction"))
  x <- open_fit(x)
  check_request(x, list(type = "response", interval = interval, se = FALSE, draws = FALSE))
  known <- is.null(newdata) ||
    x$design$interface == "formula" && all(all.vars(x$design$terms[[2]]) %in% colnames(newdata))
  numeric <- !has_classes(x)
  rows <- read_rows(x, newdata, offset, response = known && numeric, new_levels = new_levels)
  result <- if (is.null(newdata)) training_frame(x, data) else as_predictor_frame(newdata, "newdata")

  predicted <- long_predictions(x, rows, interval, check_level(conf.level))
  columns <- list(
    .fitted = predicted$fit, .lower = predicted$lwr, .upper = predicted$upr,
    .resid = if (known && numeric) -predicted$fit + c(exact_targets(rows$observed))
  )
  suffixes <- if (length(x$response$means) > 1) paste0("_", x$response$means) else ""
  for (name in names(Filter(Negate(is.null), columns))) {
    result[paste0(name, suffixes)] <- split(columns[[name]], predicted$output)
  }
  if (!is.null(x$response$classes)) {
    result$.class <- classify(matrix(predicted$fit, ncol = length(suffixes)), x$response)
  }
  if (is.null(newdata) && inherits(x$na.action, "exclude")) result <- with_excluded_rows(x, result, data)
  named <- !identical(row.names(result), as.character(seq_len(nrow(result))))
  tibble::as_tibble(result, rownames = if (named) ".rownames")
}

# Puts back the rows that na.exclude left out, with their values if `data` has them.
with_excluded_rows <- function(fit, result, data) {
  index <- stats::naresid(fit$na.action, rlang::set_names(seq_len(nrow(result)), row.names(result)))
  result <- result[index, , drop = FALSE]
  row.names(result) <- names(index)
  if (!is.null(data)) {
    data <- as_predictor_frame(data, "data")
    given <- setdiff(names(data), grep("^[.](fitted|lower|upper|resid|class)", names(data), value = TRUE))
    result[is.na(index), given] <- data[match(names(index)[is.na(index)], row.names(data)), given, drop = FALSE]
  }
  result
}

# nolint end

# The training rows that were used: from `data` if it is given, or else as the fit holds them.
training_frame <- function(fit, data = NULL) {
  if (is.null(data)) {
    data <- fit$rows$data
    data[[fit$response$name]] <- given_response(fit)
    return(data)
  }
  if (NROW(data) != fit$design$source_rows) {
    refuse("{.arg data} has {NROW(data)} rows, but the model was given {fit$design$source_rows}. Use {.arg newdata}.")
  }
  as_predictor_frame(data, "data")[fit$rows$index, , drop = FALSE]
}

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment
