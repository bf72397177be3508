# The call that a fit keeps for update(). do.call() and parsnip put values in place of their names: a whole data frame,
# or a formula with its whole environment. Of those, the call keeps only what the model was fitted to.

portable_call <- function(call, model, source) {
  if (is.function(call[[1]])) call[[1]] <- quote(bayesmlp::bayesmlp)
  call[-1] <- lapply(call[-1], function(argument) {
    if (rlang::is_quosure(argument)) argument <- rlang::quo_squash(argument)
    if (inherits(argument, "formula")) as.call(as.list(argument)) else argument
  })
  is_value <- function(names) names[vapply(names, function(name) !is.language(call[[name]] %||% quote(absent)), NA)]
  for (name in is_value(c("family", "method", "prior"))) if (!is.character(call[[name]])) call[[name]] <- model[[name]]
  if (is.function(call$na.action)) {
    copies <- new.env()
    call$na.action <- portable_value(call$na.action, "", copies)
    drop_unused(copies, function() trial_value(call("act", model$rows$frame), list(act = call$na.action), baseenv()))
  }
  tables <- is_value(c(if (source$interface != "formula") "formula", "data", "x", "y"))
  if (length(tables) > 0) {
    call <- with_fitted_rows(call, model, source)
    for (name in is_value(c("weights", "offset"))) call[name] <- slice_rows(list(call[[name]]), model$rows$index)
    if (length(is_value("subset")) > 0) call$subset <- NULL
  }
  call[-1] <- lapply(call[-1], function(argument) if (is.call(argument)) without_source(argument) else argument)
  call
}

with_fitted_rows <- function(call, model, source) {
  data <- training_variables(model)
  if (source$interface != "formula") {
    call[names(call) %in% c("formula", "data", "x", "y")] <- NULL
    call[c("x", "y")] <- list(model$rows$data, model$rows$other_data[[1]])
    return(call)
  }
  named <- unlist(lapply(as.list(call)[c("weights", "offset", "subset")], all.vars))
  others <- setdiff(intersect(named, names(source$data)), names(data))
  data[others] <- droplevels(source$data[model$rows$index, others, drop = FALSE])
  # A dot's exceptions, as in y ~ . - name, would need their columns.
  call$formula <- as.call(as.list(model_formula(model$design)))
  call$data <- data
  call
}

called_by_parsnip <- function() {
  any(vapply(sys.frames(), function(frame) environmentName(topenv(frame)) == "parsnip", NA))
}

# parsnip's call names objects that exist only while it fits, so update() needs their values.
self_contained_call <- function(call, caller) {
  call[-1] <- lapply(call[-1], rlang::eval_tidy, env = caller)
  call
}
