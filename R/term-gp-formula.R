# The gp() term, as it stands in a formula.

# The `formula` without it, the columns of `data` that a dot may then stand for, and the start of the design's `gp`.
split_gp <- function(formula, data) {
  home <- environment(formula)
  calls <- list()
  rest <- formula
  if (has_markers(formula[[3]], "gp")) {
    rest[[3]] <- map_variables(formula[[3]], function(variable) {
      if (!is_gp(variable, home)) return(variable)
      calls <<- c(calls, variable)
      1
    })
  }
  if (length(calls) == 0) {
    return(list(formula = formula, data = data))
  }
  codes <- term_codes(terms <- stats::terms(formula, allowDotAsName = TRUE))
  own <- codes[vapply(term_variables(terms), is_gp, NA, home)[codes[, "variable"]], "term"]
  if (length(own) > 1 || sum(codes[, "term"] %in% own) > 1) {
    refuse("A model takes one {.fn gp} term, which stands by itself, as in {.code y ~ x + gp(t)}.")
  }
  gp <- if (length(own) == 1) gp_arguments(term_variables(terms)[[codes[codes[, "term"] == own, "variable"]]])
  if (any(all.vars(formula[[2]]) %in% all.vars(gp$call))) refuse("{.code {gp$label}} must not use the response.")
  list(formula = rest, data = data[!names(data) %in% setdiff(all.vars(gp$call), all.vars(rest))], gp = gp)
}

is_gp <- function(expression, home) {
  rlang::is_call(expression, "gp", ns = c("", "bayesmlp")) && !(is.name(expression[[1]]) && is_own_function("gp", home))
}

# A dot is left out of the `call`, where update() and other packages would take it for something else.
gp_arguments <- function(call) {
  label <- valid_text(deparse1(call))
  arguments <- rlang::call_args(call)
  named <- rlang::names2(arguments)
  coordinates <- unname(arguments[named == ""])
  if (identical(coordinates, list(quote(.)))) coordinates <- list()
  is_plain <- function(part) !rlang::is_call(part, c("|", "||", ":")) && length(setdiff(all.vars(part), ".")) > 0
  if (!all(named %in% c("", "by")) || anyDuplicated(named[named != ""]) || !all(vapply(coordinates, is_plain, NA))) {
    refuse(c(
      "{.code {label}} is not understood.",
      i = "Write {.code gp(t)}, {.code gp(lon, lat)}, {.code gp(t, by = id)} or {.code gp(.)}. There is nothing to set."
    ))
  }
  list(
    call = as.call(c(quote(gp), coordinates, arguments[named == "by"])), label = label, coordinates = coordinates,
    by = if ("by" %in% named) grouping_parts(arguments$by)
  )
}

gp_calls <- function(design) {
  c(design$gp$coordinates, design$gp$by)
}

gp_variables <- function(design) {
  as.character(unique(unlist(lapply(gp_calls(design), all.vars))))
}

# For update(), which would put the old formula in the place of that dot.
without_gp_dot <- function(formula) {
  formula[[length(formula)]] <- map_variables(formula[[length(formula)]], function(variable) {
    if (is_gp(variable, environment(formula))) gp_arguments(variable)$call else variable
  })
  formula
}
