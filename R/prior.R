#' Priors on the weights
#'
#' The default prior needs no tuning. Choose another to fix a scale, to compare methods on equal terms, or to fit a
#' function with jumps. Under each prior the weights are centred on zero, in blocks that share a scale (Neal 1996). The
#' scales are learned from the data unless you fix them. `vignette("model")` gives the equations.
#'
#' * `prior_normal()` has a scale for each kind of parameter in each layer. With automatic relevance determination
#'   (`ard`), the weights from each model term have a scale of their own, so that useless terms can be switched off.
#' * `prior_sparse()` is the default for MCMC with a hidden layer. It gives the first layer's weights Student-t tails,
#'   so that each unit can use few terms, and be smooth or sharp as the data require. It also treats all levels of a
#'   factor alike, and limits how steep the units can be.
#' * `prior_student()` is like `prior_normal()`, but the output weights are Student-t with the scale `s / M^(1 / df)`
#'   for `M` units, or `s / sqrt(M)` if `df` is 2 or more. A few units then stay important at any width, which suits
#'   functions with jumps. It needs MCMC.
#' * `prior_isotropic()` has one precision for all parameters, as in weight decay.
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
    if (x$ard && "input" %in% learned) ", with a scale for each term",
    if (length(x$fixed) > 0) paste0("; fixed scales: ", fixed)
  )
}

#' @export
print.bayesmlp_prior <- function(x, ...) {
  cat("Prior: ", format(x), "\n", sep = "")
  invisible(x)
}
