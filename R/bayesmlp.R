#' Fit a Bayesian neural network
#'
#' Fits a model to a formula and a data frame, and gives predictions and effects with intervals. You need not name
#' curves or interactions, and there is nothing to tune. The result works with [predict()][predict.bayesmlp],
#' [plot()][plot.bayesmlp], [summary()][summary.bayesmlp], [contributions()] and the [accessors]. `vignette("model")`
#' gives the model as equations, and `vignette("data")` says how unusual data are read.
#'
#' @section Formulas:
#' Formulas work as in [lm()], except that the network always has intercepts, so `- 1` changes nothing. `(x | g)` gives
#' [groups] their own intercepts and slopes, and [linear()] gives a variable coefficients of its own. [increasing()] and
#' [decreasing()] fix the direction of an effect, and [gp()] allows for rows that are near in time or space. Other
#' packages' terms, such as `s(x)`, are refused.
#'
#' Terms such as `scale(x)`, `poly(x, 2)`, splines and `I(x - mean(x))` keep their settings from the training rows when
#' new rows are predicted. A term that depends on the other rows in any other way, such as `rank(x)`, is refused.
#'
#' @section Units:
#' With `standardize = TRUE`, numeric predictors and a numeric response are centred and scaled. A predictor with
#' outliers or a very long tail is first compressed, and `print()` names it. Predictions, [sigma()] and densities are
#' always in the data's own units. Prior scales, and [coef()] of a model with a hidden layer, refer to the standardised
#' data.
#'
#' @section Size limits:
#' A formula may name up to 5000 variables, and expand to 12,000 terms. A network may have 100 layers, and a method may
#' have 1000 chains, modes, starts or decays. A design matrix, a set of draws or a Hessian that would take more than
#' `getOption("bayesmlp.memory_limit", 4e9)` bytes is refused before any work is done. The time grows in proportion to
#' the rows times the weights. A fit that will take more than five minutes says so in its first seconds.
#'
#' @param formula (formula) The response and the predictors. A matrix or data frame in this place
#'   is taken as `x`, and the next argument as `y`.
#' @param data (data frame) The variables that `formula` names.
#' @param hidden (integer vector) Units in each hidden layer, such as `50` or `c(20, 8)`; `0` gives
#'   a generalised linear model. `NULL` is the method's default.
#' @param family (string or family) See [families]. `NULL` infers it from the response.
#' @param prior (prior) See [priors]. `NULL` is `prior_sparse()` for MCMC with a hidden layer, and otherwise
#'   `prior_normal()`; `"map"` takes none.
#' @param method (string or method) `"mcmc"`, `"laplace"` or `"map"`, or an object from
#'   [method_mcmc()], [method_laplace()] or [method_map()].
#' @param activation (string) `"tanh"`, `"logistic"`, `"softplus"`, `"relu"` or `"identity"`.
#'   `"sigmoid"` is `"logistic"`, and `"linear"` is `"identity"`.
#' @param skip (flag) Whether inputs also connect directly to the outputs. `NULL` is `FALSE`, unless an input has slopes
#'   by [group][groups].
#' @param weights (numeric vector) Frequencies, so that a row of weight 3 counts as three rows. This differs from
#'   [lm()], whose weights are relative precisions. Give precisions `w` as `w / mean(w)`, and sampling weights as
#'   [survey_weights()].
#' @param offset (numeric vector or matrix) Added to the outputs on the link scale, as is any
#'   `offset()` in the formula. Classes need a matrix with a column for each.
#' @param subset (logical or integer vector) The rows to use.
#' @param na.action (function) What to do with missing values, as in [lm()]. By default, rows with
#'   [missing predictors][missing-values] are fitted and predicted; `na.omit` leaves them out.
#' @param standardize (flag) Whether to centre and scale the data; see the section on units.
#' @param seed (integer) On one machine, a seed gives the same fit whatever `cores` is. `NULL` draws
#'   one from R's random stream, so that [set.seed()] works.
#' @param cores (integer) The number of threads, which never changes the result. The default is all cores, within
#'   `options(mc.cores)` and any scheduler's limit. See [clusters] to use several machines.
#' @param verbose (flag) Whether to show a progress bar. Giving `FALSE` also silences messages
#'   about the data; warnings are always shown.
#' @param screen (integer) If given, the network uses only this many terms: those whose columns, or their squares,
#'   correlate most with the response. With hundreds of mostly useless predictors this is faster, but it loses any term
#'   that acts only through interactions. Only [kfold()][loo-methods] can then estimate the held-out error.
#' @param x (matrix or data frame) Predictors, in place of `formula` and `data`.
#' @param y (vector, factor or matrix) The response that goes with `x`.
#' @return An object of class `"bayesmlp"`. It is plain R data, which [saveRDS()] can store.
#' @examples
#' fit <- bayesmlp(dist ~ speed, cars, seed = 1)
#' summary(fit)
#' predict(fit, data.frame(speed = c(10, 20)), interval = "prediction")
#' plot(fit)
#' @export
bayesmlp <- function(formula, data, hidden = NULL, family = NULL, prior = NULL, method = "mcmc",
                     activation = "tanh", skip = NULL, weights, offset, subset,
                     na.action, # nolint: object_name_linter.
                     standardize = TRUE, seed = NULL, cores = parallelly::availableCores(),
                     verbose = interactive(), screen = NULL, x, y) {
  run <- run_options(cores, verbose, quiet = !missing(verbose) && !verbose, distribute = TRUE)
  method <- as_method(method)
  # The file belongs to this run, not to the model, which may be fitted again to other rows.
  if (!is.null(method$checkpoint)) run$checkpoint <- open_checkpoint(method$checkpoint)
  method$checkpoint <- NULL
  if (!is.null(prior)) prior <- method_definition(method)$check_prior(prior)
  check_flag(standardize)

  source <- data_source(Filter(Negate(is.null), list(
    formula = if (!missing(formula)) formula, x = if (!missing(x)) x,
    data = if (!missing(data)) data, y = if (!missing(y)) y
  )))
  extras <- list(
    weights = rlang::enquo(weights), offset = rlang::enquo(offset), subset = rlang::enquo(subset)
  )
  na_action <- if (missing(na.action)) default_na_action() else na.action
  training <- read_training_data(source, extras, na_action, run)
  training$design["screen"] <- list(if (!is.null(screen)) check_count(screen))
  if (is.null(hidden) && !is.null(method_definition(method)$choose_hidden)) training$design$chooses_hidden <- TRUE
  model <- specify_model(training, family, method, hidden, standardize, run)

  if (!has_inputs(model)) {
    hidden <- hidden %||% 0
    model$design$chooses_hidden <- NULL
  }
  hidden <- hidden %||% method_definition(method)$default_hidden(model)
  model$network <- network_shape(
    input_count(model$design), hidden, length(model$response$outputs), model$family$name,
    activation, skip %||% terms_need_skip(model$design)
  )
  check_monotone_units(model)
  model$prior <- prior %||% method_definition(method)$default_prior(model$network)
  drawn <- if (is.null(seed)) sample.int(.Machine$integer.max, 1)
  model$seed <- check_count(seed %||% run$checkpoint$saved$seed %||% drawn, -.Machine$integer.max, "seed")
  call <- if (called_by_parsnip()) self_contained_call(match.call(), parent.frame()) else match.call()
  model$call <- portable_call(call, model, source)
  if (!standardize) warn_of_units(model)
  unused <- source$data[!names(source$data) %in% c(names(training_variables(model)), "", NA)]
  fit_model(model, run, unused %||% data.frame())
}
