#' A small fit for making predictions
#'
#' Use a slim fit to put a model in an app or an API. It keeps a few dozen of a fit's networks and none of its training
#' rows, so it is far smaller and quicker. Keep the full fit for summaries, plots and checks.
#'
#' A slim fit works with [predict()][predict.bayesmlp], [log_predictive()], [simulate()][simulate.bayesmlp] and
#' [compare_fits()], all of which then need `newdata`. Other functions refuse it. It can be saved like any other fit;
#' call `library(bayesmlp)` where it is read.
#'
#' @section What is kept:
#' The networks are chosen so that together they give nearly the predictive density of all the draws. Means and
#' prediction intervals lose little; see `vignette("benchmarks")`. An interval for the mean rests on only `size` draws,
#' and at the default a 95% interval covers about 90%. Raise `size` if you will show such intervals.
#'
#' Missing predictors are imputed from a normal distribution with the training rows' means and covariances. If a row
#' lacks an important predictor that is skewed or varies mostly between groups, its prediction may differ from the full
#' fit's.
#'
#' A slim fit is no guarantee of privacy. It holds those summaries, the levels of the factors, and the labels and
#' effects of the groups. It also holds a few quantiles, each of which may be one row's value, such as a spline's knots
#' and the least and greatest response. You are warned if a function in the formula reads a whole column, since that
#' column must be kept.
#'
#' @section Other packages:
#' `butcher::butcher()` and `butcher::axe_data()` call `slim()`, also within a parsnip fit or a workflow. So does
#' `vetiver::vetiver_model()`, whose API passes arguments such as `type`, `interval` and `se.fit` on to `predict()`, and
#' replies with a row for each row.
#'
#' @param fit (bayesmlp) A fitted model.
#' @param size (integer) The most networks to keep.
#' @inheritParams bayesmlp
#' @return An object of class `"bayesmlp"`, which depends only on `fit` and `size`.
#' @examples
#' fit <- bayesmlp(Temp ~ Ozone + Wind, airquality, hidden = 10, family = "gaussian", seed = 1)
#' small <- slim(fit)
#' c(object.size(fit), object.size(small))
#' predict(small, airquality[4:6, ], interval = "prediction")
#' @export
slim <- function(fit, size = 40, cores = parallelly::availableCores()) {
  fit <- open_fit(fit, slim = TRUE)
  size <- check_count(size, 2)
  cores <- check_cores(cores)
  if (is_slim(fit)) {
    if (size < draw_count(fit)) refuse("This fit is slim already. To keep fewer networks, start from the full fit.")
    return(fit)
  }
  refuse_gp(fit, "A slim fit", "It predicts from the training rows' places, which a slim fit must not hold.")
  warn_of_held_rows(fit)
  if (!is.null(fit$modes)) fit$covariances <- mode_covariances(fit, cores)
  draws <- if (size < draw_count(fit)) representative_draws(fit, size, cores) else seq_len(draw_count(fit))
  model <- specification(fit)
  model[c("design", "rows")] <- without_rows(fit)
  model[c("call", "na.action", "imputer")] <- list(NULL, NULL, imputer_without_donors(fit, cores))
  # MAP's folds may be a label for each row.
  model$method$folds <- NULL
  model$method$slim <- TRUE
  new_fit(model, c(kept_draws(fit, draws, cores), list(limits = training_limits(fit))), fit$time)
}

slim_fields <- function() {
  c(setdiff(drawn_fields, c("rates", "fields")), "shifts", "limits")
}

# What a slim fit changes of its method's `definition`. Its networks are points, whatever the method.
slim_definition <- function(definition, method) {
  utils::modifyList(definition, list(
    fields = slim_fields(),
    outputs = network_outputs,
    samples = has_uncertainty(list(method = method)),
    draw_count = function(fit) ncol(fit$parameters),
    draw_terms = NULL,
    describe = function(fit) {
      cli::pluralize("slim, with {ncol(fit$parameters)} network{?s} from method = \"{method$name}\"")
    },
    verdict = function(fit) paste("From the full fit.", fit$limits$verdict)
  ))
}

# The result's fields for some joint `draws`.
kept_draws <- function(fit, draws, cores) {
  columns <- function(values) if (length(values) > 0) values[, draws, drop = FALSE]
  result <- lapply(rlang::set_names(setdiff(slim_fields(), "limits")), function(field) NULL)
  drawn <- with_drawn_terms(fit, cores)
  fit$drawn_shifts <- drawn$drawn_shifts
  networks <- if (is.null(fit$modes)) {
    lapply(fit[c("parameters", "family_parameters")], function(values) values[, draws, drop = FALSE])
  } else {
    linearised_networks(fit, draws, cores)
  }
  result[names(networks)] <- networks
  if (has_latent_terms(fit)) {
    fields <- c("parameters", "precisions", "regressions")
    result[fields] <- lapply(drawn[fields], columns)
  }
  c(result, list(default_network = length(draws)))
}
