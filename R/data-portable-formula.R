# Keeps a saved fit free of the workspace in which it was made.

# A new environment with only what the `expressions` need of `home`, when they are worked out in `data`.
portable_environment <- function(expressions, home, data) {
  calls <- Filter(is.call, unname(expressions))
  original <- rlang::new_function(NULL, as.call(c(quote(list), calls)), home)
  copies <- new.env()
  kept <- environment(portable_function(original, copies, names(data), folds = FALSE))
  drop_unused(copies, function() lapply(calls, trial_value, data, kept))
  kept
}

# Finishes the `copies` of functions. `work()` runs them, and gives what must not change.
drop_unused <- function(copies, work) {
  environments <- function() lapply(copies$functions, function(pair) environment(pair$copy))
  unread <- function(own) names(which(rlang::env_binding_are_lazy(own)))
  delayedAssign("expected", work())
  if (length(unlist(lapply(environments(), unread))) > 0) force(expected)
  for (own in environments()) {
    rm(list = unread(own), envir = own)
    list2env(as.list(own, all.names = TRUE), own)
  }
  # A list that goes whole to a function loses the fields that no code names, if that changes nothing.
  for (own in environments()) {
    for (name in names(own)) {
      whole <- own[[name]]
      pruned <- named_fields(whole, copies$words)
      if (identical(pruned, whole)) next
      force(expected)
      own[[name]] <- pruned
      if (!identical(work(), expected)) own[[name]] <- whole
    }
  }
}

named_fields <- function(value, words) {
  fields <- if (is.list(value) || is.character(value) || is.environment(value)) intersect(names(value), words)
  if (length(fields) == 0) {
    return(value)
  }
  if (is.environment(value)) {
    return(structure(list2env(named_fields(mget(fields, value), words), parent = emptyenv()), class = oldClass(value)))
  }
  if (is.character(value) || is.data.frame(value)) {
    return(value[fields])
  }
  structure(lapply(unclass(value)[fields], named_fields, words), class = oldClass(value))
}

# A copy of a user's function, whose environment has only the objects that it names. `columns` come from the data, and
# never from anywhere else. With `folds`, cfg$k is kept in place of cfg.
portable_function <- function(f, copies, columns = NULL, folds = TRUE) {
  for (pair in copies$functions) {
    if (identical(pair$original, f)) {
      return(pair$copy)
    }
  }
  home <- environment(f)
  own <- new.env(parent = globalenv())
  copy <- rlang::new_function(lapply(formals(f), without_source), without_source(body(f)), own)
  attributes(copy) <- attributes(f)[names(attributes(f)) != "srcref"]
  copies$words <- c(copies$words, code_words(body(copy)), code_words(formals(copy)))
  if (folds && is.call(body(copy))) copy <- with_folded_parts(copy, home, copies)
  copies$functions <- c(copies$functions, list(list(original = f, copy = copy)))

  globals <- global_names(copy)
  named <- unlist(lapply(c(body(copy), formals(copy)), all.names))
  for (name in setdiff(c(names(globals), named), c(columns, names(formals(copy)), names(own), "", "..."))) {
    keep_object(name, own, home, copies, globals[name])
  }
  copy
}

# For each name that is surely not local, whether it is only called.
global_names <- function(f) {
  called <- logical()
  note <- function(type, name, ...) called[name] <<- type == "function" && !isFALSE(unname(called[name]))
  suppressWarnings(codetools::collectUsage(f, enterGlobal = note, skipWith = TRUE))
  called
}

# `called` is NA for a name that seems to be local. Code can still read such a name from outside, as k <- k + 1 does,
# so it is bound lazily, and kept only if running the code does read it.
keep_object <- function(name, own, home, copies, called) {
  # An argument that was not given cannot be got.
  value <- tryCatch(get0(name, home, mode = if (isTRUE(called)) "function" else "any"), error = function(error) NULL)
  if (is.null(value) || is.function(value) && identical(value, get0(name, baseenv()))) {
    return()
  }
  delayedAssign(name, portable_value(value, name, copies), assign.env = own)
  if (!is.na(called)) get(name, own)
}

portable_value <- function(value, name, copies) {
  if (rlang::is_string(value)) copies$words <- c(copies$words, value)
  if (rlang::is_bare_list(value)) {
    value[] <- lapply(value, portable_value, "", copies)
  }
  if (!rlang::is_closure(value)) {
    return(value)
  }
  # A package's function is stored as a reference, so that it follows the package's updates.
  home <- environment(value)
  if (!isNamespace(home)) {
    return(portable_function(value, copies))
  }
  if (!name %in% getNamespaceExports(home)) {
    return(value)
  }
  target <- call("::", as.name(getNamespaceName(home)), as.name(name))
  rlang::new_function(formals(function(...) NULL), rlang::call2(target, quote(...)), baseenv())
}

with_folded_parts <- function(f, home, copies) {
  own <- environment(f)
  fold <- function(call) {
    value <- if (rlang::is_call(call, extractors) && is_lookup(call)) trial_value(call, NULL, home)
    if (!is.null(value)) {
      own[[part_name(call)]] <- portable_value(value, "", copies)
      as.name(part_name(call))
    }
  }
  folded <- replace_calls(body(f), fold, c(names(formals(f)), assigned_names(body(f)), "..."))
  `attributes<-`(rlang::new_function(formals(f), folded, own), attributes(f))
}

# Whether a call only picks from objects, so that running it early has no other effect.
is_lookup <- function(call) {
  all(setdiff(all.names(call), all.vars(call)) %in% c(extractors, "c", ":", "-"))
}

# The names and strings in some code.
code_words <- function(code) {
  if (is.call(code) || is.pairlist(code)) {
    return(unlist(lapply(as.list(code), code_words), use.names = FALSE))
  }
  if (is.name(code) || is.character(code)) as.character(code)
}
