# Checks of single arguments. Each returns its argument, or stops with a message that names it.

is_number <- function(value) {
  is.numeric(value) && length(value) == 1 && is.finite(value)
}

is_whole <- function(value, minimum) {
  is.numeric(value) && all(is.finite(value)) &&
    all(value == round(value) & value >= minimum & value <= .Machine$integer.max)
}

check_count <- function(value, minimum = 1, name = deparse(substitute(value)), limit = .Machine$integer.max) {
  if (is_number(value)) check_limit(value, limit, name)
  if (length(value) != 1 || !is_whole(value, minimum)) {
    refuse("{.arg {name}} must be one whole number, {minimum} or more.")
  }
  as.integer(value)
}

# Each thread has a stack of its own.
check_cores <- function(cores) {
  check_count(cores, name = "cores", limit = 1024)
}

check_limit <- function(value, limit, name = deparse(substitute(value))) {
  if (value > limit) refuse("{.arg {name}} is {format(value)}; the limit is {format(limit, big.mark = ',')}.")
  value
}

check_positive <- function(value, name = deparse(substitute(value))) {
  if (!is_number(value) || value <= 0) {
    refuse("{.arg {name}} must be one positive number.")
  }
  as.numeric(value)
}

check_flag <- function(value, name = deparse(substitute(value))) {
  if (!rlang::is_bool(value)) {
    refuse("{.arg {name}} must be TRUE or FALSE.")
  }
  value
}

check_path <- function(value, name = deparse(substitute(value))) {
  if (!rlang::is_string(value) || !nzchar(value)) {
    refuse("{.arg {name}} must be the path of one file.")
  }
  as.character(value)
}

# Unique abbreviations are accepted, as by match.arg().
check_choice <- function(value, choices, name = deparse(substitute(value))) {
  found <- if (rlang::is_string(value)) pmatch(value, choices) else NA
  if (is.na(found)) {
    refuse("{.arg {name}} must be one of {.val {choices}}.")
  }
  choices[found]
}

check_level <- function(level, name = "level") {
  if (!is_number(level) || level <= 0 || level >= 1) {
    refuse("{.arg {name}} must be one number between 0 and 1, such as 0.95.")
  }
  level
}

# `bad` is a logical vector or matrix with a row for each of `rows`.
check_rows <- function(bad, name, problem, rows = NULL) {
  first <- which(if (is.matrix(bad)) rowSums(bad, na.rm = TRUE) > 0 else bad)[1]
  if (!is.na(first)) {
    refuse("{.var {name}} {problem}; see row {if (is.null(rows)) first else rows[first]}.")
  }
}
