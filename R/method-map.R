#' Fit one network, with weight decay
#'
#' Minimises the energy, mean loss + `decay` times the sum of all squared weights, on the
#' standardised data. The result is the best network of several starts, with no uncertainty. Its
#' default network has one layer of 20 units, or as few as 8 for a wide design.
#' nnet's `decay` is this one times the number of rows.
#'
#' @section Losses:
#' By default the loss is the squared residual for the gaussian family, and otherwise the negative
#' log-likelihood. For the gaussian family, `loss` may instead be a function of the norm of a row's
#' standardised residuals, `r`:
#'
#' * `"absolute"`: `r`, with its corner rounded within 0.001.
#' * `"huber"`: `r^2` up to 0.1, a tenth of the response's standard deviation, then a straight line.
#' * Any non-decreasing R function. It is tabulated once, as a monotone spline.
#'
#' These losses give no predictive density. With the squared loss, [sigma()] is the root mean
#' squared residual, on held-out rows if the decay was cross-validated.
#'
#' @section Cross-validation:
#' Each fold is standardised by its own training rows, and follows the decays from the largest down,
#' starting each from the last. Folds are stratified for classes. Terms such as `splines::ns()`
#' keep the knots of the whole data. The curve is in the fit as `$cv`, and
#' `plot(fit, type = "cv")` draws it. The squared loss is shown in the response's own units.
#'
#' @section Annealing:
#' Each jump restarts some hidden units and descends again. A higher minimum is accepted with a
#' probability that falls as the search cools, and the lowest one is kept. Folds are not annealed.
#'
#' @param decay (numeric) One value is used as given; several are cross-validated. `NULL`
#'   cross-validates two in each power of ten, from 30 (or about the number of inputs, if that is
#'   more) down to 0.0001, over the number of rows.
#' @param folds (integer or vector) The number of folds, or a fold id for each row.
#' @param loss (string or function) See the section on losses.
#' @param optimizer (string) `"lbfgs"`, or `"cg"` for nonlinear conjugate gradients.
#' @param anneal (flag or integer) Whether to use simulated annealing, or how many jumps each start
#'   makes; `TRUE` is 40.
#' @param starts (integer) The number of random starts. `$starts` has each one's status and energy.
#' @param rule (string) `"min"` takes the decay with the lowest held-out loss; `"1se"`, the largest
#'   within one standard error of that.
#' @param norm (number) The p of the norm that `loss` is applied to, from 1 to `Inf`.
#' @param iterations (integer) The most iterations for each search.
#' @return An object for the `method` argument of [bayesmlp()].
#' @seealso [prune_weights()], [retrain()] and `vignette("inside-the-network")`.
#' @examples
#' fit <- bayesmlp(mpg ~ wt + hp, mtcars, hidden = 3, method = "map", seed = 1)
#' plot(fit, type = "cv")
#' update(fit, method = method_map(decay = 0.001, loss = "huber"))
#' @export
method_map <- function(decay = NULL, folds = 10, loss = NULL, optimizer = "lbfgs", anneal = FALSE,
                       starts = 4, rule = "min", norm = 2, iterations = 3000) {
  if (!is.null(decay) && (!is.numeric(decay) || length(decay) == 0 || !all(is.finite(decay) & decay >= 0))) {
    refuse("{.arg decay} must be one or more numbers, 0 or more, or NULL.")
  }
  if (length(folds) == 1) folds <- check_count(folds, 2)
  new_method(
    "map",
    decay = if (!is.null(decay)) sort(unique(as.numeric(decay)), decreasing = TRUE), folds = folds,
    loss = loss_table(loss, norm), optimizer = check_choice(optimizer, c("lbfgs", "cg")),
    anneal = if (rlang::is_bool(anneal)) 40L * anneal else check_count(anneal, 0),
    starts = check_count(starts), rule = check_choice(rule, c("min", "1se")),
    iterations = check_count(iterations)
  )
}

map_definition <- function() {
  list(
    settings = method_map,
    check_prior = function(prior) {
      if (!is.null(prior)) {
        refuse("The map method takes no {.arg prior}. Use {.code method_map(decay = )}, or another method.")
      }
    },
    default_hidden = modest_width,
    fit = fit_map,
    outputs = network_outputs,
    samples = FALSE,
    draw_count = function(fit) 1L,
    penalty = map_penalty,
    with_modes = function(fit, results, run) with_best_start(fit, results, NULL),
    describe = describe_map,
    verdict = map_verdict,
    details = function(fit) fit$starts,
    print_details = function(details, digits) {
      cat("\nStarts:\n")
      print(details, digits = digits + 2)
    }
  )
}

