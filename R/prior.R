#' Priors on the weights
#'
#' The default prior needs no tuning. Choose another to fix a scale, to compare methods on equal terms, or for a
#' function with jumps.
#'
#' Weights are centred on zero, in blocks that share a scale (Neal 1996). The scales are
#' learned from the data unless you fix them.
#'
#' `prior_normal()` has a scale for each kind of parameter in each layer. With `ard`, for automatic
#' relevance determination, the weights that leave each model term get a scale of their own, drawn
#' around a common one, so that useless terms can be switched off.
#'
#' `prior_sparse()`, the default for MCMC with a hidden layer, lets each first-layer unit attend to a few terms, and
#' be smooth or sharp, as the data ask. It differs from `prior_normal()` in three ways.
#'
#' * A unit's bias, and its weights from each term, are Student-t with `df` degrees of freedom. The columns of one
#'   term share their heavy tail.
#' * With standardised data, a factor's levels are all alike, whichever comes first. That does not extend to
#'   interactions that the formula names.
#' * A learned standard deviation `sd` of the weights that reach a hidden layer has its prior multiplied by
#'   `exp(-(sd / ceiling)^4)`, where the ceiling is 1.5 times the `input` scale or 3 times the `hidden` one.
#'   Without that, all units can turn into steps, among which chains hardly move.
#'
#' `prior_student()` is `prior_normal()` but for Student-t output weights, of scale `s / M^(1 / df)`
#' for `M` units (or `s / sqrt(M)` if `df` is 2 or more). As the network widens, normal weights lead to a
#' Gaussian process, in which no unit matters; these lead to a stable process, in which a few do. It
#' suits functions with jumps, and needs MCMC.
#'
#' `prior_isotropic()` has one precision for all parameters, as in weight decay.
#'
#' @section Scales:
#' A bias with scale `s` has standard deviation `s`. A weight has `s / sqrt(m)`, where `m` is the
#' number of inputs or units that feed its layer, so that a scale means the same at any width.
#' Scales refer to the standardised data.
#'
#' | Kind | Parameters |
#' | --- | --- |
#' | `input` | weights that leave the inputs |
#' | `hidden` | weights between hidden layers |
#' | `output` | weights from the last hidden layer |
#' | `skip` | direct weights, with `skip = TRUE` |
#' | `hidden_bias` | the hidden units' biases |
#' | `output_bias` | the outputs' biases |
#'
#' Every scale is 1 by default. A learned precision has a gamma prior with shape 1/2 and the mean
#' that its scale implies, which is vague: the scale can turn out many times larger.
#'
#' @param df (number) The heavy-tailed weights' degrees of freedom.
#' @param shared (flag) Whether all weights that leave a unit share one heavy-tailed scale, which
#'   makes the outputs dependent.
#' @param ard (flag) Whether each model term has its own scale. A factor is one term.
#' @param scales (named numeric) Scales for some kinds of parameter, such as `c(input = 2)`.
#' @param fixed (flag or character) The kinds whose scales are used as given and not learned, or
#'   `TRUE` for all.
#' @param alpha (number) The precision of every parameter. `NULL` learns it.
#' @return An object for the `prior` argument of [bayesmlp()].
#' @references Neal, R. M. (1996). *Bayesian Learning for Neural Networks*. Springer.
#' @seealso [mlp_prior_draws()] and `vignette("priors")`.
#' @examples
#' prior_normal(scales = c(input = 2), fixed = "input")
#' bayesmlp(dist ~ speed, cars, hidden = 5, prior = prior_isotropic())
#' @name priors
NULL

default_scales <- c(
  input = 1, hidden = 1, output = 1, skip = 1, hidden_bias = 1, output_bias = 1
)

#' @rdname priors
#' @export
prior_normal <- function(ard = TRUE, scales = NULL, fixed = FALSE) {
  new_prior("normal", ard = check_flag(ard), scales = all_scales(scales), fixed = fixed_kinds(fixed))
}

#' @rdname priors
#' @export
prior_sparse <- function(df = 2, ard = TRUE, scales = NULL, fixed = FALSE) {
  new_prior(
    "sparse",
    df = check_positive(df), ard = check_flag(ard), scales = all_scales(scales), fixed = fixed_kinds(fixed),
    ceilings = c(input = 1.5, hidden = 3)
  )
}

#' @rdname priors
#' @export
prior_student <- function(df = 1.5, ard = TRUE, shared = FALSE, scales = NULL, fixed = FALSE) {
  new_prior(
    "student",
    df = check_positive(df), ard = check_flag(ard), shared = check_flag(shared),
    scales = all_scales(scales), fixed = fixed_kinds(fixed)
  )
}

#' @rdname priors
#' @export
prior_isotropic <- function(alpha = NULL) {
  new_prior("isotropic", alpha = if (!is.null(alpha)) check_positive(alpha))
}

# `shape` is that of the gamma priors on learned precisions.
new_prior <- function(name, ...) {
  structure(list(name = name, shape = 0.5, ...), class = "bayesmlp_prior")
}

all_scales <- function(scales) {
  kinds <- names(default_scales)
  scales <- unlist(scales)
  if (is.null(scales)) {
    return(default_scales)
  }
  if (is.null(names(scales)) || !all(names(scales) %in% kinds)) {
    refuse("The names of {.arg scales} must be among {.val {kinds}}.")
  }
  if (!is.numeric(scales) || !all(is.finite(scales) & scales > 0)) {
    refuse("{.arg scales} must be positive numbers.")
  }
  replace(default_scales, names(scales), scales)
}

fixed_kinds <- function(fixed) {
  kinds <- names(default_scales)
  if (rlang::is_bool(fixed)) {
    return(kinds[fixed])
  }
  if (!is.character(fixed) || !all(fixed %in% kinds)) {
    refuse("{.arg fixed} must be TRUE, FALSE or some of {.val {kinds}}.")
  }
  fixed
}

as_prior <- function(prior) {
  if (is.function(prior)) prior <- prior()
  prior <- prior %||% prior_normal()
  if (!inherits(prior, "bayesmlp_prior")) {
    refuse("{.arg prior} must come from a function such as {.fn prior_normal}.")
  }
  prior
}

#' @export
format.bayesmlp_prior <- function(x, ...) {
  if (x$name == "isotropic") {
    return(paste("isotropic normal, precision", if (is.null(x$alpha)) "learned" else x$alpha))
  }
  learned <- setdiff(names(x$scales), x$fixed)
  fixed <- if (length(learned) == 0) "all" else paste(x$fixed, collapse = ", ")
  paste0(
    if (x$name == "student") "Student" else x$name,
    if (!is.null(x[["df"]])) paste0(" (df ", x$df, if (isTRUE(x$shared)) ", shared", ")"),
    if (x$ard && "input" %in% learned) " with ARD",
    if (length(x$fixed) > 0) paste0("; fixed scales: ", fixed)
  )
}

#' @export
print.bayesmlp_prior <- function(x, ...) {
  cat("Prior: ", format(x), "\n", sep = "")
  invisible(x)
}
