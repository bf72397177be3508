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
#' @param ... For `augment()`, further arguments of [predict()][predict.bayesmlp], such as `re.form` or `times`.
#'   Otherwise empty, but for those that other packages pass, such as `effects = "fixed"`.
#' @param exponentiate (flag) Whether to give the exponentials of the coefficients and of their intervals.
#' @param se_fit (flag) Whether to add `.se.fit`, the posterior standard deviation of the mean.
#' @param type.predict (string) `"response"`, `"link"`, `"quantile"` or `"survival"`.
#' @inheritParams predict.bayesmlp
#' @return A tibble.
#' * `tidy()`: `term`, `estimate`, `conf.low`, `conf.high`, and the `probability` that the term matters. With
#'   `hidden = 0`, a `std.error` in place of that, and an `output` if there are several.
#' * `glance()`: one row, with `method`, `family`, `nobs`, `parameters`, `sigma`, `rhat` (the median
#'   for predictions), `log_evidence`, `decay` and `time`; `NA` where they do not apply.
#' * `augment()`: the rows with `.fitted`, any `.lower` and `.upper`, `.resid` if a numeric response is
#'   known, and `.class` for classes. With several outputs, their names follow an underscore.
#'   Quantiles and survival probabilities have a column each, such as `.quantile_5%` and `.survival_40`.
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
tidy.bayesmlp <- function(x, conf.int = TRUE, conf.level = 0.95, ..., exponentiate = FALSE) {
  check_dots(list(...))
  x <- open_fit(x)
  if (check_flag(exponentiate) && !has_identified_weights(x)) {
    refuse("{.arg exponentiate} is for coefficients, which only a fit with {.code hidden = 0} has.")
  }
  table <- if (has_identified_weights(x)) {
    coefficient_table(x, check_level(conf.level))
  } else {
    stats::setNames(relevance(x, conf.level), c("term", "estimate", "conf.low", "conf.high", "probability"))
  }
  values <- intersect(c("estimate", "conf.low", "conf.high"), names(table))
  if (exponentiate) table[values] <- exp(table[values])
  tibble::as_tibble(table[check_flag(conf.int) | !startsWith(names(table), "conf.")])
}

#' @rdname tidiers
#' @export
glance.bayesmlp <- function(x, ...) {
  # Tables pass the arguments of tidy() here too.
  check_dots(list(...), c("conf.int", "conf.level", "exponentiate"))
  x <- open_fit(x)
  tibble::tibble(
    method = x$method$name, family = x$family$name, nobs = nobs(x),
    parameters = coef_count(x), sigma = if (has_noise_scale(x) && length(x$response$means) == 1) sigma(x) else NA_real_,
    rhat = x$chains$diagnostics$table$rhat[1] %||% NA_real_,
    log_evidence = if (x$method$name == "laplace") as.numeric(evidence(x)) else NA_real_,
    decay = x$decay %||% NA_real_, time = x$time[["elapsed"]]
  )
}

#' @rdname tidiers
#' @export
augment.bayesmlp <- function(x, data = NULL, newdata = NULL, interval = "none", conf.level = 0.95,
                             offset = NULL, ..., new_levels = "error", se_fit = FALSE, type.predict = "response") {
  x <- open_fit(x)
  request <- utils::modifyList(
    list(type = type.predict, interval = interval, level = conf.level, se.fit = se_fit), list(...), keep.null = TRUE
  )
  request$type <- check_choice(request$type, c("response", "link", "class", "quantile", "survival"), "type")
  # With the response, a class comes in any case.
  if (request$type == "class" && has_classes(x)) request$type <- "response"
  if (isFALSE(request$summary)) refuse("A table has no room for draws. Use {.fn predict}.")
  predicted <- rlang::inject(predict.bayesmlp(
    replace(x, "na.action", list(NULL)), newdata, offset = offset, new_levels = new_levels, !!!request
  ))
  result <- if (is.null(newdata)) training_frame(x, data) else as_predictor_frame(newdata, "newdata")
  columns <- predicted_columns(predicted, request, predicted_names(x, request$type))
  result[names(columns)] <- columns
  if (request$type == "response") {
    means <- do.call(cbind, unname(columns[startsWith(names(columns), ".fitted")]))
    columns <- observed_columns(x, newdata, means)
    result[names(columns)] <- columns
  }
  if (is.null(newdata) && inherits(x$na.action, "exclude")) result <- with_excluded_rows(x, result, data)
  named <- !identical(row.names(result), as.character(seq_len(nrow(result))))
  tibble::as_tibble(result, rownames = if (named) ".rownames")
}

# What predict() gave for the `request`, as a named list of columns.
predicted_columns <- function(predicted, request, outputs) {
  values <- if (request$se.fit) predicted$fit else predicted
  statistics <- if (is.null(dim(values)) || !identical(dimnames(values)[[2]], c("fit", "lwr", "upr"))) "fitted" else
    c("fitted", "lower", "upper")
  at <- if (request$type %in% names(distribution_arguments)) dimnames(values)[[2 + (length(statistics) > 1)]]
  if (!is.null(at)) statistics <- c(outer(replace(statistics, 1, request$type), at, paste, sep = "_"))
  values <- array(values, c(NROW(values), length(statistics), length(outputs)))
  columns <- lapply(seq_along(statistics), function(k) output_columns(statistics[k], values[, k, ], outputs))
  c(do.call(c, columns), if (request$se.fit) output_columns("se.fit", predicted$se.fit, outputs))
}

output_columns <- function(name, values, outputs) {
  values <- matrix(values, ncol = length(outputs))
  names <- paste0(".", name, if (length(outputs) > 1) paste0("_", outputs))
  stats::setNames(lapply(seq_along(outputs), function(k) values[, k]), names)
}

# The classes of the predicted `means`, or their residuals if the response is known.
observed_columns <- function(fit, newdata, means) {
  if (has_classes(fit)) {
    return(if (!is.null(fit$response$classes)) list(.class = likeliest_classes(means, fit$response)))
  }
  observed <- if (is.null(newdata)) {
    fit$rows$observed
  } else if (fit$design$interface == "formula" && all(all.vars(fit$design$terms[[2]]) %in% colnames(newdata))) {
    newdata <- as_new_frame(newdata, fit$design)
    read_observed(fit, newdata, NULL, row.names(newdata), NULL)
  }
  if (!is.null(observed)) output_columns("resid", exact_targets(observed) - means, fit$response$means)
}

# Puts back the rows that na.exclude left out, with their values if `data` has them.
with_excluded_rows <- function(fit, result, data) {
  index <- stats::naresid(fit$na.action, rlang::set_names(seq_len(nrow(result)), row.names(result)))
  result <- result[index, , drop = FALSE]
  row.names(result) <- names(index)
  if (!is.null(data)) {
    data <- as_predictor_frame(data, "data")
    given <- names(data)[!grepl("^[.](fitted|lower|upper|se[.]fit|quantile|survival|resid|class)", names(data))]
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
