#' Response families
#'
#' @description
#' The family is the distribution of the response. Choose it from this table, or let [bayesmlp()] infer it.
#'
#' | The response | `family` | Inferred |
#' | --- | --- | --- |
#' | a number of any shape: skewed, rounded, or with a point mass at zero or at one end | `"flexible"` | yes |
#' | a measurement with normal noise of constant size; use `cbind()` for several | `"gaussian"` | see below |
#' | a measurement with outliers | `"student"` | no |
#' | a measurement whose noise depends on the predictors | `"heteroscedastic"` | no |
#' | a cost or other positive amount, whose standard deviation grows with its mean | `"gamma"` | no |
#' | such an amount with exact zeros, as of insurance claims or rainfall | `"tweedie"` | no |
#' | a `survival::Surv()` time, censored on either side or in an interval, or with delayed entry | `"flexible"` | yes |
#' | a count; give any exposure as `offset(log(exposure))` | `"negative_binomial"` | no |
#' | a count with more zeros than that family allows | `"zero_inflated"` | no |
#' | a count whose variance equals its mean, which is rare | `"poisson"` | no |
#' | yes or no: two labels, a logical, or 0 and 1 | `"binomial"` | yes |
#' | `cbind(successes, failures)`, or proportions with their trials as `weights` | `"binomial"` | no |
#' | `cbind()` of several yes-or-no columns | `"multilabel"` | no |
#' | one of three or more labels | `"categorical"` | yes |
#' | a rating or grade, as a factor with up to 100 levels in order | `"ordinal"` | if ordered |
#'
#' A numeric response is fitted with the Gaussian family if `hidden = 0`, if there is an offset or more than one
#' response, or if the method is Laplace or MAP. You must name the family if an offset could be the logarithm of an
#' exposure, or if a `cbind()` of whole numbers could mean several things.
#'
#' @details
#' `family` may be one of these names, a `family_*()` object, or the matching [stats::family] object. The link is the
#' logarithm for counts and amounts, and the logit for classes. A [check of fit][misfit] warns if the family does not
#' suit the data. `vignette("model")` defines each family and its priors, and [summary()][summary.bayesmlp] shows its
#' parameters.
#'
#' A zero-inflated model has a second output for the log odds of an extra zero. An offset adds to the count alone, while
#' [linear()] terms and [groups] add to both outputs. Predictions and effects are those of the overall mean.
#'
#' Amounts whose tail is too long for the Tweedie family are fitted by quasi-likelihood, so that the network does not
#' follow the largest few. `print()` says when this was done. Such a fit can be scored by `kfold()`, but not by `loo()`.
#'
#' @section The flexible family:
#' This family learns the whole distribution: an increasing transformation of the response, the skew and tails of the
#' noise, and how the size of the noise changes with the predictors. It takes no offset, and cannot be fitted by MAP.
#' Its link has no fixed units, so explanations, coefficients and groups' effects are given for the mean. `sigma()` is
#' the median over the rows of a new observation's standard deviation.
#'
#' It reads from the training rows whether the response is rounded or bounded, and `print()` shows what it found.
#' Predictions are then rounded and bounded in the same way. `family_flexible()` overrides both. `vignette("data")`
#' gives the rules, and says how outliers are treated.
#'
#' Where the longest survival times are censored, the mean is an extrapolation. Prefer survival probabilities or
#' restricted means, which [predict()][predict.bayesmlp] also gives.
#'
#' @section Delayed entry:
#' With `survival::Surv(start, stop, status)`, each row counts only from its start, given that the subject had survived
#' until then. Predictions are for a subject who is alive at the earliest start, and whose covariates do not change.
#'
#' A subject whose covariates change has a row for each period. Splitting a period into several rows with the same
#' covariates does not change the fit. The model cannot tell which rows belong to one subject, so [loo()][loo-methods]
#' and `kfold()` need `group`. Competing risks are not supported.
#'
#' @param df (number) The Student noise's degrees of freedom. `NULL` learns them.
#' @param sigma (numeric) The noise's standard deviation in the response's units, once or for each
#'   output. `NULL` learns it.
#' @param theta (numeric) The negative binomial's shape, once or for each output. `NULL` learns it.
#' @param power (number) The Tweedie power, between 1 and 2. `NULL` learns it.
#' @param range (numeric) The least and greatest possible values, which may be infinite. `NULL` reads them from
#'   the data.
#' @param whole (flag) `TRUE` if the response is a whole number, and `FALSE` for predictions that are never rounded.
#'   `NULL` reads the rounding from the data.
#' @return An object for the `family` argument of [bayesmlp()].
#' @examples
#' bayesmlp(dist ~ speed, cars, hidden = 0, family = family_gaussian(sigma = 15))
#' bayesmlp(breaks ~ wool + tension, warpbreaks, hidden = 0, family = "negative_binomial")
#' bayesmlp(Ozone ~ Temp + Wind, airquality, hidden = 10, seed = 1)
#' @name families
NULL

