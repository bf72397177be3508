#' Fit one network, with weight decay
#'
#' This method gives one network, the maximum a posteriori (MAP) estimate, and no uncertainty. Use it when you need only
#' point predictions, a network to take apart, or a loss of your own.
#'
#' It minimises the energy, which is the mean loss plus `decay` times the sum of all squared weights, on the
#' standardised data. The `decay` of the nnet package is this one times the number of rows. The default network has one
#' layer of 20 units, or as few as 8 if there are many inputs. The decay is chosen by cross-validation, whose curve is
#' in the fit as `$cv` and is drawn by `plot(fit, type = "cv")`. `vignette("methods")` describes the folds and
#' annealing.
#'
#' @section Losses:
#' By default the loss is the squared residual for the Gaussian family, and otherwise the negative log-likelihood. For
#' the Gaussian family, `loss` may instead be one of these functions of the norm `r` of a row's standardised residuals:
#'
#' * `"absolute"` is `r`, with its corner rounded within 0.001.
#' * `"huber"` is `r^2` up to 0.1, which is a tenth of the response's scale, and a straight line beyond.
#' * Any non-decreasing R function is allowed. It is tabulated once, as a monotone spline.
#'
#' These losses give no predictive density. With the squared loss, [sigma()] is the root mean squared residual, which is
#' taken on held-out rows if the decay was cross-validated.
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
  if (length(decay) > most_tasks) refuse("{.arg decay} has {length(decay)} values; the limit is {most_tasks}.")
  if (length(folds) == 1) folds <- check_count(folds, 2)
  new_method(
    "map",
    decay = if (!is.null(decay)) sort(unique(as.numeric(decay)), decreasing = TRUE), folds = folds,
    loss = loss_table(loss, norm), optimizer = check_choice(optimizer, c("lbfgs", "cg")),
    anneal = if (rlang::is_bool(anneal)) 40L * anneal else check_count(anneal, 0),
    starts = check_count(starts, limit = most_tasks), rule = check_choice(rule, c("min", "1se")),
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
    default_prior = function(network) NULL,
    default_hidden = function(model) width_within(model, 2000, 8, 20),
    fields = c("decay", "cv", "folds", "starts", "pruned"),
    fit = fit_map,
    imputed_rows = function(fit, rows) rows,
    problems = function(fit, moved) c(search_problems(fit), if (!moved) cv_problems(fit)),
    outputs = network_outputs,
    samples = FALSE,
    draw_count = function(fit) 1L,
    penalty = map_penalty,
    moved = moved_map,
    describe = describe_map,
    verdict = map_verdict,
    details = function(fit) fit$starts,
    print_details = function(details, digits) {
      cat("\nStarts:\n")
      print(details, digits = digits + 2)
    }
  )
}

fit_map <- function(model, run) {
  method <- model$method
  if (!is.null(method$loss) && !uses_least_squares(model)) {
    refuse("{.arg loss} is for the gaussian family, not the {model$family$name} family.")
  }
  check_allowed(model, "map")
  # Biases alone need no decay.
  decay <- method$decay %||% if (!has_inputs(model) && length(model$network$hidden) == 0) 0
  choice <- if (length(decay) == 1) list(decay = decay) else cross_validate(model, run)
  # A small network can afford to be exact.
  settings <- search_settings(model, choice$decay, method$anneal, exact = parameter_count(model$network) <= 100)
  results <- run_tasks("energy", energy_problem(model), settings, numbered_tasks(method$starts), run, "Minimising")
  others <- list(decay = choice$decay, cv = choice$cv, folds = choice$folds, pruned = NULL)
  map_result(model, results, others, function(in_sample) choice$held_out_sigma %||% in_sample)
}

# The decay stays, with the curve that chose it. The variance by which the training rows flattered
# the old network is added to the new one's, in proportion to the weights that are left.
moved_map <- function(fit, change, modes, run) {
  others <- list(decay = fit$decay, cv = fit$cv, folds = fit$folds[change$earlier_rows], pruned = change$pruned)
  left <- function(removals) nrow(fit$parameters) - NROW(removals[[1]])
  map_result(change$model, modes, others, function(in_sample) {
    unit <- fit$scaling$link$scale
    optimism <- pmax((noise_scales(fit) / unit)^2 - (training_error(fit) / unit)^2, 0)
    unit * sqrt((in_sample / unit)^2 + unname(optimism) * left(change$pruned) / left(fit$pruned))
  })
}

