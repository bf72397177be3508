#' The effect of a treatment in an observational study
#'
#' Estimates how much a two-valued treatment changes the outcome, on average and for each row, after adjusting for the
#' covariates in `formula`. It warns where the treated and the controls are too unlike to be compared.
#'
#' The result is a causal effect only if the covariates include every common cause of the treatment and the outcome,
#' none of them is itself affected by the treatment, each row could have had either treatment, and no row's treatment
#' affects another's outcome. The data can speak only to the third.
#'
#' @section Method:
#' One network fits the outcome to the covariates and the treatment. The treatment also gets a [linear()] coefficient
#' with a vague prior. So the network holds only how the effect varies, and its prior shrinks that towards a constant,
#' not towards zero.
#'
#' A prior that shrinks the covariates' effects passes some of them to the treatment (Hahn and others 2018). So a second
#' network estimates the propensity, which is each row's probability of being treated. All draws of the coefficient are
#' then shifted by one amount, so that the outcome's residuals are uncorrelated with the treatment less its propensity.
#' That is the orthogonal estimating equation of Chernozhukov and others (2018). The shift is small, so the propensity's
#' chains need not agree, and its uncertainty is not carried on. A MAP fit with a `loss` of its own is not shifted.
#'
#' The effect is defined as in [summary()][summary.bayesmlp]: a difference or a ratio of means, of probabilities for a
#' binary outcome, and of restricted means or survival probabilities for a censored time. Intervals are for the average
#' over the rows at hand, with their covariates and groups as they are. The family is chosen as [bayesmlp()] chooses it.
#'
#' If whole clusters were given one treatment or the other, name them in the formula, as in `(1 | clinic)`. Each cluster
#' then counts once in the propensity, and the interval allows for how much clusters differ.
#'
#' @section Overlap:
#' A row lacks overlap if its propensity is below 0.05 or above 0.95, so that the model must guess at what the other
#' treatment would have done. The effect on the treated needs only that they are not above 0.95, and that on the
#' controls that they are not below 0.05. If over 2% of the rows concerned lack overlap, a warning of class
#' `bayesmlp_overlap` names them, and has all of their numbers in `data` as its field `rows`.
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
#' @references
#' Chernozhukov, V. and others (2018). Double/debiased machine learning for treatment and structural parameters.
#' *The Econometrics Journal*, 21.
#'
#' Hahn, P. R., Carvalho, C. M., Puelz, D. and He, J. (2018). Regularization and confounding in linear regression for
#' treatment effect estimation. *Bayesian Analysis*, 13.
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