new_family <- function(name, ...) {
  structure(list(name = name, ...), class = "bayesmlp_family")
}

# A fit stores only a family's name and settings. Its behaviour is a list of:
#   outputs                        a family_output() for each kind of output
#   support                        "real", "positive", "non_negative", "count", "interval" (rounded or censored),
#                                  "trials", "binary", "nominal" or "ordered"
#   log_density(mixture, observed) of exact observations, as rows x components, for a marginalised mixture
#   survival(mixture, values)      for numbers: each marginalised component's P(Y > value), like its means
#   variance(mixture, mean)        for numbers: of a new observation, given each component
#   kurtosis(mixture)              likewise, if a longer tail is to be met by quasi-likelihood
#   simulate(mixture, response, trials)  a list with an observation of the rows per component
#   parameters                     a named family_parameter() for each of its own, if any, in the core's order
# The first output's link and the support give the rest, in family-defaults.R. A family may replace any of those, and
# may add:
#   learn(model, pilot)            the response, with more fields from the training rows; `pilot(model)` is a quick fit
#   constants(response, scaling)   those as the core takes them
#   core_targets(observed, response)  if not the standardised targets
#   component_means(mixture)       in place of inverse_link(), if a mean depends on parameters or on further outputs
#   log_probability(mixture, bounds)  of intervals, if it takes censored observations
#   tails(mixture, observed)       as observed_tails() gives, if survival() cannot tell
#   mean_survival(mixture, times)  survival()'s average over the components, as rows x times, where that is quicker
#   restricted_mean(mixture, time)  each point's mean of min(Y, time), like its means
#   report(fit)                    plainer values than the parameters, for summaries, a named row each
#   noise(fit)                     what sigma() gives, if that is not a parameter
#   describe_values(response)      the values that it takes to be possible, for print()
#   alternative, inflated          the family to try after a misfit, if not "flexible"; and after too many zeros
#   refusals                       why it cannot have the `map` method, an `offset` or information `criteria`
#   robust, least_squares          TRUE if outliers should not set the scale; or if MAP minimises squared error
#   output_function(link)          what mlp_forward() gives, if more than the means
family_definitions <- function() {
  list(
    gaussian = gaussian_definition,
    binomial = binomial_definition,
    multilabel = multilabel_definition,
    categorical = categorical_definition,
    student = student_definition,
    heteroscedastic = heteroscedastic_definition,
    poisson = poisson_definition,
    negative_binomial = negative_binomial_definition,
    zero_inflated = zero_inflated_definition,
    gamma = gamma_definition,
    tweedie = tweedie_definition,
    ordinal = ordinal_definition,
    flexible = flexible_definition
  )
}

family_definition <- function(family) {
  with_family_defaults(family_definitions()[[family$name]](), family$name)
}

has_support <- function(fit, supports) {
  family_definition(fit$family)$support %in% supports
}

class_supports <- c("trials", "binary", "nominal", "ordered")

has_classes <- function(fit) {
  has_support(fit, class_supports)
}

is_overdispersed <- function(fit) {
  has_support(fit, "count") && length(family_definition(fit$family)$parameters) > 0
}

# Whether a row can have an effect of its own beside the family's noise, which is so only if that has no free size.
has_known_dispersion <- function(fit) {
  has_support(fit, "count") && !is_overdispersed(fit)
}

as_family <- function(family) {
  if (is.function(family)) family <- family()
  if (inherits(family, "bayesmlp_family")) {
    # family() adds what a stats::family has.
    added <- c("family", "link", "linkfun", "linkinv", "mu.eta")
    return(do.call(new_family, unclass(family)[!names(family) %in% added]))
  }
  if (inherits(family, "family")) {
    if (family$family == "Gamma") family$family <- "gamma"
    link <- if (family$family %in% names(family_definitions())) family_definition(new_family(family$family))[["link"]]
    if (!is.null(link) && family$link != link) {
      refuse("The {family$family} family needs its {link} link, not {.val {family$link}}.")
    }
    family <- family$family
  }
  if (identical(family, "quasipoisson")) {
    refuse("For counts that vary more than Poisson's, use {.code family = \"negative_binomial\"}.")
  }
  new_family(check_choice(family, names(family_definitions())))
}

# `feature` names one of a family's `refusals`.
check_allowed <- function(model, feature) {
  reason <- family_definition(model$family)$refusals[[feature]]
  if (!is.null(reason)) refuse(reason)
}