fit_map <- function(fit, run) {
  method <- fit$method
  if (!is.null(method$loss) && fit$family$name != "gaussian") {
    refuse("{.arg loss} is for the gaussian family, not the {fit$family$name} family.")
  }
  fit$decay <- method$decay
  if (length(fit$decay) != 1) fit <- cross_validate(fit, run)
  tasks <- numbered_tasks(method$starts)
  # A small network can afford to be exact.
  small <- parameter_count(fit$network) <= 100
  settings <- search_settings(fit, fit$decay, if (small) 1e-9 else 1e-5, method$anneal)
  results <- run_tasks(core_minimise_energy, energy_problem(fit), settings, tasks, run, "Minimising")
  with_best_start(fit, results, cv_problems(fit))
}

search_settings <- function(fit, decay, tolerance, jumps) {
  # Without a hidden layer the minimum is unique and quickly found.
  if (length(fit$network$hidden) == 0) tolerance <- 1e-14
  c(fit$method[c("optimizer", "iterations")], list(
    decay = decay, tolerance = tolerance, jumps = jumps, seed = fit$seed
  ))
}

# The problem whose error is the summed loss: a noise precision of 2 gives the squared residual.
energy_problem <- function(fit, ...) {
  problem <- core_problem(fit, ...)
  if (identical(fit$method$name, "map") && fit$family$name == "gaussian") {
    problem$noise <- fixed_noise(rep(2, fit$network$outputs))
    problem$loss <- fit$method$loss
  }
  problem
}

map_penalty <- function(fit, index) {
  noise <- if (fit$family$name == "gaussian") rep(2, fit$network$outputs) else fit$sigma[, index]^-2
  list(
    weight_precisions = rep(2 * fit$decay * sum(case_weights(fit$rows)), nrow(fit$parameters)),
    noise_precisions = noise, df = fit$df[index] %||% 0
  )
}

# Any `earlier` problems join those of the search in one warning.
with_best_start <- function(fit, results, earlier) {
  fit$starts <- data.frame(
    energy = vapply(results, start_energy, 1, fit = fit), status = field_of(results, "status"),
    iterations = field_of(results, "iterations")
  )
  if (all(fit$starts$status == "failed")) {
    refuse(c("The energy overflowed at every start.", i = overflow_advice))
  }
  fit <- with_networks(fit, results[which.min(fit$starts$energy)])
  fit$default_network <- 1L
  if (fit$family$name == "gaussian") fit$sigma <- residual_scale(fit)
  warn_of(c(search_problems(fit), earlier))
  fit
}

# The core's value leaves out the loss's terms that the weights do not affect.
start_energy <- function(result, fit) {
  weights <- case_weights(fit$rows)
  constant <- error_constant(fit$family, fit$rows$observed$targets, weights, result$df)
  scale_terms <- if (fit$family$name == "student") -sum(log(result$noise_precisions)) / 2 else 0
  (result$value + constant) / sum(weights) + scale_terms
}

residual_scale <- function(fit) {
  if (!has_density(fit)) {
    return(matrix(0, 0, 1))
  }
  residuals <- fit$rows$observed$targets - c(mixture_source(fit, 1L)(fit$rows)$mean)
  in_sample <- sqrt(colSums(fit$rows$weights * residuals^2) / sum(fit$rows$weights))
  sigma <- fit$family$sigma %||% fit$held_out_sigma %||% in_sample
  # An exact fit would otherwise have an infinite density.
  cbind(pmax(sigma / fit$scaling$link$scale, sqrt(.Machine$double.eps)))
}

search_problems <- function(fit) {
  status <- fit$starts$status
  c(
    failed_starts(sum(status == "failed")),
    if (status[which.min(fit$starts$energy)] == "iteration limit") {
      "The best start reached the iteration limit; raise `iterations` or `decay` in method_map()."
    }
  )
}

map_verdict <- function(fit) {
  as_verdict(c(search_problems(fit), cv_problems(fit)) %||% "the best start reached a minimum.")
}

describe_map <- function(fit) {
  paste0(
    "MAP, decay ", signif(fit$decay, 3),
    if (!is.null(fit$cv)) paste0(" by ", length(unique(fit$folds)), "-fold cross-validation"),
    if (!has_density(fit)) paste0(", ", fit$method$loss$name, " loss"),
    if (fit$method$anneal > 0) ", annealed"
  )
}
