#' Fit by the Laplace approximation
#'
#' Approximates the posterior by a Gaussian around each of several modes, in a fraction of MCMC's
#' time (MacKay 1992). Its default network has one layer of 20 units, or as few as 8 if that would
#' make more than 400 weights. Classes get 8: with more, the evidence favours too smooth a fit.
#'
#' From each random start, L-BFGS alternates with re-estimation of the prior's precisions and the
#' noise, and ends at a mode of the prior that is reported. With up to 1000 weights, a search first
#' tries four starts, from very smooth to rough, and goes on with the one of highest evidence.
#' Re-estimation always uses the outer-product Hessian; `hessian` chooses the final Gaussian's.
#'
#' Predictions use the network linearised around each mode, since passing the Gaussian through the
#' network itself gives bands that are far too wide. Two classes use MacKay's moderated sigmoid;
#' several are integrated over the outputs' full covariance. The modes are mixed with equal weights:
#' their evidences differ so much that weighting would keep only one. Joint draws number about 1000.
#'
#' Where classes are nearly separable the posterior is far from Gaussian, and the probabilities come
#' out too underconfident: 0.9 where MCMC gives 0.99. The evidence would then favour ever larger output weights,
#' so for classes their scale is estimated as at most 12 times the prior's. You are warned if the Gaussian takes
#' more than 0.05, on average, from the probabilities that the modes give the training rows' likeliest classes.
#'
#' Hidden units tend to fit the noise. So where the family has parameters to estimate, the scales are estimated as if
#' there were 1.4 times as many well-determined weights, and a standardised number's output scale is at most 4 times
#' the prior's. With Gaussian or Student noise, you are warned if its logarithm has a standard deviation above 0.25
#' over the modes, as when one has missed the signal. So you are if crosses of neighbouring training rows get a
#' predictive variance over 1.2 times that of the response itself.
#'
#' The noise and scales are taken as known, which needs enough rows. You are warned, and pointed to MCMC, if
#' the effective parameters leave fewer than 15 rows, take 40% of them and leave fewer than 100, or take 70%. So
#' you are if events are so rare, or counts so unsure, that the Gaussian moves their expected total by over a quarter.
#'
#' If the exact or finite-difference Hessian leaves the posterior precision indefinite, you are
#' warned, and directions of negative curvature keep their prior variance.
#'
#' Each re-estimation takes time in proportion to rows times weights squared. With the outer product
#' and fewer rows than weights, the roles are exchanged, so wide designs stay affordable. A
#' covariance of more than a million numbers is not stored, but worked out again when it is needed.
#'
#' @param hessian (string) `"outer_product"`, `"exact"` or `"finite_difference"`; see
#'   [mlp_hessian()].
#' @param modes (integer) How many modes to find and mix; 1 is the textbook method.
#' @return An object for the `method` argument of [bayesmlp()].
#' @references MacKay, D. J. C. (1992). A practical Bayesian framework for backpropagation networks.
#'   *Neural Computation*, 4.
#' @seealso [evidence()], [vcov.bayesmlp()], and `vignette("laplace-or-mcmc")`.
#' @examples
#' fit <- bayesmlp(dist ~ speed, cars, method = "laplace", seed = 1)
#' summary(fit)
#' @export
method_laplace <- function(hessian = "outer_product", modes = 4) {
  new_method("laplace", hessian = check_choice(hessian, hessian_types), modes = check_count(modes))
}

laplace_definition <- function() {
  list(
    settings = method_laplace,
    check_prior = function(prior) {
      prior <- as_prior(prior)
      if (prior$name %in% c("student", "sparse")) {
        refuse("{.fn {paste0('prior_', prior$name)}} has no Gaussian approximation. Use {.code method = \"mcmc\"}.")
      }
      prior
    },
    default_prior = function(network) prior_normal(),
    default_hidden = function(model) if (has_classes(model)) 8 else width_within(model, 400, 8, 20),
    fields = c("precisions", "modes", "covariances", "excess_totals", "diagnostics", "failed_starts", "pruned"),
    fit = fit_laplace,
    imputes = TRUE,
    imputed_rows = fractional_rows,
    problems = function(fit, moved) laplace_problems(fit),
    outputs = linearised_outputs,
    samples = FALSE,
    draw_count = function(fit) ncol(fit$parameters) * draws_per_mode(fit),
    describe = function(fit) {
      cli::pluralize(
        "Laplace, {ncol(fit$parameters)} mode{?s}, {sub('_', '-', fit$method$hessian)} Hessian"
      )
    },
    penalty = laplace_penalty,
    moved = approximate_again,
    verdict = laplace_verdict,
    details = function(fit) fit$modes,
    print_details = print_modes
  )
}

fit_laplace <- function(model, run) {
  check_covariance_memory(model, model$method$modes)
  tasks <- numbered_tasks(model$method$modes)
  results <- run_laplace(model, tasks, run, "Finding modes")
  failures <- field_of(results, "failure")
  if (length(failures) == length(results)) {
    refuse(c("No mode was found. {failures[1]}", i = overflow_advice))
  }
  results <- Filter(function(result) is.null(result$failure), results)
  laplace_result(model, results, list(
    precisions = matrix(field_of(results, "precisions"), ncol = length(results)),
    failed_starts = length(failures), pruned = NULL
  ), run)
}

