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
method_laplace <- function(hessian = "outer_product", modes = 4, textbook = modes == 1) {
  new_method(
    "laplace", hessian = check_choice(hessian, hessian_types), modes = check_count(modes),
    textbook = check_flag(textbook)
  )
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
    default_hidden = laplace_width,
    fields = c(
      "precisions", "regressions", "drawn_scales", "output_sds", "modes", "covariances", "failed_starts", "pruned"
    ),
    fit = fit_laplace,
    imputes = TRUE,
    imputed_rows = fractional_rows,
    problems = function(fit, moved) laplace_problems(fit),
    outputs = linearised_outputs,
    drawn_groups = with_drawn_groups,
    eliminates_levels = TRUE,
    samples = FALSE,
    draw_count = function(fit) ncol(fit$parameters) * draws_per_mode(fit),
    describe = function(fit) {
      cli::pluralize(
        "{if (fit$method$textbook) 'textbook ' else ''}Laplace, {ncol(fit$parameters)} mode{?s}, {sub('_', '-', fit$method$hessian)} Hessian"
      )
    },
    penalty = laplace_penalty,
    moved = approximate_again,
    verdict = function(fit) as_verdict(laplace_problems(fit) %||% "every search reached a mode."),
    details = function(fit) fit$modes,
    print_details = print_modes
  )
}

# A round costs rows x weights^2 for each output. Classes gain little from more than 8 units.
laplace_width <- function(model) {
  fewest <- width_within(model, 800, 4, 8)
  if (has_classes(model)) fewest else width_within(model, 400, fewest, 20)
}

fit_laplace <- function(model, run) {
  tasks <- numbered_tasks(model$method$modes)
  results <- run_laplace(model, tasks, run, "Finding modes")
  failures <- field_of(results, "failure")
  if (length(failures) == length(results)) {
    refuse(c("No mode was found. {failures[1]}", i = overflow_advice))
  }
  results <- Filter(function(result) is.null(result$failure), results)
  # A mode that failed leaves more draws to each of the others.
  by_draw <- function(name) {
    each <- lapply(results, function(result) matrix(as.numeric(result[[name]]), ncol = drawn_scale_count))
    do.call(cbind, lapply(each, function(values) values[, seq_len(ceiling(1000 / length(results))), drop = FALSE]))
  }
  laplace_result(model, results, list(
    precisions = by_mode(results, "precisions"), regressions = by_mode(results, "regressions"),
    drawn_scales = if (has_groups(model)) {
      list(precisions = by_draw("drawn_precisions"), regressions = by_draw("drawn_regressions"))
    },
    failed_starts = length(failures), pruned = NULL
  ))
}

drawn_scale_count <- 1000L

by_mode <- function(results, name) {
  matrix(as.numeric(field_of(results, name)), ncol = length(results))
}

# Without `keep`, only a small covariance is returned.
run_laplace <- function(fit, tasks, run, label, keep = FALSE) {
  problem <- core_problem(fit)
  size <- core_covariance_size(problem, fit$method$hessian)
  check_memory(
    (2 * length(tasks) + 3) * size, sprintf("The Hessians of %.0f weights", total_size(fit)),
    "Use fewer `hidden` units or `modes`, or method = \"mcmc\", which needs no Hessian"
  )
  settings <- list(
    hessian = fit$method$hessian, textbook = fit$method$textbook, seed = fit$seed,
    keep_covariance = keep || size <= 1e6, draws = drawn_scale_count
  )
  if (is.null(tasks[[1]]$mode)) problem <- with_sparse_start(problem, fit)
  run_tasks(core_laplace, problem, settings, tasks, run, label)
}

# `others` are the fields that the approximations themselves do not give.
laplace_result <- function(model, results, others) {
  networks <- networks_of(model, results)
  log_likelihoods <- vapply(seq_along(results), log_likelihood, 1, fit = draft_fit(model, networks))
  shown <- c("effective_parameters", "status", "iterations", "negative_eigenvalues", "noise_df", "spread_error")
  modes <- data.frame(
    log_evidence = log_likelihoods + field_of(results, "log_occam_factor"),
    lapply(rlang::set_names(shown), field_of, results = results)
  )
  c(networks, others, list(
    default_network = which.max(modes$log_evidence), modes = modes, output_sds = by_mode(results, "output_sds"),
    covariances = if (!is.null(results[[1]]$covariance)) lapply(results, `[[`, "covariance")
  ))
}

# The prior stays as the first search left it.
approximate_again <- function(fit, change, modes, run) {
  model <- change$model
  others <- c(fit[c("precisions", "regressions", "drawn_scales", "failed_starts")], list(pruned = change$pruned))
  moved <- c(networks_of(model, modes), others, list(output_sds = by_mode(modes, "output_sds")))
  results <- approximate_modes(draft_fit(model, moved), seq_along(modes), run)
  laplace_result(model, Map(utils::modifyList, results, lapply(modes, `[`, c("status", "iterations"))), others)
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
    too_few_rows(fit), misplaced_gaussian(fit), differing_modes(fit), failed_starts(fit$failed_starts),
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
