#' Fit a Bayesian neural network
#'
#' Give it a formula and a data frame, and get predictions and effects with intervals. Curves and interactions need not
#' be named, and nothing needs tuning. Whatever the method, the result works with [predict()][predict.bayesmlp],
#' [plot()][plot.bayesmlp], [summary()][summary.bayesmlp], [contributions()], [interactions()] and the [accessors].
#'
#' @section Data:
#' Formulas work as in [lm()], except that the network always has biases, so `- 1` changes nothing.
#' `(x | g)` gives [groups] their own intercepts and slopes, [linear()] gives a variable coefficients of its own, and
#' [increasing()] and [decreasing()] fix an effect's direction. [gp()] allows for rows that are near in time or space.
#' Other packages' terms, such as `s(x)`, are refused.
#' Terms such as `scale(x)`, `poly(x, 2)`, splines and `I(x - mean(x))` remember the training rows. One that depends on
#' the other rows in any other way, such as `rank(x)`, is refused. A term that has no value where its variables do, such
#' as `cut(x, 0:4)` at 4.1, is taken as missing, with a warning.
#'
#' Character, logical and factor predictors get a column for each level but the first. So the order of the
#' levels changes the prior, which in small samples can move a fit by a standard error or two. MCMC's default,
#' [prior_sparse()], removes that for main effects. Dates, times and other classes of numbers count as the numbers
#' that `as.double()` gives. Constant columns are left out. A predictor with more than ten levels and fewer
#' than two observations a level is refused, since it is an id. Text in which most values look like numbers or dates is
#' refused as a response, unless `family` asks for classes, and brings a warning as a predictor. A message names a
#' number that has haven's value labels, and under a dot, any column that looks like an id or all but restates the
#' response.
#'
#' New rows are read as the training rows were: in their time zone, with their units for a difference of times, their
#' spelling of accents, and the codes that an SPSS file declares missing. A blank is missing, unless training had it as
#' a level.
#'
#' @section What a fit holds:
#' The rows that it was fitted to, and the values that its terms need: of `poly(x, cfg$k)` the number and not `cfg`,
#' and of your own function a copy with the objects that it reads. Nothing else of the workspace or the data is saved
#' with it. A column that is written as `d$x` must have that name in new data too, so prefer `data = d`.
#'
#' With `standardize = TRUE`, numeric inputs and a numeric response get mean 0 and standard
#' deviation 1, and a factor's columns are centred and doubled, so that rare levels are not
#' magnified. Predictions, [sigma()] and densities are in the data's own units; prior scales and
#' a hidden layer's [coef()] refer to the standardised data.
#'
#' @section Outliers and long tails:
#' A value is an outlier if it lies over 10 robust standard deviations (as by [mad()]) from the median, at least twice
#' as far as the rest, and beyond a gap that a long tail would seldom leave. A response is not one if the predictors
#' explain it: if such values gather in one level, group or range of a predictor, or if a linear trend through the other
#' rows leads to them. Any other outlier in the response brings a warning, and the flexible family then does not use its
#' size. The Student family and MAP's own losses need no warning, and give the response a robust centre and scale.
#'
#' One value such as -999 can own an input's standard deviation, and squeeze the rest to a point. So an input with
#' outliers, or with a tail so long that its standard deviation is over 2.5 times the robust one, is first compressed by
#' `asinh((x - origin) / width)`. The origin and width are those that spread its quantiles most evenly. `print()` names
#' such inputs, and plots draw them on that scale. Linear models are never compressed.
#'
#' From 4000 rows, by MCMC and with no `hidden`, a value that many rows share may get an input of its own, such as
#' `x == 62`. That happens if the response there is clearly unlike that at the values around it.
#'
#' @section Size limits:
#' A formula may name up to 5000 variables, and expand to 12,000 terms. A network may have 100 layers, and a method 1000
#' chains, modes, starts or decays. A set of draws or a Hessian that would take more than
#' `getOption("bayesmlp.memory_limit", 4e9)` bytes is refused before any work is done. So is a design matrix with its
#' working copies, of which there are about nine on two cores.
#' Time grows in proportion to rows times weights; a fit that is set to take more than five minutes
#' says so in its first seconds.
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
#' @param weights (numeric vector) Frequencies: a weight of 3 is the row three times. This differs
#'   from [lm()], where weights are relative precisions. Give sampling weights as [survey_weights()], and
#'   precisions `w` as `w / mean(w)`; fractions whose mean is far from 1 bring a warning.
#' @param offset (numeric vector or matrix) Added to the outputs on the link scale, as is any
#'   `offset()` in the formula. Classes need a matrix with a column for each.
#' @param subset (logical or integer vector) The rows to use.
#' @param na.action (function) What to do with missing values, as in [lm()]. By default, rows with
#'   [missing predictors][missing-values] are fitted and predicted; `na.omit` leaves them out.
#' @param standardize (flag) Whether to centre and scale the data; see the section on data.
#' @param seed (integer) On one machine, a seed gives the same fit whatever `cores` is. `NULL` draws
#'   one from R's random stream, so that [set.seed()] works.
#' @param cores (integer) How many threads to use, which never changes the result; by default all the cores,
#'   within `options(mc.cores)` and any scheduler's limit. They take a chain, mode, start or fold each.
#'   See [clusters] for more machines.
#' @param verbose (flag) Whether to show a progress bar. Giving `FALSE` also silences messages
#'   about the data; warnings are always shown.
#' @param screen (integer) If given, the network sees only this many terms: those whose columns, or
#'   their squares, correlate most with the response in the training rows. With hundreds of mostly
#'   useless inputs this is faster and can be more accurate, but it loses any term that acts only
#'   through interactions. Only [kfold()][loo-methods] can then estimate the held-out error.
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
