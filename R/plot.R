#' Plot a fitted model
#'
#' @description
#' Each `type` is one view:
#'
#' * `"fit"`: with one input, the fit and its bands; with two numeric inputs and classes, the
#'   probability surface, which is blank far from the data; otherwise, or with `newdata`, observed against predicted.
#'   For survival times, the predicted and the Kaplan-Meier curves of four groups, from low to high predicted risk.
#' * `"deciles"`: the mean response against the mean prediction, by tenths of the prediction. For survival times,
#'   Kaplan-Meier's risk against the predicted risk at `times`, by default the median time of an event.
#' * `"effects"`: the mean prediction as each variable changes, averaged over up to 20,000 training rows, with a
#'   credible band and ticks at those rows. A variable of two values is drawn as two points. These are the averages that
#'   [summary()][summary.bayesmlp] compares, so for survival times they are restricted means, or with `times`
#'   probabilities of surviving.
#' * `"relevance"`: the result of [relevance()].
#' * `"calibration"`: for classes, observed against predicted frequency; for numbers, the coverage of
#'   prediction intervals against their level. A discrete or censored row counts by the share of its
#'   probability that lies in the interval.
#' * `"density"`, `"survival"`: the predictive density or survival curve of up to twelve rows of `newdata`, with
#'   credible bands; by default, of three training rows.
#' * `"trace"` (MCMC): each chain's log-likelihood, noise and some predictions.
#' * `"cv"` (MAP): held-out loss against the decay.
#' * `"spectrum"` (Laplace and MAP): eigenvalues of the exact and outer-product Hessians.
#' * `"network"`: one network, with its weights' signs and sizes.
#'
#' A skewed variable is drawn on a log scale, and its axis says so.
#'
#' @param x (bayesmlp) A fitted model.
#' @param type (string) The view; see above.
#' @param level (number) The probability of bands and intervals.
#' @param which (integer) For the spectrum and the network, which draw or mode.
#' @param terms (character) For the effects, which variables; by default all, or if there are more
#'   than twelve, the six most relevant.
#' @param newdata,y,offset (data frame, vector, vector) For the fit, deciles and calibration, held-out rows as
#'   in [log_predictive()]. By default they use the training rows, on which the fit looks better.
#' @param ... Must be empty.
#' @param times (numeric) For the effects and deciles of survival times; see above.
#' @return A ggplot, which you can add to.
#' @examples
#' fit <- bayesmlp(dist ~ speed, cars, hidden = 10, seed = 1)
#' plot(fit)
#' plot(fit, type = "trace")
#' @export
plot.bayesmlp <- function(x, type = "fit", level = 0.95, which = NULL, terms = NULL,
                          newdata = NULL, y = NULL, offset = NULL, ..., times = NULL) {
  rlang::check_dots_empty()
  x <- open_fit(x)
  views <- list(
    fit = if (is_survival(x)) plot_risk_groups else plot_fit, effects = plot_effects, relevance = plot_relevance,
    calibration = plot_calibration, trace = plot_trace, cv = plot_cv, spectrum = plot_spectrum, network = plot_network,
    density = plot_density, survival = plot_survival, deciles = plot_deciles
  )
  type <- check_choice(type, names(views))
  given <- Filter(Negate(is.null), mget(c("which", "terms", "newdata", "y", "offset", "times")))
  unused <- setdiff(names(given), names(formals(views[[type]])))
  if (length(unused) > 0) refuse("The {.val {type}} view does not use {.arg {unused}}.")
  x$response$means <- valid_text(x$response$means)
  rlang::exec(views[[type]], x, level = check_level(level), !!!given) + plot_theme()
}

plot_theme <- function() {
  ggplot2::theme_minimal() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(), panel.spacing = ggplot2::unit(1.2, "lines"),
      legend.position = "bottom", strip.placement = "outside"
    )
}

accent <- "#1F5FA8"
contrast <- "#D9730D"

facet_outputs <- function(fit, scales = "free_y") {
  if (length(fit$response$means) > 1) {
    ggplot2::facet_wrap(ggplot2::vars(.data$output), scales = if (has_classes(fit)) "fixed" else scales)
  }
}

# The data's variables that the predictors are made from.
input_variables <- function(fit) {
  design <- fit$design
  variables <- term_variables(design$terms)[predictor_places(design$terms)]
  used <- intersect(unlist(lapply(variables, all.vars)), names(design$prototypes))
  Filter(function(name) !all(is.na(fit$rows$data[[name]])), used)
}

# The new rows, or else the training rows, that are complete and count.
observed_rows <- function(fit, newdata = NULL, y = NULL, offset = NULL) {
  rows <- read_rows(fit, newdata, offset, y, response = TRUE)
  rows <- slice_rows(rows, is_usable(fit, rows) & case_weights(rows) > 0)
  if (nrow(rows$frame) == 0) refuse("{.arg newdata} has no complete rows.")
  rows
}

# Evenly spaced rows, so that a plot of a large data set stays quick and legible.
plotted_rows <- function(fit, ..., most = 2000) {
  rows <- observed_rows(fit, ...)
  slice_rows(rows, evenly_spaced(nrow(rows$frame), most))
}
