# Formula terms that would run, but not mean what they do elsewhere.

# Functions that only their own packages' models can interpret, and what to write instead.
foreign_terms <- list(
  "A network finds curves and interactions by itself, so give the plain variables, as in `y ~ x + z`." =
    c("s", "te", "ti", "t2", "lo", "mo", "pspline", "ridge", "tt", "bbs", "pb"),
  "Write groups as `y ~ x + (1 | g)`, and strata as a factor, as in `y ~ x + factor(g)`." =
    c("strata", "cluster", "frailty", "Error", "re", "random", "gr", "mm", "us", "cs"),
  "For rows that are near in time or space, write `gp(t)` or `gp(lon, lat)`." =
    c("ar", "ar1", "arma", "ou", "car", "sar"),
  "Give a censored response as `survival::Surv()`." = "cens",
  "Measurement error is not supported. Rows with missing values are kept, and need no term." = c("me", "mi")
)

check_terms <- function(terms, data) {
  home <- environment(terms)
  offsets <- attr(terms, "offset")
  variables <- term_variables(terms)
  for (variable in Filter(is.call, variables[setdiff(seq_along(variables), offsets)])) {
    advice <- term_advice(variable, data, home)
    if (length(advice) > 0) {
      refuse(c(
        "The formula's term {.code {deparse1(variable)}} is not supported.", i = "{advice}",
        i = "Terms may be variables, functions of them such as {.fn log} or {.fn poly}, and {.fn offset}."
      ))
    }
  }
}

term_advice <- function(variable, data, home) {
  name <- rlang::call_name(variable) %||% ""
  if (is_bar(variable) && !is_logical_or(variable, data, home)) {
    return("A grouping term stands by itself, as in `y ~ x + (x | g)`, and cannot be part of an interaction.")
  }
  if (has_markers(variable, Filter(function(name) !is_own_function(name, home), term_markers()))) {
    return("A function such as `linear()` goes around the whole term, as in `linear(log(x))`.")
  }
  if (has_markers(variable, "gp") && !is_own_function("gp", home)) {
    return("A `gp()` term stands by itself, as in `y ~ x + gp(t)`.")
  }
  if (name == "offset") {
    return("Write it as `offset()`, with no package before it, or R takes it for a predictor.")
  }
  # The user's own function of such a name is an ordinary one.
  own <- is.name(variable[[1]]) && is_own_function(name, home)
  if (!own) names(Filter(function(names) name %in% names, foreign_terms))
}

is_own_function <- function(name, home) {
  found <- get0(name, home, mode = "function")
  is.function(found) && !is.primitive(found) && !isNamespace(environment(found))
}
