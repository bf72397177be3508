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
#' It follows Hahn, Murray and Carvalho (2020). One network estimates the propensity: each row's probability of being
#' treated. A second fits the outcome to the covariates, the treatment and that propensity, without which a prior that
#' shrinks the covariates' effects would pass some of them to the treatment. The treatment also gets a [linear()]
#' coefficient with a vague prior. So the network holds only how the effect varies, and its prior shrinks that
#' towards a constant, not towards zero. The propensity is only an input, so its chains need not agree, and its
#' uncertainty is not carried on.
#'
#' An effect is a difference of means, which for a binary outcome is one of probabilities. Intervals are for the average
#' over the rows at hand, with their covariates and groups as they are. A numeric outcome gets the Gaussian family
#' unless you give another.
#'
#' @section Overlap:
#' A row lacks overlap if its propensity is below 0.05 or above 0.95, so that the model must guess at what the other
#' treatment would have done. The effect on the treated needs only that they are not above 0.95, and that on the
#' controls that they are not below 0.05. If over 2% of the rows concerned lack overlap, a warning of class
#' `bayesmlp_overlap` names them, and has all of their numbers in `data` as its field `rows`.
#'
#' @param formula (formula) The outcome and the covariates, as for [bayesmlp()]. The treatment may be among them or not.
#' @param data (data frame) The variables that `formula` names, and the treatment.
#' @param treatment (string) The name of a column with two values and none missing. The second in order, such as 1 or
#'   `TRUE` or a factor's second level, is the treated.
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
#' @inheritParams predict.bayesmlp
#' @return An object of class `"bayesmlp_treatment"`, with the two fits as `outcome` and `propensity`, the `draws` of
#'   the average effect, and the numbers of the rows `without_overlap`.
#'
#'   `tidy()` gives one row, with `term`, `estimand`, `estimate`, `std.error`, `conf.low`, `conf.high` and the Monte
#'   Carlo error `mcse`. `predict()` gives each row's effect, and with an interval the columns `fit`, `lwr` and `upr`.
#' @references Hahn, P. R., Murray, J. S. and Carvalho, C. M. (2020). Bayesian regression tree models for causal
#'   inference. *Bayesian Analysis*, 15.
#' @seealso [plot.bayesmlp_treatment()], and `vignette("worked-analyses")`.
#' @examplesIf rlang::is_installed("MASS")
#' effect <- treatment_effect(
#'   bwt ~ age + lwt + factor(race) + ht + ui, MASS::birthwt, "smoke",
#'   hidden = 10, seed = 1
#' )
#' tidy(effect)
#' head(predict(effect, interval = "confidence"))
#' @export
treatment_effect <- function(formula, data, treatment, estimand = "ATE", ...) {
  estimand <- check_choice(estimand, c("ATE", "ATT", "ATC"))
  if (!inherits(formula, "formula")) refuse("{.arg formula} must be a formula, such as {.code y ~ age + sex}.")
  data <- formula_source(formula, data)$data
  arms <- treatment_arms(data, treatment, formula)
  data[[treatment]] <- as.numeric(plain_variable(data[[treatment]], treatment) == arms[2])
  arguments <- unclass(rlang::enquos(...))
  if (length(arguments) > 0 && !rlang::is_named(arguments)) refuse("Name each argument for {.fn bayesmlp}.")
  by_row <- names(arguments) %in% row_arguments
  arguments[!by_row] <- lapply(arguments[!by_row], rlang::eval_tidy)

  cores <- check_cores(arguments$cores %||% parallelly::availableCores())
  study <- read_study(formula, data, treatment, arguments)
  effect <- list(
    treatment = treatment, arms = arms, estimand = estimand,
    score = utils::tail(make.unique(c(names(data), "propensity")), 1),
    propensity = fit_propensity(study, data, treatment, arguments)
  )
  data[[effect$score]] <- propensity_at(effect, data, cores)
  effect$outcome <- fit_outcome(formula, data, effect, study, arguments)
  rows <- effect$outcome$rows
  effect$without_overlap <- rows$index[lacks_overlap(effect)]
  counted <- slice_rows(rows, estimand_weights(effect) > 0)
  weights <- prop.table(case_weights(counted))
  effect$draws <- Reduce(`+`, over_row_effects(effect, counted, cores, function(values, index) {
    colSums(weights[index] * values)
  }))
  warn_of_overlap(effect)
  structure(effect, class = "bayesmlp_treatment")
}

sum_of_terms <- function(terms) {
  Reduce(function(a, b) call("+", a, b), terms)
}

fit_propensity <- function(study, data, treatment, arguments) {
  formula <- rlang::new_formula(as.name(treatment), sum_of_terms(c(1, study$covariates)), study$home)
  shared <- arguments[names(arguments) %in% c("weights", "subset", "na.action", "hidden", "seed", "cores", "verbose")]
  method <- as_method(arguments$method %||% "mcmc")
  if (method$name == "mcmc") method[c("checkpoint", "effort")] <- list(NULL, 1)
  if (method$name == "map") method["loss"] <- list(NULL)
  suppressMessages(suppressWarnings(classes = "bayesmlp_warning", rlang::inject(
    bayesmlp(formula, data, family = "binomial", method = method, !!!shared)
  )), classes = "bayesmlp_message")
}

propensity_at <- function(effect, data, cores) {
  unname(suppressWarnings(
    predict(effect$propensity, data, cores = cores, new_levels = "average"), classes = "bayesmlp_warning"
  ))
}

fit_outcome <- function(formula, data, effect, study, arguments) {
  added <- lapply(c(effect$treatment, effect$score), as.name)
  direct <- lapply(added, function(name) as.call(list(quote(bayesmlp::linear), name)))
  # Without a hidden layer, a second copy would only split each coefficient.
  if (isTRUE(arguments$hidden[1] == 0)) added <- NULL
  formula[[3]] <- sum_of_terms(c(formula[[3]], added, direct))
  if (study$measurement && is.null(arguments$family)) arguments$family <- "gaussian"
  fit <- rlang::inject(bayesmlp(formula, data, !!!arguments))
  if (length(fit$response$means) > 1) refuse("The outcome must have one mean, but has {length(fit$response$means)}.")
  fit
}

# Each fitted row's weight in the average.
estimand_weights <- function(effect) {
  rows <- effect$outcome$rows
  treated <- rows$data[[effect$treatment]]
  case_weights(rows) * switch(effect$estimand, ATE = 1, ATT = treated, ATC = 1 - treated)
}

# A list of summarise(effects, index) for blocks of the `rows`, where the effects are rows x draws.
over_row_effects <- function(effect, rows, cores, summarise) {
  fit <- effect$outcome
  changed <- what_if(fit, latent = TRUE)
  means_at <- drawn_means(fit, seq_len(draw_count(fit)), cores)
  blocks <- row_blocks(fit, rows, 4 * draw_count(fit))
  rows <- with_drawn_inputs(fit, rows, cores)
  lapply(blocks, function(index) {
    block <- slice_rows(rows, index)
    means_in <- function(arm) means_at(changed(block, stats::setNames(list(rep(arm, length(index))), effect$treatment)))
    summarise(matrix(means_in(1) - means_in(0), length(index)), index)
  })
}
