#' Fit by the Laplace approximation
#'
#' This method gives a quick fit with uncertainty, for exploring or for use inside cross-validation and simulation
#' loops. It is less accurate than MCMC. It puts a normal distribution around each of several modes of the posterior
#' (MacKay 1992), and works with every family, with [groups] and with missing values.
#'
#' A numeric response is fitted with the Gaussian family unless you name another. The default network has one layer of
#' 20 units, or 8 for classes, and as few as 4 if there are very many inputs. `vignette("laplace-or-mcmc")` shows how
#' far the result is from the exact posterior, and `vignette("methods")` says how it is found.
#'
#' MacKay's textbook method centres the normal distribution at the mode, and treats the noise and the prior's scales as
#' known. That is underconfident for classes that separate, and overconfident on few rows. The default therefore fits
#' the normal distribution to the whole posterior, and integrates over the noise and the main scales.
#'
#' A fit warns if it has too few rows to estimate the noise, if it follows single rows too closely, if its normal
#' distribution gives much weight to networks that fit badly, or if a search does not reach a mode. A fit that does not
#' warn may still differ from the exact posterior, above all far from the data.
#'
#' @param hessian (string) The Hessian at each mode: `"outer_product"`, `"exact"` or `"finite_difference"`; see
#'   [mlp_hessian()].
#' @param modes (integer) How many modes to find and mix.
#' @param textbook (flag) Whether to use MacKay's method as it is, which is the default with one mode.
#' @return An object for the `method` argument of [bayesmlp()].
#' @references MacKay, D. J. C. (1992). A practical Bayesian framework for backpropagation networks.
#'   *Neural Computation*, 4.
#' @seealso [evidence()] and [vcov.bayesmlp()].
#' @examples
#' fit <- bayesmlp(dist ~ speed, cars, method = "laplace", seed = 1)
#' summary(fit)
#' @export
method_laplace <- function(hessian = "outer_product", modes = 4, textbook = modes == 1) {
  new_method(
    "laplace", hessian = check_choice(hessian, hessian_types), modes = check_count(modes, limit = most_tasks),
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
      "precisions", "regressions", "drawn_scales", "output_sds", "modes", "covariances", "failed_starts", "pruned",
      "fields"
    ),
    fit = fit_laplace,
    imputes = TRUE,
    imputed_rows = fractional_rows,
    problems = function(fit, moved) laplace_problems(fit),
    outputs = linearised_outputs,
    draw_terms = draw_laplace_terms,
    eliminates_levels = TRUE,
    samples = FALSE,
    draw_count = function(fit) ncol(fit$parameters) * draws_per_mode(fit),
    describe = function(fit) {
      name <- if (fit$method$textbook) "textbook Laplace" else "Laplace"
      paste0(name, cli::pluralize(", {ncol(fit$parameters)} mode{?s}, {sub('_', '-', fit$method$hessian)} Hessian"))
    },
    penalty = laplace_penalty,
    moved = approximate_again,
    verdict = function(fit) as_verdict(laplace_problems(fit) %||% "every search reached a mode."),
    details = function(fit) fit$modes,
    print_details = print_modes
  )
}

# In log evidence: more than a noise that is 1.3 times too large loses on so many rows, and than chance on a few.
missed_signal <- function(rows) {
  0.25 * rows + 20
}

fit_laplace <- function(model, run) {
  tasks <- numbered_tasks(model$method$modes)
  results <- run_laplace(model, tasks, run, "Finding modes")
  failures <- field_of(results, "failure")
  if (length(failures) == length(results)) {
    refuse(c("No mode was found. {failures[1]}", i = overflow_advice))
  }
  results <- Filter(function(result) is.null(result$failure), results)
  # A mode that has missed the signal would otherwise count as much as the others.
  evidences <- laplace_result(model, results, NULL)$modes$log_evidence
  results <- results[!(evidences < max(evidences) - missed_signal(sum(case_weights(model$rows)))) %in% TRUE]
  # A mode that is left out leaves more draws to each of the others.
  by_draw <- function(name) {
    each <- lapply(results, function(result) matrix(as.numeric(result[[name]]), ncol = drawn_scale_count))
    do.call(cbind, lapply(each, function(values) values[, seq_len(ceiling(1000 / length(results))), drop = FALSE]))
  }
  result <- laplace_result(model, results, list(
    precisions = by_mode(results, "precisions"), regressions = by_mode(results, "regressions"),
    drawn_scales = if (has_latent_terms(model)) {
      list(precisions = by_draw("drawn_precisions"), regressions = by_draw("drawn_regressions"))
    },
    failed_starts = length(failures), pruned = NULL
  ))
  if (has_gp(model)) result$drawn_scales$fields <- drawn_mode_fields(draft_fit(model, result), run)
  result
}

# Those of all the joint draws.
drawn_mode_fields <- function(fit, run) {
  draws <- seq_len(draw_count(fit))
  shifts <- draw_shifts(fit, draws, run$cores)
  tasks <- lapply(stored_mode_tasks(fit), function(task) {
    c(task, list(shifts = shifts[, modes_of(fit, draws) == task$index, drop = FALSE]))
  })
  fields <- run_tasks("field", core_problem(fit), list(seed = fit$seed, stage = 2L), tasks, run, "Drawing")
  matrix(unlist(fields), ncol = length(draws))
}

# Each mode has enough for all of the joint draws, in case the others fail.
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
  if (is.null(tasks[[1]]$mode)) problem <- with_even_noise_start(with_sparse_start(problem, fit), fit, run)
  run_tasks("laplace", problem, settings, tasks, run, label)
}

# Noise that may vary can pass a signal off as its own, and a search never leaves that mode. So the inputs' scales start
# where the Gaussian family's best mode has them.
with_even_noise_start <- function(problem, model, run) {
  of_inputs <- which(problem$prior$labels$kind == "input" & problem$prior$labels$member != "")
  if (!has_noise_output(model) || length(model$network$hidden) == 0 || length(of_inputs) < 2) {
    return(problem)
  }
  plain <- as_gaussian_model(model)
  plain$scaling <- replace(learn_scaling(plain, plain$rows), "x", model$scaling["x"])
  found <- fit_laplace(plain, run)
  precisions <- found$precisions[of_inputs, found$default_network]
  problem$prior$precisions[of_inputs] <- precisions
  problem$prior$rates[problem$prior$pool[of_inputs]] <- problem$prior$shapes[of_inputs] / mean(precisions)
  problem
}

# `others` are the fields that the approximations themselves do not give.
laplace_result <- function(model, results, others) {
  networks <- c(networks_of(model, results), list(fields = by_mode(results, "fields")))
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
    too_few_rows(fit), misplaced_gaussian(fit), follows_noise(fit),
    failed_starts(fit$failed_starts),
    if (unfinished > 0) {
      cli::pluralize(
        "{unfinished} search{?es} reached the iteration limit short of a mode, so the evidence is ",
        "imprecise. Try fewer hidden units, or method = \"mcmc\"."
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