uses_least_squares <- function(fit) {
  identical(fit$method$name, "map") && isTRUE(family_definition(fit$family)$least_squares)
}

# Folds get no looser a tolerance: a search that stops early overfits less, which flatters weak decays.
search_settings <- function(fit, decay, jumps = 0L, exact = FALSE) {
  # Without a hidden layer the minimum is unique and quickly found.
  tolerance <- if (length(fit$network$hidden) == 0) 1e-14 else if (exact) 1e-9 else 1e-5
  c(fit$method[c("optimizer", "iterations")], list(
    decay = decay, tolerance = tolerance, jumps = jumps, seed = fit$seed
  ))
}

# The problem whose error is the summed loss: a noise precision of 2 gives the squared residual.
energy_problem <- function(fit, ...) {
  problem <- core_problem(fit, ...)
  if (uses_least_squares(fit)) {
    problem$family_parameters$start[] <- 2
    problem$family_parameters$shape[] <- 0
    problem$loss <- fit$method$loss
  }
  problem
}

map_penalty <- function(fit, index) {
  own <- lapply(design_terms(fit), function(term) rep(term$precision, term$size))
  list(
    weight_precisions = c(rep(2 * fit$decay * sum(case_weights(fit$rows)), parameter_count(fit$network)), unlist(own)),
    family_parameters = if (uses_least_squares(fit)) rep(2, fit$network$outputs) else fit$family_parameters[, index]
  )
}

# The best start. `others` are the fields that the searches do not give. Least squares leaves the noise
# open, so `noise_from(in_sample)` gives it from the training error.
map_result <- function(model, results, others, noise_from) {
  starts <- data.frame(
    energy = vapply(results, start_energy, 1, model, others$decay), status = field_of(results, "status"),
    iterations = field_of(results, "iterations")
  )
  if (all(starts$status == "failed")) {
    refuse(c("The penalised loss overflowed at every start.", i = overflow_advice))
  }
  best <- networks_of(model, results[which.min(starts$energy)])
  if (!has_density(model)) {
    best$family_parameters[] <- NA
  } else if (uses_least_squares(model)) {
    table <- fit_parameter_table(model)
    noise <- noise_from(training_error(draft_fit(model, best))) / table$unit
    # An exact fit would otherwise have an infinite density.
    best$family_parameters[] <- pmin(ifelse(table$shape > 0, noise^-2, table$start), 1 / .Machine$double.eps)
  }
  c(best, others, list(default_network = 1L, starts = starts))
}

# The core's value leaves out the likelihood's terms that the weights do not affect.
start_energy <- function(result, model, decay) {
  total <- sum(case_weights(model$rows))
  if (!has_likelihood_error(model) || result$status == "failed") {
    return(result$value / total)
  }
  fit <- draft_fit(model, c(networks_of(model, list(result)), decay = decay))
  penalty <- sum(map_penalty(fit, 1)$weight_precisions * result$weights^2) / 2
  (penalty - log_likelihood(fit, 1)) / total - sum(log(model$scaling$targets$scale))
}

# Each output's root mean squared residual. Squares in the data's own units could overflow.
training_error <- function(fit) {
  residuals <- fit$rows$observed$targets - c(mixture_source(fit, 1L)(fit$rows)$mean)
  unit <- fit$scaling$link$scale
  unit * sqrt(colSums(fit$rows$weights * (residuals / rep(unit, each = nrow(residuals)))^2) / sum(fit$rows$weights))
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
    if (!is.null(fit$cv)) paste0(" by ", length(unique(stats::na.omit(fit$folds))), "-fold cross-validation"),
    if (!has_density(fit)) paste0(", ", fit$method$loss$name, " loss"),
    if (fit$method$anneal > 0) ", annealed"
  )
}
