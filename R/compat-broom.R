#' Tidy summaries
#'
#' A network's weights mean little one by one, so `tidy()` gives the average effects of [summary()][summary.bayesmlp].
#' With `hidden = 0` it gives the coefficients, as it does for [lm()], unless you ask for ratios or `times`.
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
#' @param type.predict (string) `"response"`, `"link"`, `"quantile"`, `"survival"` or `"restricted_mean"`.
#' @inheritParams summary.bayesmlp
#' @inheritParams predict.bayesmlp
#' @return A tibble.
#' * `tidy()`: the summary's table, with the posterior SD as `std.error`, the interval as `conf.low` and `conf.high`,
#'   and any `horizon`. Coefficients have only those figures, their `term`, and an `output` if there are several.
#' * `glance()`: one row, with `method`, `family`, `nobs`, `parameters`, `sigma`, `rhat` (the median
#'   for predictions), `log_evidence`, `decay`, `time` and `df.residual`; `NA` where they do not apply.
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
tidy.bayesmlp <- function(x, conf.int = TRUE, conf.level = 0.95, ..., exponentiate = FALSE, comparison = "difference",
                          times = NULL, cores = parallelly::availableCores()) {
  check_dots(list(...))
  x <- open_fit(x)
  comparison <- check_comparison(comparison)
  coefficients <- gives_coefficients(x, comparison, times)
  if (check_flag(exponentiate) && !coefficients) refuse_exponentials()
  level <- check_level(conf.level)
  table <- if (coefficients) coefficient_table(x, level) else tidy_effects(x, level, cores, comparison, times)
  values <- c("estimate", "conf.low", "conf.high")
  if (exponentiate) table[values] <- exp(table[values])
  # mice passes this, and tells the rows apart by their terms.
  if (isTRUE(list(...)[["parametric"]])) table$term <- row_labels(table, c("contrast", "output"))
  tibble::as_tibble(table[check_flag(conf.int) | !startsWith(names(table), "conf.")])
}

refuse_exponentials <- function() {
  refuse(c(
    "{.arg exponentiate} is for the coefficients of a fit with {.code hidden = 0}.",
    i = "For ratios of risks or rates, give {.code comparison = \"ratio\"} in its place."
  ))
}

gives_coefficients <- function(fit, comparison = NULL, times = NULL) {
  has_identified_weights(fit) && !identical(comparison, "ratio") && is.null(times)
}

tidy_effects <- function(fit, level, cores, comparison, times) {
  measure <- effect_measure(fit, times)
  table <- effect_summary(fit, level, check_cores(cores), comparison, measure) %||%
    data.frame(term = "", contrast = "", estimate = 0, sd = 0, lower = 0, upper = 0)[0, ]
  if (!is.null(attr(table, "left_out"))) {
    caution("{attr(table, 'left_out')} term{?s} with smaller weights {?is/are} left out.", "bayesmlp_left_out")
  }
  table$horizon <- rep(measure$horizon, nrow(table))
  with_broom_names(table)
}

with_broom_names <- function(table) {
  table <- table[order(replace(seq_along(table), names(table) == "sd", match("estimate", names(table))))]
  names(table)[match(c("sd", "lower", "upper"), names(table))] <- c("std.error", "conf.low", "conf.high")
  table
}

# Each row's term, with its values of those of the `columns` that the `table` has.
row_labels <- function(table, columns) {
  if (!is.null(table[["time"]])) table$time <- paste("at", table$time)
  details <- unname(table[intersect(columns, names(table))])
  if (length(details) == 0) table$term else paste0(table$term, " [", do.call(paste, c(details, sep = ", ")), "]")
}

#' @rdname tidiers
#' @export
glance.bayesmlp <- function(x, ...) {
  # Tables pass the arguments of tidy() here too.
  check_dots(list(...), c("conf.int", "conf.level", "exponentiate", "comparison", "times"))
  x <- open_fit(x)
  tibble::tibble(
    method = x$method$name, family = x$family$name, nobs = nobs(x),
    parameters = coef_count(x), sigma = if (has_noise_scale(x) && length(x$response$means) == 1) sigma(x) else NA_real_,
    rhat = x$chains$diagnostics$table$rhat[1] %||% NA_real_,
    log_evidence = if (x$method$name == "laplace" && !has_gp(x)) as.numeric(evidence(x)) else NA_real_,
    decay = x$decay %||% NA_real_, time = x$time[["elapsed"]], df.residual = df.residual.bayesmlp(x)
  )
}

# mice would otherwise count every weight. A network's intervals already allow for all that it has learned.
#' @export
df.residual.bayesmlp <- function(object, ...) {
  fit <- open_fit(object)
  if (has_identified_weights(fit)) max(1, sum(fit$rows$weights) - length(central_coefficients(fit))) else Inf
}

#' @rdname tidiers
#' @export
augment.bayesmlp <- function(x, data = NULL, newdata = NULL, interval = "none", conf.level = 0.95,
                             offset = NULL, ..., new_levels = "error", se_fit = FALSE, type.predict = "response") {
  x <- open_fit(x)
  request <- utils::modifyList(
    list(type = type.predict, interval = interval, level = conf.level, se.fit = se_fit), list(...), keep.null = TRUE
  )
  request$type <- check_choice(request$type, c("response", "link", "class", names(distribution_arguments)), "type")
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
    added <- "^[.](fitted|lower|upper|se[.]fit|quantile|survival|restricted_mean|resid|class)"
    given <- names(data)[!grepl(added, names(data))]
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
