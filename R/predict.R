#' Predictions and their uncertainty
#'
#' Gives each row's mean or class probabilities, averaged over the posterior. It can add an interval for that mean or
#' for a new observation, and gives quantiles, survival probabilities or the draws themselves. The same call always
#' gives the same result, and leaves R's random stream alone.
#'
#' The time grows with the rows, the weights and the draws, so [slim()] or `ndraws` gives a quicker answer.
#'
#' Under a log link, if the posterior of a row's mean is extremely wide, its far tail would decide the estimate. The
#' estimate is then capped near the largest training value, with a warning. Intervals and draws are not changed.
#'
#' A warning of class `bayesmlp_extrapolation` names any important predictor that lies far outside its training values.
#' `vignette("data")` gives the rule. The same class of warning says when a prediction is limited by a bound that the
#' flexible family only assumed, or lies beyond the last follow-up time.
#'
#' @param object (bayesmlp) A fitted model.
#' @param newdata (data frame or matrix) The rows to predict; by default, the training rows. Rows
#'   with [missing values][missing-values] get `NA` only if the fit's `na.action` left such rows out.
#' @param type (string) `"response"` for the mean, `"link"` for the outputs before the output
#'   function, `"class"` for the most probable class, or `"hidden"` for the last hidden layer of one
#'   network. For a numeric response, `"quantile"` gives quantiles of a new observation, and `"survival"`
#'   the probability that it exceeds each of `times`. For the flexible family, `"restricted_mean"` gives the mean of a
#'   new observation that is cut off at each of `times`, such as the years lived out of the first five.
#' @param interval (string) `"none"`, `"confidence"` for the mean, or `"prediction"` for a new
#'   observation. Intervals are equal-tailed. Classes have `"confidence"` only.
#' @param level (number) The intervals' probability.
#' @param se.fit (flag) Whether to add the posterior standard deviation of the mean.
#' @param summary (flag) `FALSE` gives joint draws of the mean in place of their average.
#' @param offset (numeric vector or matrix) For a model fitted with the `offset` argument, its value
#'   for `newdata`. It is not needed if that argument was made from columns of the data.
#' @param which (integer) For `type = "hidden"`, which draw or mode; by default the last draw or the
#'   best mode.
#' @param ... Must be empty, but for other packages' arguments: `re_formula` is `re.form`, and those that ask for what
#'   is done anyway, such as `allow.new.levels = TRUE`, are let through.
#' @param probs (numeric) The quantiles' probabilities; by default 0.05, 0.25, 0.5, 0.75 and 0.95.
#' @param times (numeric) Values of the response, for survival probabilities and restricted means.
#' @param new_levels (string) For a factor's level that no training row had: `"error"`, or `"average"` to take it
#'   as any of the known levels, each as likely, so that its intervals span their differences. The labels of
#'   [groups] are always predicted.
#' @param ndraws (integer) For an MCMC fit's means, intervals, classes and draws: how many draws to use, evenly
#'   spaced. By default, all.
#' @param re.form (formula) Which [groups]' effects to add: `NULL` for all, `NA` or `~ 0` for none, or terms such as
#'   `~ (1 | site)`. The rest are zero, as for a typical group, and `newdata` needs no columns for them.
#' @inheritParams bayesmlp
#' @return A vector (for two classes, the probability of the second), or a matrix with a column for
#'   each output or class. `type = "class"` gives a factor, or for multilabel a data frame of them.
#'
#'   With `interval`, the columns are `fit`, `lwr` and `upr`; several outputs give an array of rows
#'   by 3 by outputs. With `se.fit`, a list of `fit`, `se.fit`, `df` and `residual.scale`, as from
#'   [predict.lm()]. With `summary = FALSE`, draws by rows (by outputs), chain after chain.
#'
#'   Quantiles are rows by `probs`. Survival probabilities and restricted means are rows by `times`, and take
#'   `interval = "confidence"`, which gives rows by 3 by times, and `summary = FALSE`, which gives draws by rows
#'   by times. Several outputs add a last dimension.
#' @examples
#' fit <- bayesmlp(dist ~ speed, cars, hidden = 10, seed = 1)
#' speeds <- data.frame(speed = c(10, 20))
#' predict(fit, speeds, interval = "prediction", level = 0.9)
#' predict(fit, speeds, type = "quantile", probs = c(0.5, 0.99))
#' predict(fit, speeds, type = "survival", times = c(40, 80))
#'
#' # How much further does it take to stop from 20 mph than from 10?
#' draws <- predict(fit, speeds, summary = FALSE)
#' quantile(draws[, 2] - draws[, 1], c(0.05, 0.95))
#' @export
predict.bayesmlp <- function(object, newdata = NULL, type = "response", interval = "none",
                             level = 0.95, se.fit = FALSE, # nolint: object_name_linter.
                             summary = TRUE, offset = NULL, which = NULL,
                             cores = parallelly::availableCores(), ..., probs = NULL, times = NULL,
                             new_levels = "error", ndraws = NULL, re.form = NULL) { # nolint: object_name_linter.
  object <- with_asked_terms(open_fit(object, slim = TRUE), re.form, list(...))
  request <- list(
    type = check_choice(type, c("response", "link", "class", "hidden", names(distribution_arguments))),
    interval = check_choice(interval, c("none", "confidence", "prediction")),
    level = check_level(level), se = check_flag(se.fit), draws = !check_flag(summary),
    which = which, cores = check_cores(cores)
  )
  at <- check_distribution_request(object, request, list(probs = probs, times = times))
  check_request(object, request)
  if (!is.null(ndraws)) {
    require_method(object, "mcmc", "`ndraws`")
    if (!is.null(at) || request$type == "hidden") refuse("{.code type = \"{request$type}\"} takes no {.arg ndraws}.")
    request$components <- chosen_draws(object, ndraws)
  }
  rows <- predicted_rows(object, newdata, offset, new_levels)
  labels <- attr(rows, "labels")
  if (!is.null(newdata)) warn_of_far_inputs(object, rows, labels)

  if (request$type == "hidden") {
    predict_hidden(object, rows, which, labels)
  } else if (!is.null(at)) {
    predict_distribution(object, rows, request, at, labels)
  } else if (request$draws) {
    predict_draws(object, rows, request, labels)
  } else {
    values <- summarise_rows(object, rows, request)
    if (request$type == "response") {
      warn_of_follow_up(object, values[, 1, 1], labels)
      check_means(object, values[, 1, 1], labels)
    }
    shape_prediction(object, values, request, labels)
  }
}

