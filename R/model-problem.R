# From a model's specification to the core's problem.

# The training problem as the C++ core sees it, on the standardised scale.
core_problem <- function(fit, rows = fit$rows) {
  scaling <- fit$scaling
  definition <- family_definition(fit$family)
  rows <- core_rows(fit, rows)
  own_targets <- !is.null(definition$core_targets)
  targets <- if (own_targets) definition$core_targets(rows$observed, fit$response) else rows$observed$targets
  # Missing values are imputed before the contrast. Without them, it needs no copy of the design.
  blocks <- contrast_blocks(fit)
  waits <- any(has_missing(rows))
  x <- design_matrix(fit$design, rows$frame, scaling$x, if (!waits) blocks)
  problem <- c(core_inputs(fit, rows, x), list(
    network = fit$network,
    targets = standardise(targets, scaling$targets),
    constants = if (!is.null(definition$constants)) definition$constants(fit$response, scaling),
    weights = case_weights(rows) * (rows$power %||% 1),
    family_parameters = fit_parameter_table(fit),
    prior = if (!is.null(fit$prior)) fit_prior_blocks(fit),
    signs = weight_signs(fit)
  ))
  if (waits) {
    problem$x <- contrasted(problem$x, blocks)
    x <- contrasted(x, blocks)
  }
  with_terms(problem, from_terms(fit, "core", rows, x))
}

# A function from standardised inputs to the problem that evaluates them, under the first coef_count() parameters.
input_problem <- function(fit) {
  blocks <- contrast_blocks(fit)
  terms <- design_terms(fit)
  used <- which(is_common(fit$design))
  function(x) {
    if (length(used) < ncol(x)) x <- x[, used, drop = FALSE]
    with_terms(list(network = fit$network, x = contrasted(x, blocks)), terms)
  }
}

coef_count <- function(fit) {
  parameter_count(fit$network) + NROW(from_terms(fit, "direct", combine = rbind))
}

# Those parameters, for some `networks`.
input_parameters <- function(fit, networks = TRUE) {
  fit$parameters[seq_len(coef_count(fit)), networks, drop = FALSE]
}
