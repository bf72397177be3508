#' Use with tidymodels and marginaleffects
#'
#' Once bayesmlp is loaded, `parsnip::mlp()` has the engine `"bayesmlp"`, for regression, classification and quantile
#' regression. `hidden_units` and `activation` can be set or tuned. Other arguments of [bayesmlp()], such as `method`,
#' `family` or `na.action`, go in `set_engine()`. There is no `penalty`, `epochs`, `dropout` or `learn_rate`, and
#' setting one is an error. Predictions may be of type `"numeric"`, `"class"`, `"prob"`, `"conf_int"` and, for
#' regression, `"pred_int"` and `"quantile"`.
#'
#' The family is `"gaussian"` for regression and `"flexible"` for quantile regression, unless you name another. In a
#' workflow, a formula with [groups] goes in `add_model(formula = )`. For `Surv()`, call [bayesmlp()] itself.
#'
#' `marginaleffects::predictions()`, `avg_slopes()` and their relatives take a fit directly, and give posterior
#' intervals. They need the collapse package, and `hypotheses()` on the weights needs `hidden = 0`. With
#' `type = "survival"` or `"restricted_mean"`, give `times`. marginaleffects warns that it does not know that argument,
#' but uses it.
#'
#' `gtsummary::tbl_regression()`, `parameters::model_parameters()`, modelsummary and `mice::pool()` give the same
#' numbers as [tidy()][tidiers], which are a linear model's coefficients or a network's average effects. The first three
#' take its `comparison` and `times`. `ggeffects::ggaverage()` and tidybayes take a fit too. The few functions that
#' insist on `insight::is_model()` refuse it, since that knows only a fixed list of classes.
#'
#' @examplesIf rlang::is_installed("parsnip")
#' model <- parsnip::mlp(mode = "regression", hidden_units = 5) |>
#'   parsnip::set_engine("bayesmlp", method = "laplace") |>
#'   parsnip::fit(mpg ~ wt + hp, mtcars)
#' predict(model, mtcars[1:3, ], type = "pred_int")
#' @name tidymodels
NULL

# Each mode's default family. Regression names one, or a 0/1 outcome would be taken for classes.
parsnip_families <- list(
  regression = list(family = "gaussian"), classification = list(), "quantile regression" = list(family = "flexible")
)

register_parsnip <- function(...) {
  if ("bayesmlp" %in% parsnip::get_from_env("mlp")$engine) {
    return(invisible())
  }
  for (mode in intersect(names(parsnip_families), parsnip::get_from_env("modes"))) register_parsnip_mode(mode)
  # parsnip drops an argument that an engine does not list; listed, bayesmlp() refuses it.
  for (name in c("hidden_units", "activation", "penalty", "epochs", "dropout", "learn_rate")) {
    grid <- c(list(pkg = "dials", fun = name), if (name == "activation") list(values = activations))
    parsnip::set_model_arg("mlp", "bayesmlp", name, sub("_units", "", name), grid, has_submodel = FALSE)
  }
}

register_parsnip_mode <- function(mode) {
  parsnip::set_model_mode("mlp", mode)
  parsnip::set_model_engine("mlp", mode, "bayesmlp")
  parsnip::set_dependency("mlp", "bayesmlp", "bayesmlp", mode)
  parsnip::set_fit("mlp", mode, "bayesmlp", list(
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "bayesmlp", fun = "bayesmlp"),
    defaults = parsnip_families[[mode]]
  ))
  parsnip::set_encoding("mlp", mode, "bayesmlp", list(
    predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
    allow_sparse_x = FALSE
  ))
  add <- function(kind, post, ...) {
    parsnip::set_pred("mlp", mode, "bayesmlp", kind, list(
      pre = NULL, post = post, func = c(fun = "predict"),
      args = list(
        object = quote(object$fit), newdata = quote(new_data), cores = as.call(c(engine_cores, quote(object))), ...
      )
    ))
  }
  add("raw", NULL)
  if (mode != "classification") {
    add("quantile", parsnip_quantiles, type = "quantile", probs = quote(object$spec$quantile_levels))
  }
  if (mode != "quantile regression") add("conf_int", parsnip_interval, interval = "confidence", level = quote(level))
  if (mode == "regression") {
    add("numeric", function(result, object) if (is.matrix(result)) tibble::as_tibble(result) else unname(result))
    add("pred_int", parsnip_interval, interval = "prediction", level = quote(level))
  } else if (mode == "classification") {
    add("class", NULL, type = "class")
    add("prob", function(result, object) by_level(result, 1 - result, object))
  }
}

# As set_engine() gave them. The fit's call has their value, unless the fit is slim.
engine_cores <- function(object) {
  object$fit$call$cores %||% rlang::eval_tidy(object$spec$eng_args$cores) %||% parallelly::availableCores()
}

parsnip_quantiles <- function(result, object) {
  if (length(dim(result)) > 2) refuse("parsnip takes the quantiles of one outcome. Use the engine's own fit.")
  tibble::tibble(.pred_quantile = hardhat::quantile_pred(unname(result), object$spec$quantile_levels))
}

# A column for each of the outcome's levels, even one that had no rows. With two classes, `values`
# belong to the second and `others` to the first.
by_level <- function(values, others, object) {
  classes <- object$fit$response$classes
  if (is_binary(object$fit$response)) values <- cbind(others, values)
  full <- matrix(0, length(values) / length(classes), length(object$lvl))
  full[, match(classes, object$lvl)] <- values
  tibble::new_tibble(stats::setNames(as.list(as.data.frame(full)), object$lvl), nrow = nrow(full))
}

parsnip_interval <- function(result, object) {
  outputs <- object$fit$response$means
  bounds <- array(result, c(nrow(result), 3, length(outputs)))
  end <- function(index) matrix(bounds[, index, ], ncol = length(outputs), dimnames = list(NULL, outputs))
  ends <- list(lower = end(2), upper = end(3))
  if (object$spec$mode == "classification") {
    ends <- list(lower = by_level(end(2), 1 - end(3), object), upper = by_level(end(3), 1 - end(2), object))
  }
  labels <- colnames(ends$lower)
  columns <- list()
  for (index in seq_along(labels)) {
    for (side in names(ends)) {
      name <- paste0(".pred_", side, if (length(labels) > 1) paste0("_", labels[index]))
      columns[[name]] <- as.matrix(ends[[side]])[, index, drop = TRUE]
    }
  }
  tibble::as_tibble(lapply(columns, unname))
}
