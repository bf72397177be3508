# Keeps a saved fit free of the workspace in which it was made.

# A new environment with only those objects of `home` that the expressions name. `columns` come
# from the data and are never taken from anywhere else.
portable_environment <- function(expressions, home, columns, visited = list()) {
  kept <- new.env(parent = globalenv())
  variables <- unique(unlist(lapply(expressions, all.vars)))
  functions <- unique(unlist(lapply(expressions, called_functions)))
  for (name in c(setdiff(variables, columns), functions)) {
    value <- get0(name, home, mode = if (name %in% functions) "function" else "any")
    if (is.function(value)) value <- portable_function(value, name, visited)
    if (!is.null(value)) assign(name, value, kept)
  }
  kept
}

called_functions <- function(expression) {
  if (!is.call(expression)) {
    return(NULL)
  }
  # all.names() walks a long formula without the recursion that would overflow R's stack.
  setdiff(all.names(expression), all.vars(expression))
}

# A package's function is stored as a reference, so that it follows the package's updates. A
# user's function is stored with the objects that it names.
portable_function <- function(f, name, visited) {
  home <- environment(f)
  if (is.null(home) || identical(f, get0(name, baseenv()))) {
    return(if (!identical(f, get0(name, baseenv()))) f)
  }
  if (isNamespace(home) && name %in% getNamespaceExports(home)) {
    target <- call("::", as.name(getNamespaceName(home)), as.name(name))
    return(rlang::new_function(formals(function(...) NULL), rlang::call2(target, quote(...)), baseenv()))
  }
  for (seen in visited) {
    if (identical(seen$original, f)) {
      return(seen$copy)
    }
  }
  copy <- utils::removeSource(f)
  own <- new.env(parent = globalenv())
  environment(copy) <- own
  visited <- c(visited, list(list(original = f, copy = copy)))
  named <- portable_environment(c(body(f), formals(f)), home, names(formals(f)), visited)
  list2env(as.list(named, all.names = TRUE), own)
  copy
}

# do.call() puts values, and with a formula its whole environment, in place of their names.
portable_call <- function(call) {
  if (is.function(call[[1]])) call[[1]] <- quote(bayesmlp::bayesmlp)
  if (inherits(call$formula, "formula")) call$formula <- as.call(as.list(call$formula))
  call
}
