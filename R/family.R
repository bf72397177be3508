#' Response families
#'
#' The `family` argument of [bayesmlp()] takes one of these names, the matching [stats::family]
#' object with its canonical link, or a `family_*()` object.
#'
#' | `family` | Response | Inferred |
#' | --- | --- | --- |
#' | `"gaussian"` | numeric; `cbind()` for several outputs | yes |
#' | `"binomial"` | two labels, logical or 0/1 | yes |
#' | `"binomial"` | `cbind(successes, failures)` | no |
#' | `"multilabel"` | `cbind()` of binary columns, with a sigmoid each | no |
#' | `"categorical"` | three or more labels | yes |
#' | `"student"` | numeric, with outliers | no |
#' | `"heteroscedastic"` | numeric, with noise that depends on the inputs | no |
#' | `"poisson"` | counts; give exposure as `offset(log(exposure))` | no |
#'
#' A `cbind()` of binary columns, or of two columns of counts, could mean several things, so it
#' needs `family`. Classes with no training rows get no output.
#'
#' Each output's noise precision has a gamma prior with shape 1/2 and rate 0.002, on the
#' standardised scale. With n rows, the estimated noise therefore stays above about 0.06 / sqrt(n)
#' of the response's standard deviation. For more precise data than that, fix `sigma`.
#'
#' Student noise has the same prior on its scale. Its degrees of freedom, less one, have a gamma prior
#' with shape 2 and rate 0.1, so that the mean always exists.
#'
#' The heteroscedastic family has a second output, the log noise scale, which
#' `predict(type = "link")` shows. Its noise never falls below 0.003 on the standardised scale, so
#' that repeated rows and exact zeros cannot make the likelihood infinite.
#'
#' @param df (number) The Student noise's degrees of freedom. `NULL` learns them.
#' @param sigma (numeric) The noise's standard deviation in the response's units, once or for each
#'   output. `NULL` learns it.
#' @return An object for the `family` argument of [bayesmlp()].
#' @examples
#' bayesmlp(dist ~ speed, cars, hidden = 0, family = family_gaussian(sigma = 15))
#' @name families
NULL

new_family <- function(name, ...) {
  structure(list(name = name, ...), class = "bayesmlp_family")
}

# A fit stores only a family's name and settings. Its behaviour is a list of these functions:
#   describe(y, name)              outputs' names, and what is needed to give labels back
#   encode(y, response, rows)      targets (rows x outputs) and any trials
#   scaling(rows)                  `targets` and `link`, as in learn_scaling()
#   inverse_link(link)             means from outputs, both rows x outputs x components
#   marginalise(mixture)           a mixture whose means and densities need no more integration
#   log_density(mixture, observed) rows x components, for a marginalised mixture
#   variance(mixture, mean)        of a new observation, given each component
#   simulate(mixture, response, trials)  a list with an observation of the rows per component
#   quantiles(mixture, probs, cores)     of a new observation; absent for classes
#   exact_mean(mixture)            optional: each component's mean, in closed form
#   error_constant(targets, df)    optional: what the core leaves out of each row's error
#   output_function(link)          optional: what mlp_forward() gives, if more than the means
#   classify(mean, response)       absent for numbers
# `has_noise` says whether it has a noise scale; `coupled`, whether a mean needs several outputs.
family_definitions <- function() {
  list(
    gaussian = gaussian_definition,
    binomial = binomial_definition,
    multilabel = multilabel_definition,
    categorical = categorical_definition,
    student = student_definition,
    heteroscedastic = heteroscedastic_definition,
    poisson = poisson_definition
  )
}

family_definition <- function(family) {
  family_definitions()[[family$name]]()
}

as_family <- function(family) {
  if (is.function(family)) family <- family()
  if (inherits(family, "bayesmlp_family")) {
    return(family)
  }
  if (inherits(family, "family")) {
    canonical <- c(gaussian = "identity", binomial = "logit", poisson = "log")[family$family]
    if (!is.na(canonical) && family$link != canonical) {
      refuse("The {family$family} family needs its {canonical} link, not {.val {family$link}}.")
    }
    family <- family$family
  }
  new_family(check_choice(family, names(family_definitions())))
}

infer_family <- function(y, name) {
  binary <- is.logical(y) || is.numeric(y) && all(y %in% 0:1)
  if (is.matrix(y)) {
    if (binary || !is.numeric(y) || ncol(y) == 2 && is_whole(y, 0)) {
      refuse(c(
        "The response {.var {name}} could mean several things, so give {.arg family}.",
        i = "Use {.val binomial} for successes and failures, {.val multilabel} for several yes/no
             outcomes, or {.val gaussian} for several numbers."
      ))
    }
    return(new_family("gaussian"))
  }
  if (is.numeric(y) && !binary) {
    return(new_family("gaussian"))
  }
  new_family(if (length(unique(y)) <= 2) "binomial" else "categorical")
}

# Against a sum of squares it counts as 0.004, which stops a network from fitting ever finer detail.
noise_rate <- 0.002

# The noise's prior and starting values. A shape of zero marks a fixed value.
noise_prior <- function(family, scaling) {
  scale <- if (family_definition(family)$has_noise) scaling$link$scale else numeric()
  if (!length(family$sigma) %in% c(0, 1, length(scale))) {
    refuse("{.arg sigma} must have one value, or one for each of the {length(scale)} output{?s}.")
  }
  learned <- is.null(family$sigma)
  list(
    shape = 0.5 * learned, rate = noise_rate,
    precisions = if (learned) rep(10, length(scale)) else (scale / family$sigma)^2,
    df_shape = 2 * learns_df(family), df_rate = 0.1, df = family$df %||% 4
  )
}

fixed_noise <- function(precisions, df = 4) {
  list(shape = 0, rate = 0, precisions = precisions, df_shape = 0, df_rate = 0, df = df)
}

learns_df <- function(family) {
  family$name == "student" && is.null(family$df)
}
