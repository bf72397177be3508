#' @rdname accessors
#' @export
update.bayesmlp <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter.
  object <- open_fit(object)
  call <- object$call
  caller <- parent.frame()
  changes <- match.call(expand.dots = FALSE)$...
  if (length(changes) > 0 && !rlang::is_named(changes)) {
    refuse("Name each argument to change, as in {.code update(fit, hidden = 10)}.")
  }
  if (!missing(formula.) && object$design$interface != "formula") {
    refuse("The model was fitted to {.arg x} and {.arg y}, so it has no formula to change.")
  }
  if (!missing(formula.)) {
    call$formula <- stats::update(formula(object), without_gp_dot(stats::as.formula(formula.)))
    environment(call$formula) <- list2env(as.list(environment(call$formula)), parent = caller)
  }
  if (object$design$interface != "formula" && any(c("x", "y") %in% names(changes))) {
    # They may have been given by position, in the places of the formula and the data.
    by_position <- names(call) %in% c("formula", "data")
    names(call)[by_position] <- setdiff(c("x", "y"), names(call))
  }
  for (name in names(changes)) call[name] <- changes[name]
  if (check_flag(evaluate)) eval(call, caller) else call
}
