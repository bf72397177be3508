# Parts of a formula that are taken from larger objects, such as cfg$k, d$x or mean(other$age). Each becomes a
# variable of its own, named as it was written, so that a fit needs its value and not the object.

extractors <- c("$", "[[", "[", "@")
formula_operators <- c("~", "+", "-", "*", "/", ":", "^", "%in%", "(", "|", "||")

# The `formula` with those names, whose values are in its environment, and the `parts` that they stand for.
name_parts <- function(formula, data) {
  formula <- without_source(formula)
  home <- environment(formula) %||% globalenv()
  if (all(setdiff(all.names(formula), all.vars(formula)) %in% formula_operators)) {
    return(list(formula = formula))
  }
  values <- new.env(parent = home)
  parts <- list()
  size <- nrow(data) %||% NROW(trial_value(formula[[2]], NULL, home))
  name_part <- function(call) {
    name <- part_name(call)
    # update() brings the values that the fit kept.
    value <- get0(name, home) %||% part_value(call, data, home, size)
    if (!is.null(value)) {
      parts[[name]] <<- call
      assign(name, value, values)
      as.name(name)
    }
  }
  formula <- map_variables(formula, function(variable) {
    plain <- all(all.vars(variable) %in% names(data)) && !any(extractors %in% all.names(variable))
    named <- if (plain) variable else replace_calls(variable, name_part)
    if (identical(named, variable)) {
      return(variable)
    }
    # A function may evaluate its arguments in a way of its own.
    before <- trial_value(variable, data, home)
    if (is.null(before) || identical(unname(trial_value(named, data, values)), unname(before))) named else variable
  })
  environment(formula) <- values
  list(formula = formula, parts = parts[intersect(names(parts), all.names(formula))])
}

part_name <- function(call) {
  gsub("`", "", deparse1(call), fixed = TRUE)
}

# The value of a call that is a constant, or that takes a column for the `size` rows out of a table. Otherwise NULL.
part_value <- function(call, data, home, size) {
  named <- free_variables(call)
  objects <- lapply(rlang::set_names(named), function(name) data[[name]] %||% get0(name, home))
  is_table <- vapply(objects, function(object) is.recursive(object) && !inherits(object, "POSIXlt"), NA)
  by_row <- named %in% names(data) | !is_table & vapply(objects, NROW, 1) == size
  extracts <- rlang::is_call(call, extractors)
  # A matrix has a value for each row, and yet one of its columns is a part of it.
  whole <- if (extracts && is.name(call[[2]])) named == as.character(call[[2]]) & lengths(lapply(objects, dim)) == 2
  if (length(named) == 0 || any(by_row & !(whole %||% FALSE)) || rlang::is_call(call, "function")) {
    return(NULL)
  }
  value <- trial_value(call, data, home)
  takes_table <- any(vapply(Filter(is.name, as.list(call[-1])), function(argument) {
    isTRUE(is_table[as.character(argument)][[1]] && !is.function(objects[[as.character(argument)]]))
  }, NA))
  if (NROW(value) != size || extracts || takes_table) value
}

# NULL if it fails. The model frame will give any error or warning in its turn.
trial_value <- function(expression, data, home) {
  withr::with_preserve_seed(tryCatch(suppressWarnings(eval(expression, data, home)), error = function(error) NULL))
}

# The formula with `change(variable)` in place of each variable that is a call.
map_variables <- function(expression, change) {
  if (!rlang::is_call(expression, formula_operators)) {
    return(if (is.call(expression)) change(expression) else expression)
  }
  # A long sum nests to the left, too deeply for recursion.
  sums <- list()
  while (rlang::is_call(expression, c("+", "-"), 2)) {
    sums[[length(sums) + 1]] <- expression
    expression <- expression[[2]]
  }
  if (length(sums) == 0) {
    for (i in seq_along(expression)[-1]) expression[[i]] <- map_variables(expression[[i]], change)
    return(expression)
  }
  Reduce(
    function(left, sum) as.call(list(sum[[1]], left, map_variables(sum[[3]], change))), rev(sums),
    map_variables(expression, change)
  )
}

# Puts `change(call)` in place of each outermost call for which that is not NULL. Calls that name one of the `locals`,
# or a local variable of a function within, are not offered.
replace_calls <- function(call, change, locals = character()) {
  changed <- if (length(locals) == 0 || !any(free_variables(call) %in% locals)) change(call)
  if (!is.null(changed) || length(locals) > 0 && rlang::is_call(call, "<<-")) {
    return(changed %||% call)
  }
  if (rlang::is_call(call, c("function", "{"))) {
    locals <- c(locals, if (rlang::is_call(call, "function")) names(call[[2]]), assigned_names(call))
  }
  for (i in which(vapply(as.list(call), is.call, NA))) call[[i]] <- replace_calls(call[[i]], change, locals)
  call
}

assigned_names <- function(call) {
  codetools::findLocals(if (rlang::is_call(call, "function")) call[[3]] else call)
}

# Like all.vars(), less the fields after `$` and the local variables of any function.
free_variables <- function(expression) {
  if (!any(c("$", "@", "::", "function", "{", "<-") %in% all.names(expression))) {
    return(all.vars(expression))
  }
  found <- suppressWarnings(codetools::findGlobals(rlang::new_function(NULL, expression, baseenv()), merge = FALSE))
  intersect(all.names(expression), found$variables)
}

# A function's source reference would bring the whole script that it was in.
without_source <- function(expression) {
  if (!is.call(expression) || !any(c("function", "{") %in% all.names(expression))) {
    return(expression)
  }
  strip <- function(call) {
    if (rlang::is_call(call, "function")) {
      call("function", as.pairlist(lapply(call[[2]], without_source)), without_source(call[[3]]))
    } else if (rlang::is_call(call, "{")) {
      as.call(lapply(as.list(call), without_source))
    }
  }
  map_variables(expression, function(variable) replace_calls(variable, strip))
}

# As the user wrote it.
with_parts <- function(formula, parts) {
  if (length(parts) > 0) formula[] <- lapply(formula, function(side) do.call(substitute, list(side, parts)))
  formula
}

# New rows may bring a part's table, as a column of theirs.
with_part_columns <- function(newdata, design) {
  for (name in setdiff(intersect(names(design$parts), names(design$prototypes)), names(newdata))) {
    part <- design$parts[[name]]
    if (rlang::is_call(part, extractors) && all.vars(part)[1] %in% names(newdata)) {
      newdata[[name]] <- eval(part, newdata, environment(design$terms))
    }
  }
  newdata
}
