# Predictions of a new observation's whole distribution: its quantiles, survival function and restricted means.

distribution_arguments <- c(quantile = "probs", survival = "times", restricted_mean = "times")

# `given` has the arguments above.
check_distribution_request <- function(fit, request, given) {
  needed <- distribution_arguments[request$type]
  for (name in setdiff(names(Filter(Negate(is.null), given)), needed)) {
    refuse("{.arg {name}} is for the {.arg type} {.or {.val {names(which(distribution_arguments == name))}}}.")
  }
  if (is.na(needed)) {
    return(NULL)
  }
  require_distribution(fit)
  if (request$type == "quantile") {
    if (request$interval != "none" || request$se || request$draws) {
      refuse("Quantiles already include the posterior's uncertainty, so they have no intervals or draws of their own.")
    }
    return(check_probs(given$probs %||% c(0.05, 0.25, 0.5, 0.75, 0.95)))
  }
  if (request$interval == "prediction" || request$se) {
    refuse("For the uncertainty of {.code type = \"{request$type}\"}, use {.code interval = \"confidence\"}.")
  }
  if (is.null(family_definition(fit$family)[[request$type]])) refuse("Restricted means need the flexible family.")
  if (is.null(given$times)) refuse("{.code type = \"{request$type}\"} needs {.arg times}.")
  check_times(given$times)
}

check_probs <- function(probs) {
  if (!is.numeric(probs) || length(probs) == 0 || !isTRUE(all(probs > 0 & probs < 1))) {
    refuse("{.arg probs} must be numbers between 0 and 1, and neither of those.")
  }
  as.numeric(probs)
}

check_times <- function(times) {
  if (!is.numeric(times) || length(times) == 0 || anyNA(times)) {
    refuse("{.arg times} must be numbers in the response's units, none of them missing.")
  }
  as.numeric(times)
}

require_distribution <- function(fit) {
  if (has_classes(fit)) {
    refuse("This needs a numeric response, not classes or trials. Use {.code type = \"response\"} for probabilities.")
  }
  require_density(fit)
}

# rows x outputs x probs
row_quantiles <- function(fit, rows, probs, cores) {
  quantiles <- family_definition(fit$family)$quantiles
  values <- over_blocks(predictive_fit(fit), rows, function(mixture, block) {
    matrix(quantiles(mixture, probs, cores), nrow(block$frame))
  }, cores)
  array(values, c(nrow(values), length(fit$response$means), length(probs)))
}

# rows x outputs x statistics x times: the mean of the family's function of that `type`, then the ends of an interval if
# there is a `level`.
row_survival <- function(fit, rows, times, level, cores, type = "survival") {
  definition <- family_definition(fit$family)
  values <- over_blocks(predictive_fit(fit), rows, function(mixture, block) {
    marginal <- definition$marginalise(mixture)
    if (type == "survival" && is.null(level) && !is.null(definition[["mean_survival"]])) {
      return(definition$mean_survival(marginal, times))
    }
    points <- if (!is.null(level) && !is.null(mixture$covariance)) as_points(mixture)
    matrix(nrow = nrow(block$frame), unlist(lapply(times, function(time) {
      above <- definition[[type]](marginal, time)
      mean <- average_components(above)
      if (!is.null(points)) above <- definition[[type]](points, time)
      c(mean, if (!is.null(level)) mixture_quantiles(above, 0, (1 + c(-1, 1) * level) / 2, cores))
    })))
  }, cores)
  array(values, c(nrow(values), length(fit$response$means), if (is.null(level)) 1 else 3, length(times)))
}

# `at` are the probabilities or times.
predict_distribution <- function(fit, rows, request, at, labels) {
  outputs <- fit$response$means
  statistics <- if (request$type == "quantile") 1 else if (request$draws) draw_count(fit) else
    if (request$interval == "none") 1 else 3
  check_memory(prod(length(labels), length(outputs), length(at), statistics), "The result", "Use fewer rows or values")
  columns <- if (request$type == "quantile") paste0(signif(100 * at, 10), "%") else as.character(at)
  if (request$type != "quantile") {
    warn_of_follow_up(fit, at)
    check_means(fit, rough_means(fit, rows, request$cores), labels)
  }
  if (request$type == "quantile") {
    values <- aperm(row_quantiles(fit, rows, at, request$cores), c(1, 3, 2))
    warn_of_follow_up(fit, values, labels)
    # An outer quantile may lie near a bound in any case.
    check_means(fit, values[, at >= 0.25 & at <= 0.75, , drop = FALSE], labels)
    axes <- list(labels, columns)
  } else if (request$draws) {
    at_time <- family_definition(fit$family)[[request$type]]
    values <- over_blocks(predictive_fit(fit), rows, function(mixture, block) {
      matrix(unlist(lapply(at, function(time) at_time(mixture, time))), nrow(block$frame))
    }, request$cores, joint = TRUE)
    values <- aperm(array(values, c(nrow(values), length(outputs), draw_count(fit), length(at))), c(3, 1, 4, 2))
    axes <- list(NULL, labels, columns)
  } else {
    level <- if (request$interval == "confidence") request$level
    values <- aperm(row_survival(fit, rows, at, level, request$cores, request$type), c(1, 3, 4, 2))
    if (is.null(level)) dim(values) <- dim(values)[-2]
    axes <- c(list(labels), if (!is.null(level)) list(c("fit", "lwr", "upr")), list(columns))
  }
  if (length(outputs) > 1) axes <- c(axes, list(outputs))
  array(values, dim(values)[seq_along(axes)], axes)
}
