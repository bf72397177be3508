# Errors, warnings and messages, each with a class that callers can catch.

# The calls that fail are internal, so none is shown.
refuse <- function(message, .envir = parent.frame()) {
  cli::cli_abort(message, class = "bayesmlp_error", call = NULL, .envir = .envir)
}

caution <- function(message, class, .envir = parent.frame()) {
  cli::cli_warn(message, class = c(class, "bayesmlp_warning"), .envir = .envir)
}

tell <- function(run, message, .envir = parent.frame()) {
  if (!run$quiet) cli::cli_inform(message, class = "bayesmlp_message", .envir = .envir)
}

percent <- function(level) {
  paste0(format(100 * level, trim = TRUE), "%")
}
