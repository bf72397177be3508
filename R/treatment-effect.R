#' The effect of a treatment in an observational study
#'
#' Estimates how much a two-valued treatment changes the outcome, on average and for each row, after adjusting for the
#' covariates in `formula`. It warns where the treated and the controls are too unlike to be compared.
#'
#' The result is a causal effect only under four assumptions. The covariates include every common cause of the treatment
#' and the outcome. None of them is itself affected by the treatment. Each row could have had either treatment. No row's
#' treatment affects another row's outcome. The data can check only the third.
#'
#' One network fits the outcome, and another fits the propensity, which is each row's probability of being treated.
#' `vignette("methods")` says how the two are combined. The effect is defined as in [summary()][summary.bayesmlp], and
#' its interval is for the average over the rows at hand. If whole clusters were given one treatment or the other, name
#' them in the formula, as in `(1 | clinic)`.
#'
#' @section Overlap:
#' A row lacks overlap if its propensity is below 0.05 or above 0.95, so that the model must guess what the other
#' treatment would have done. Only the upper limit matters for the effect on the treated, and only the lower one for the
#' effect on the controls. If over 2% of the rows concerned lack overlap, there is a warning of class
#' `bayesmlp_overlap`, whose field `rows` has their numbers.
#'
#' @param formula (formula) The outcome and the covariates, as for [bayesmlp()]. The treatment may be among them or not.
#' @param data (data frame) The variables that `formula` names, and the treatment.
#' @param treatment (string) The name of a column with two values and none missing, among the rows of any `subset`.
#' @param treated (scalar) The value of the treated arm. Text needs it. Otherwise it is by default the second in order,
#'   such as 1, `TRUE` or a factor's second level.
#' @param estimand (string) `"ATE"` averages the effect over all rows, `"ATT"` over the treated, and `"ATC"` over the
#'   controls.
#' @param ... For `treatment_effect()`, named arguments of [bayesmlp()]. Otherwise empty.
#' @param x,object (bayesmlp_treatment) A result of `treatment_effect()`.
#' @param newdata (data frame) The rows whose effects are wanted; by default those that were fitted. It need not have
#'   the treatment.
#' @param interval (string) `"none"`, or `"confidence"` for a credible interval of each row's effect.
#' @param level,conf.level (number) The intervals' probability.
#' @param conf.int (flag) Whether to add the interval.
#' @param digits (integer) Significant digits to show.
#' @inheritParams summary.bayesmlp
#' @inheritParams predict.bayesmlp
#' @return An object of class `"bayesmlp_treatment"`, with the two fits as `outcome` and `propensity`, the control's and
#'   the treated's values as `arms`, the `draws` of the average effect, and the numbers of the rows `without_overlap`.
#'
#'   `tidy()` gives one row, with `term`, the `contrast` of the arms, `estimand`, the posterior mean `estimate`,
#'   `std.error`, `conf.low`, `conf.high`, the Monte Carlo error `mcse`, and any `time` or `horizon`. `predict()` gives
#'   each row's effect, and with an interval the columns `fit`, `lwr` and `upr`. Several `times` each have a row in
#'   `tidy()`, and add a last dimension to the draws and the predictions.
#' @seealso [plot.bayesmlp_treatment()], and `vignette("worked-analyses")`.
#' @examplesIf rlang::is_installed("MASS")
#' effect <- treatment_effect(
#'   bwt ~ age + lwt + factor(race) + ht + ui, MASS::birthwt, "smoke",
#'   hidden = 10, seed = 1
#' )
#' tidy(effect)
#' head(predict(effect, interval = "confidence"))
#' @export
treatment_effect <- function(formula, data, treatment, estimand = "ATE", ..., treated = NULL,
                             comparison = "difference", times = NULL) {
  if (!inherits(formula, "formula")) refuse("{.arg formula} must be a formula, such as {.code y ~ age + sex}.")
  data <- formula_source(formula, data)$data
  arguments <- unclass(rlang::enquos(...))
  if (length(arguments) > 0 && !rlang::is_named(arguments)) refuse("Name each argument for {.fn bayesmlp}.")
  by_row <- names(arguments) %in% row_arguments
  arguments[!by_row] <- lapply(arguments[!by_row], rlang::eval_tidy)
  cores <- check_cores(arguments$cores %||% parallelly::availableCores())
  study <- read_study(formula, data, treatment, treated, arguments)
  if (!is.null(times) && !study$censored) refuse("{.arg times} is for an outcome that is censored by {.fn Surv}.")
  effect <- list(
    treatment = treatment, arms = study$arms,
    estimand = check_choice(estimand, c("ATE", "ATT", "ATC")), comparison = check_comparison(comparison),
    times = if (!is.null(times)) unique(check_times(times)),
    score = utils::tail(make.unique(c(names(study$data), "propensity")), 1), propensity = fit_propensity(study)
  )
  fit <- fit_outcome(study)
  effect$labels <- study$labels[names(study$labels) %in% names(fit$rows$data)]
  effect$propensities <- propensity_at(effect, study$data[fit$rows$index, , drop = FALSE], cores)
  effect$outcome <- with_orthogonal_effect(fit, effect, cores)
  effect$without_overlap <- effect$outcome$rows$index[lacks_overlap(effect)]
  effect$draws <- drop(t(average_effect_draws(effect, cores)))
  warn_of_overlap(effect)
  structure(effect, class = "bayesmlp_treatment")
}

sum_of_terms <- function(terms) {
  Reduce(function(a, b) call("+", a, b), terms)
}

fit_outcome <- function(study) {
  name <- as.name(study$treatment)
  formula <- study$formula
  # Without a hidden layer, a second copy would only split the coefficient.
  input <- if (!isTRUE(study$arguments$hidden[1] == 0)) name
  formula[[3]] <- sum_of_terms(c(formula[[3]], input, as.call(list(quote(bayesmlp::linear), name))))
  data <- study$data
  fit <- rlang::inject(bayesmlp(formula, data, !!!study$arguments))
  if (length(fit$response$means) > 1) refuse("The outcome must have one mean, but has {length(fit$response$means)}.")
  fit
}

# Each fitted row's weight in the average.
estimand_weights <- function(effect) {
  rows <- effect$outcome$rows
  treated <- rows$data[[effect$treatment]]
  case_weights(rows) * switch(effect$estimand, ATE = 1, ATT = treated, ATC = 1 - treated)
}

# The values of the variables that hold the treatment, for each of the `arms`, which are 0 or 1.
arm_values <- function(effect, arms = c(0, 1)) {
  c(stats::setNames(list(arms), effect$treatment), lapply(effect$labels, `[`, 1 + arms))
}

# Any times x draws.
average_effect_draws <- function(effect, cores) {
  fit <- effect$outcome
  weights <- estimand_weights(effect)
  averages_at <- row_averages(
    fit, slice_rows(fit$rows, weights > 0), weights[weights > 0], seq_len(draw_count(fit)),
    effect_measure(fit, effect$times), cores, latent = TRUE
  )
  compared_draws(cluster_jackknife(fit, cores)(averages_at(arm_values(effect))), effect$comparison)
}
