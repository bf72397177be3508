#' Use bayesmlp in mlr3
#'
#' When both packages are loaded, mlr3 has the learners `"regr.bayesmlp"` and `"classif.bayesmlp"`. They take missing
#' values, factors and weights as they are, and need no tuning.
#'
#' Their parameters are `hidden`, `family`, `prior`, `method`, `activation`, `skip`, `seed` and `cores`, as in
#' [bayesmlp()], except that `cores` starts as 1. Weights are frequencies. A level that no training row had is
#' averaged over.
#'
#' For numbers, `predict_type = "se"` gives the posterior standard deviation of the mean. For classes, `"prob"` gives
#' probabilities. The fit is the learner's `$model`.
#'
#' @examplesIf rlang::is_installed("mlr3", version = "1.0.0")
#' learner <- mlr3::lrn("classif.bayesmlp", hidden = 5, predict_type = "prob")
#' learner$train(mlr3::tsk("iris"))$predict(mlr3::tsk("iris"), row_ids = c(1, 71, 150))
#' @name mlr3
NULL

register_mlr3 <- function(...) {
  if (utils::packageVersion("mlr3") < "1.0.0") {
    return()
  }
  learners <- mlr3::mlr_learners
  learners$add("regr.bayesmlp", mlr3_learner("regr", mlr3::LearnerRegr, "se", predict_mlr3_numbers))
  learners$add("classif.bayesmlp", mlr3_learner("classif", mlr3::LearnerClassif, "prob", predict_mlr3_classes))
}

# R6 gives each method an environment of its own, in which `self`, `super` and `private` are found.
utils::globalVariables(c("self", "super", "private"))

mlr3_learner <- function(kind, parent, further_type, predict_rows) {
  R6::R6Class(
    paste0("Learner", tools::toTitleCase(kind), "Bayesmlp"), inherit = parent,
    public = list(initialize = function() {
      super$initialize(
        id = paste0(kind, ".bayesmlp"), param_set = mlr3_parameters(), predict_types = c("response", further_type),
        feature_types = c("logical", "integer", "numeric", "character", "factor", "ordered", "POSIXct", "Date"),
        properties = c("missings", "weights", "featureless", if (kind == "classif") c("twoclass", "multiclass")),
        packages = "bayesmlp", label = "Bayesian neural network", man = "bayesmlp::mlr3"
      )
    }),
    private = list(
      .train = function(task) train_mlr3(task, self$param_set$get_values(tags = "train"), private$.get_weights(task)),
      .predict = function(task) {
        arguments <- list(
          self$model, mlr3_features(task), new_levels = "average", cores = self$param_set$values$cores %||% 1
        )
        predict_rows(arguments, task, self$predict_type)
      }
    )
  )
}

mlr3_parameters <- function() {
  anything <- function() paradox::p_uty(tags = "train")
  parameters <- paradox::ps(
    hidden = anything(), family = anything(), prior = anything(), method = anything(), activation = anything(),
    skip = paradox::p_lgl(tags = "train"), seed = paradox::p_int(tags = "train"),
    cores = paradox::p_int(1, tags = c("train", "predict", "threads"))
  )
  parameters$values <- list(cores = 1L)
  parameters
}

mlr3_features <- function(task) {
  if (length(task$feature_names) == 0) data.frame(row.names = seq_len(task$nrow)) else
    as.data.frame(task$data(cols = task$feature_names))
}

train_mlr3 <- function(task, arguments, weights) {
  data <- mlr3_features(task)
  data[[task$target_names]] <- task$truth()
  formula <- rlang::new_formula(as.name(task$target_names), quote(.), baseenv())
  arguments$weights <- weights
  # Two values would otherwise be taken for classes.
  if (task$task_type == "regr" && all(task$truth() %in% 0:1)) arguments$family <- arguments$family %||% "gaussian"
  rlang::inject(bayesmlp(formula, data, verbose = FALSE, !!!arguments))
}

predict_mlr3_numbers <- function(arguments, task, type) {
  predicted <- rlang::inject(predict(!!!arguments, se.fit = type == "se"))
  if (type == "se") list(response = predicted$fit, se = predicted$se.fit) else list(response = predicted)
}

predict_mlr3_classes <- function(arguments, task, type) {
  if (type == "response") {
    return(list(response = rlang::inject(predict(!!!arguments, type = "class"))))
  }
  predicted <- rlang::inject(predict(!!!arguments))
  if (!is.matrix(predicted)) predicted <- cbind(1 - predicted, predicted)
  probabilities <- matrix(0, nrow(predicted), length(task$class_names), dimnames = list(NULL, task$class_names))
  probabilities[, as.character(arguments[[1]]$response$classes)] <- predicted
  list(prob = probabilities)
}