# With their `labels` as an attribute. na.exclude puts back the training rows that were left out.
predicted_rows <- function(fit, newdata, offset, new_levels) {
  rows <- read_rows(fit, newdata, offset, new_levels = new_levels)
  index <- stats::setNames(seq_len(nrow(rows$frame)), row.names(rows$frame))
  if (is.null(newdata)) index <- stats::napredict(fit$na.action, index)
  structure(if (anyNA(index)) slice_rows(rows, index) else rows, labels = names(index))
}

check_request <- function(fit, request) {
  uncertainty <- c(request$interval != "none" || request$se, request$draws)
  if (all(uncertainty)) {
    refuse("{.code summary = FALSE} gives draws, so it takes no {.arg interval} or {.arg se.fit}.")
  }
  if (request$type %in% c("class", "hidden") && any(uncertainty)) {
    refuse("{.code type = \"{request$type}\"} has no intervals, standard errors or draws.")
  }
  if (any(uncertainty)) require_uncertainty(fit)
  if (request$type == "class" && !has_classes(fit)) {
    refuse("The {fit$family$name} family has no classes. Use {.code type = \"response\"}.")
  }
  if (request$type != "hidden" && !is.null(request$which)) {
    refuse("{.arg which} is for {.code type = \"hidden\"}; other predictions use every network.")
  }
  if (request$interval == "prediction" && (has_classes(fit) || request$type == "link")) {
    refuse(
      "Prediction intervals need a numeric response, not classes or trials, and {.code type = \"response\"}. Use
       {.code interval = \"confidence\"}."
    )
  }
}

predict_hidden <- function(fit, rows, which, labels) {
  hidden <- fit$network$hidden
  if (length(hidden) == 0) refuse("The model has no hidden layer.")
  if (!is.null(rows$unseen)) refuse("{.code type = \"hidden\"} cannot average over levels.")
  units <- utils::tail(hidden, 1)
  check_memory(as.numeric(length(labels)) * units, "The result", "Use fewer rows")
  problem <- input_problem(fit)(expected_inputs(fit, rows, 1L))
  values <- core_values(problem, input_parameters(fit, network_index(fit, which)), length(hidden) - 1, 1L)
  values <- matrix(values, length(labels), units, dimnames = list(labels, paste0("h", seq_len(units))))
  values[!is_usable(fit, rows["frame"]), ] <- NA
  values
}

predict_draws <- function(fit, rows, request, labels) {
  outputs <- predicted_names(fit, request$type)
  definition <- predicted_family(fit, request$type)
  draws <- length(request$components %||% seq_len(draw_count(fit)))
  check_memory(prod(nrow(rows$frame), length(outputs), draws), "The result", "Use fewer rows, or `ndraws`")
  values <- over_blocks(fit, rows, function(mixture, block) {
    matrix(component_means(mixture, definition), nrow(block$frame))
  }, request$cores, joint = TRUE, request$components)
  if (request$type == "response") check_means(fit, rowMeans(values), labels)
  draws_first(values, labels, outputs)
}

# From rows x (outputs x draws) to draws x rows (x outputs).
draws_first <- function(values, labels, outputs) {
  if (length(outputs) == 1) {
    return(structure(t(values), dimnames = list(NULL, labels)))
  }
  dim(values) <- c(nrow(values), length(outputs), ncol(values) / length(outputs))
  structure(aperm(values, c(3, 1, 2)), dimnames = list(NULL, labels, outputs))
}

# `values` is rows x outputs x (fit, then any lwr and upr, then any se).
shape_prediction <- function(fit, values, request, labels) {
  outputs <- predicted_names(fit, request$type)
  statistic <- function(index) {
    if (length(outputs) == 1) {
      return(stats::setNames(values[, 1, index], labels))
    }
    matrix(values[, , index], length(labels), length(outputs), dimnames = list(labels, outputs))
  }
  if (request$type == "class") {
    means <- matrix(values, length(labels), length(outputs))
    return(likeliest_classes(means, fit$response))
  }
  result <- statistic(1)
  if (request$interval != "none") {
    result <- aperm(values[, , 1:3, drop = FALSE], c(1, 3, 2))
    axes <- list(labels, c("fit", "lwr", "upr"), outputs)[seq_len(2 + (length(outputs) > 1))]
    result <- array(result, lengths(axes), axes)
  }
  if (!request$se) {
    return(result)
  }
  list(
    fit = result, se.fit = statistic(dim(values)[3]), df = Inf,
    residual.scale = if (has_noise_scale(fit)) sigma(fit) else 1
  )
}