run_laplace <- function(fit, tasks, run, label, keep = covariance_size(fit) <= 1e6) {
  problem <- core_problem(fit)
  settings <- list(
    hessian = fit$method$hessian, seed = fit$seed, keep_covariance = keep,
    least_precisions = least_precisions(fit, problem$prior)
  )
  if (is.null(tasks[[1]]$mode)) problem <- with_sparse_start(problem, fit)
  run_tasks(core_laplace, problem, settings, tasks, run, label)
}

# Once a network separates its classes, the outer product sees no curvature, and re-estimation would inflate the
# output weights without end. With noise that is estimated, it reaches stray rows by large weights that cancel only
# at the training rows.
least_precisions <- function(fit, blocks) {
  largest <- if (has_classes(fit)) 12 else if (fit$standardize && learned_count(fit) > 0) 4 else Inf
  (blocks$labels$kind == "output") * blocks$precisions / largest^2
}

# The numbers in one mode's covariance; the core takes the rows' side by the same rule.
covariance_size <- function(fit) {
  size <- total_size(fit)
  rows <- as.numeric(nrow(fit$rows$frame) + (fractional_copies - 1) * sum(has_missing(fit$rows))) * fit$network$outputs
  from_rows <- identical(fit$method$hessian, "outer_product") && rows < 0.8 * size
  if (from_rows) rows * (size + rows) else size^2
}

check_covariance_memory <- function(fit, modes) {
  check_memory(
    (2 * modes + 3) * covariance_size(fit),
    sprintf("The Hessians of %.0f weights", parameter_count(fit$network)),
    "Use fewer `hidden` units or `modes`, or method = \"mcmc\", which needs no Hessian"
  )
}

# `others` are the fields that the approximations themselves do not give.
laplace_result <- function(model, results, others, run) {
  networks <- networks_of(model, results)
  log_likelihoods <- vapply(seq_along(results), log_likelihood, 1, fit = draft_fit(model, networks))
  modes <- data.frame(
    log_evidence = log_likelihoods + field_of(results, "log_occam_factor"),
    effective_parameters = field_of(results, "effective_parameters"), status = field_of(results, "status"),
    iterations = field_of(results, "iterations"), negative_eigenvalues = field_of(results, "negative_eigenvalues")
  )
  result <- c(networks, others, list(
    default_network = which.max(modes$log_evidence), modes = modes,
    covariances = if (!is.null(results[[1]]$covariance)) lapply(results, `[[`, "covariance")
  ))
  draft <- draft_fit(model, result)
  c(result, list(excess_totals = excess_totals(draft, run$cores), diagnostics = diagnose_laplace(draft, run$cores)))
}

# The prior stays as the first search left it.
approximate_again <- function(fit, change, modes, run) {
  model <- change$model
  others <- list(precisions = fit$precisions, failed_starts = fit$failed_starts, pruned = change$pruned)
  results <- approximate_modes(draft_fit(model, c(networks_of(model, modes), others)), seq_along(modes), run)
  laplace_result(model, Map(utils::modifyList, results, lapply(modes, `[`, c("status", "iterations"))), others, run)
}

approximate_modes <- function(fit, indices, run, ...) {
  results <- run_laplace(fit, stored_mode_tasks(fit, indices), run, "Factorising", ...)
  failures <- field_of(results, "failure")
  if (length(failures) > 0) refuse("{failures[1]}")
  results
}

laplace_problems <- function(fit) {
  unfinished <- sum(fit$modes$status != "converged")
  negative <- fit$modes$negative_eigenvalues
  c(
    too_few_rows(fit), too_few_events(fit), diagnostic_sentences(fit), failed_starts(fit$failed_starts),
    if (unfinished > 0) {
      cli::pluralize(
        "{unfinished} search{?es} reached the iteration limit short of a mode, so the evidence is ",
        "rough; try fewer hidden units, or method = \"mcmc\"."
      )
    },
    if (any(negative > 0)) {
      cli::pluralize(
        "The posterior precision was not positive definite at {sum(negative > 0)} mode{?s}. Up to ",
        "{max(negative)} negative eigenvalue{?s} of the Hessian {?was/were} set to zero, which keeps ",
        "the prior's variance in those directions; hessian = \"outer_product\" avoids this."
      )
    }
  )
}

laplace_verdict <- function(fit) {
  least <- least_precisions(fit, fit_prior_blocks(fit))
  as_verdict(c(
    laplace_problems(fit) %||% "every search reached a mode.",
    if (has_classes(fit) && any(fit$precisions <= least)) {
      "The output scale is at its bound, so the classes are nearly separable and MCMC would give sharper probabilities."
    }
  ))
}

print_modes <- function(modes, digits) {
  with_range <- function(values, lead) {
    paste0(
      round(lead, 1),
      if (length(values) > 1) sprintf(" (%.1f to %.1f over the modes)", min(values), max(values))
    )
  }
  best <- which.max(modes$log_evidence)
  cat(
    "\nAt the best mode:",
    "\nEffective number of parameters: ",
    with_range(modes$effective_parameters, modes$effective_parameters[best]),
    "\nLog evidence: ", with_range(modes$log_evidence, modes$log_evidence[best]), "\n",
    sep = ""
  )
}
