# Responses made by survival::Surv(), of which some are known only to lie in an interval.

is_surv <- function(y) {
  inherits(y, "Surv")
}

check_censoring <- function(y, name) {
  if (!attr(y, "type") %in% c("right", "left", "interval", "counting")) {
    refuse(c(
      "{.var {name}} has several kinds of event, and competing risks are not supported.",
      i = "Give a status of 0 and 1, or of FALSE and TRUE."
    ))
  }
  y
}

# Surv() only warns where it makes a row missing, and the rows that are left would be those of another question.
refusing_lost_times <- function(expression) {
  withCallingHandlers(expression, warning = function(warning) {
    call <- conditionCall(warning)
    if (rlang::is_call(call) && identical(rlang::call_name(call), "Surv")) {
      # check_periods() names those of the rows that are used.
      if (startsWith(conditionMessage(warning), "Stop time must be")) invokeRestart("muffleWarning")
      refuse(c(
        "{.code {deparse1(call)}} would lose rows: {conditionMessage(warning)}.",
        i = "A status must be 0 and 1, 1 and 2, or FALSE and TRUE. With other codes, name the event, as in
             {.code Surv(time, status == 2)}.",
        i = "An interval must not end before it starts."
      ))
    }
  })
}

# The times of events or of censoring; for an interval, its first.
first_times <- function(y) {
  unname(unclass(y)[, 1 + (attr(y, "type") == "counting")])
}

# Left-censored values are measurements, and logarithms of times are often negative.
warn_of_negative_times <- function(y, name, rows) {
  times <- first_times(y)
  rows <- rows[which(times < 0)]
  if (attr(y, "type") != "left" && length(rows) > 0 && stats::median(times) > 0 && !grepl("log[0-9p]*[(]", name)) {
    caution(c(
      "{.var {name}} has a negative time in row{cli::qty(length(rows))}{?s} {utils::head(rows, 5)}, so the model lets
       any time be negative.", i = "If that is a missing-value code or a typing error, set it to NA."
    ), "bayesmlp_negative_time")
  }
}

# Surv() notes the units of a difftime, but keeps only its numbers.
time_units <- function(y) {
  attr(y, "inputAttributes")$time$units
}

in_time_units <- function(y, units) {
  if (is.null(units) || is.null(time_units(y))) {
    return(y)
  }
  parts <- unclass(y)
  parts[, -ncol(parts)] <- parts[, -ncol(parts)] * as.numeric(.difftime(1, time_units(y)), units = units)
  `oldClass<-`(parts, oldClass(y))
}

check_takes_censoring <- function(y, name, family) {
  if (is_surv(y) && is.null(family_definition(family)$log_probability)) {
    refuse("{.var {name}} is censored, which needs {.code family = \"flexible\"}, not {.val {family$name}}.")
  }
}

# rows x 2: the least and the greatest that each value can be.
censored_bounds <- function(y) {
  parts <- unname(unclass(y))
  time <- first_times(y)
  status <- parts[, ncol(parts)]
  # The codes of an interval's status: 0 is right censored, 1 exact, 2 left censored and 3 between two times.
  if (attr(y, "type") == "left") status <- 2 - status
  cbind(ifelse(status == 2, -Inf, time), ifelse(status == 0, Inf, ifelse(status == 3, parts[, 2], time)))
}

as_surv <- function(observed, type) {
  if (type == "interval") {
    survival::Surv(observed$bounds[, 1], observed$bounds[, 2], type = "interval2")
  } else if (type == "counting") {
    survival::Surv(observed$entry, c(observed$targets), !is_censored(observed))
  } else {
    survival::Surv(c(observed$targets), !is_censored(observed), type = type)
  }
}

# Surv() takes a status of 1 for an event unless some other is 2, so new rows are read beside the training rows.
new_surv <- function(expression, newdata, fit) {
  home <- environment(fit$design$terms)
  training <- training_variables(fit)
  used <- intersect(all.vars(expression), intersect(names(training), names(newdata)))
  check_periods(expression, newdata, home)
  if (is.name(expression) || length(used) == 0) {
    return(eval(expression, newdata, home))
  }
  refusing_lost_times(eval(expression, rbind(newdata[used], training[used]), home))[seq_len(nrow(newdata))]
}

# Whether the response is a time to an event. Values that are censored only on the left are measurements.
is_survival <- function(fit) {
  !is.null(fit$response$censoring) && fit$response$censoring != "left"
}

last_event_time <- function(fit) {
  ends <- fit$rows$observed$bounds[fit$rows$weights > 0, 2]
  max(ends[is.finite(ends)])
}

# The last of Surv()'s arguments that is a time.
time_argument <- function(fit) {
  response <- fit$design$terms[[2]]
  if (rlang::is_call(response, "Surv") && fit$response$censoring != "interval") {
    arguments <- match.call(survival::Surv, response)
    if (fit$response$censoring == "counting") arguments$time2 else arguments$time
  }
}

time_name <- function(fit) {
  valid_text(gsub("`", "", deparse1(time_argument(fit) %||% quote(time)), fixed = TRUE))
}
