#' Response families
#'
#' @description
#' Which family suits which response:
#'
#' | The response | `family` | Inferred |
#' | --- | --- | --- |
#' | a number of any shape: skewed, whole, with a point mass at zero or at an end | `"flexible"` | yes |
#' | a measurement with even, bell-shaped noise; `cbind()` for several | `"gaussian"` | see below |
#' | a measurement with outliers | `"student"` | no |
#' | a measurement whose noise depends on the inputs | `"heteroscedastic"` | no |
#' | a cost or other positive amount, whose standard deviation grows with its mean | `"gamma"` | no |
#' | such an amount with exact zeros, as of claims or rain; give exposure as an offset | `"tweedie"` | no |
#' | a `survival::Surv()` time, censored on either side or in an interval, or with delayed entry | `"flexible"` | yes |
#' | a count; give exposure as `offset(log(exposure))` | `"negative_binomial"` | no |
#' | a count with more zeros than that allows | `"zero_inflated"` | no |
#' | a count whose variance is its mean, which is rare | `"poisson"` | no |
#' | yes or no: two labels, logical or 0/1 | `"binomial"` | yes |
#' | `cbind(successes, failures)`, or proportions with their trials as `weights` | `"binomial"` | no |
#' | `cbind()` of several yes-or-no columns | `"multilabel"` | no |
#' | one of three or more labels | `"categorical"` | yes |
#' | a rating or grade: an ordered factor, or a factor in its levels' order | `"ordinal"` | if ordered |
#'
#' A number is taken as Gaussian with `hidden = 0`, with an offset, by Laplace or MAP, or if there are several.
#' With an offset, a response that is never negative needs `family` if it is whole, has zeros, or is not itself a
#' logarithm while the offset is. The offset may then be the log of an exposure.
#'
#' @details
#' The `family` argument of [bayesmlp()] takes one of these names, a `family_*()` object, or the matching
#' [stats::family] object. The links are fixed: the log for counts and amounts, and the logit for classes. Proportions
#' are handled as counts of successes.
#'
#' A `cbind()` of binary columns, or of two columns of counts, could mean several things, so it
#' needs `family`. Classes with no training rows get no output. A [check of fit][misfit] warns
#' if the family does not suit the data.
#'
#' Each output's noise precision has a gamma prior with shape 1/2 and rate 0.002, on the
#' standardised scale. With n rows, the estimated noise therefore stays above about 0.06 / sqrt(n)
#' of the response's standard deviation. For more precise data than that, fix `sigma`.
#'
#' Student noise has the same prior on its scale. Its degrees of freedom, less one, have a gamma prior
#' with shape 2 and rate 0.1, so that the mean always exists.
#'
#' A negative binomial count with mean `mu` has the variance `mu + mu^2 / theta`, as in
#' `MASS::glm.nb()`. Each output has its own `theta`, which [summary()][summary.bayesmlp] shows under
#' `noise`. The prior of `1 / theta` is gamma with shape 1/2 and rate 0.2, so little is lost if the
#' counts are Poisson after all.
#'
#' The heteroscedastic family has a second output, the log noise scale, which
#' `predict(type = "link")` shows. Its noise never falls below 0.003 on the standardised scale, so
#' that repeated rows and exact zeros cannot make the likelihood infinite. Nor does it pass the
#' range of the training response: it bends towards that ceiling from 0.37 of it, which the link does not show.
#' A prior holds the output between those limits at the training rows. Any row may also be an outlier, whose noise has
#' the response's own variance added. The odds of that have a gamma prior with shape 1/2 and rate 20.
#'
#' A gamma amount with mean `mu` has the variance `mu^2 / shape`. The shape has the noise precision's prior.
#'
#' A Tweedie amount is the sum of a Poisson number of gamma amounts, and has the variance `dispersion * mu^power`, as in
#' `mgcv::tw()`. The gammas' shape, `(2 - power) / (power - 1)`, has an exponential prior with a mean of 4. Quantiles
#' and prediction intervals are slow to work out, so they use 256 of the draws.
#'
#' Real claims often have a far longer tail than that, and a network would follow the largest few. So a small model
#' first measures the Pearson dispersion. If that is surely above the family's own, the log-likelihood is divided by
#' their ratio, as in a quasi-likelihood model, and the intercept is then shifted so that the predicted total of the
#' training rows is their true total. `print()` says when this was done, and such a fit is scored by `kfold()` in place
#' of `loo()`. A model with `hidden = 0` is never adjusted.
#'
#' A zero-inflated count is negative binomial, unless it is replaced by an extra zero. The log odds of that are a second
#' output, called `zero`, which `predict(type = "link")` shows. An offset adds to the count alone, while [linear()]
#' terms and [groups] add to both outputs. Predictions and effects are those of the overall mean.
#'
#' The ordinal family is the cumulative logit model of `MASS::polr()`, with the network as its predictor. Its
#' results are shaped as for `"categorical"`, but its link is one number. The prior of the gaps between thresholds
#' is centred on those that the classes' shares alone would give. It takes up to 100 classes, and warns if a factor's
#' levels are merely in alphabetical order.
#'
#' @section The flexible family:
#' It learns the whole distribution, as `P(Y <= y) = F((h(y) - f(x)) / s(x))`; compare Hothorn, Möst and
#' Bühlmann (2018). Its priors shrink each part towards the Gaussian family's, so little is lost if that is right.
#' It takes about 1.4 times as long.
#'
#' * **`h`** increases. It is a Box-Cox transformation, bent at up to nine of the response's quantiles, and is
#'   straight above the largest value. `summary()` shows its `stretch`: how many times as far the response moves,
#'   for one step in `h`, near the top of its range as near the bottom.
#' * **`F`** mixes a normal core with a wider normal, the tail, which may lie to one side. `summary()` shows the
#'   tail's share, and its width and shift in units of the core's.
#' * **`s`** is a second output. It stays within a factor of 20 of its usual value, and a prior that fades as
#'   the rows grow holds it near that value, so repeated rows cannot shrink it to nothing.
#'
#' The values that the response can take are read from the training rows, and `print()` shows them.
#' `family_flexible()` overrides them.
#'
#' * **Rounding.** If all values lie on a grid, such as whole numbers, halves, fives or twelfths, each stands for the
#'   interval that is rounded to it, and predictions lie on the grid too. Values that are tied far more often than
#'   chance allows, such as visits at 1, 3, 6 and 12 months, share out the gaps between them. A time that is censored at
#'   a recorded value lies beyond it, so survival at those values is comparable with Kaplan-Meier's.
#' * **Bounds.** If no value is negative, none will be. If many rows share the least or the greatest value, and a small
#'   trial network finds that some would have passed it, that value is a bound with a probability of its own. So is a
#'   least value of zero, and so are both of only two values. Values that crowd up to 1 or 100 are taken as
#'   proportions or percentages, if noise around their own means would have taken some past it. A bound that fewer than
#'   five rows reach is only assumed, so [predict()][predict.bayesmlp] warns when it holds a prediction back.
#' * **Outliers** that the predictors do not explain, as [bayesmlp()] defines them, are censored with a warning, so that
#'   their size cannot move the mean. That is done for up to a twentieth of the training rows.
#'
#' [log_predictive()] is a density in the data's units: for a rounded value, its probability over its interval's length.
#' It is a probability for a censored row, and for a point mass in a response that is otherwise continuous. A new value
#' outside the range brings a warning, and is scored as censored at the training values' end. Where the longest times
#' are censored, the mean rests on the straight part of `h`, and a prediction past the last follow-up brings a warning
#' of class `bayesmlp_extrapolation`; prefer survival probabilities. `sigma()` is the median row's standard deviation.
#'
#' Each draw has its own `h`, so the link scale has no fixed units, and there can be no offset. Explanations,
#' coefficients and groups' effects are therefore those of the mean. The Laplace method takes `h` and the shape of `F`
#' as known, so its intervals for the mean are too narrow on skewed data, by up to half. MAP is refused: it learns them
#' from residuals that it has made too small, and in trials its 90% intervals often covered under 80%.
#'
#' @section Delayed entry:
#' With `survival::Surv(start, stop, status)`, each row counts only from its start, given that it had survived until
#' then. Predictions are for someone who is alive at the earliest start, and whose covariates stay as they are.
#'
#' A subject whose covariates change has a row for each period, and the hazard in each depends on that period's values.
#' Rows that continue one another with the same covariates are joined: the last takes over the whole period, and the
#' others get a weight of zero. So splitting a subject's time changes nothing. The model cannot tell which other rows
#' are one subject's, so [loo()][loo-methods] and `kfold()` need `group`. Competing risks are not supported.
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
#' @references Hothorn, T., Möst, L. and Bühlmann, P. (2018). Most likely transformations. *Scandinavian Journal of
#'   Statistics*, 45.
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
