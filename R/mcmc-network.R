# MCMC's default network: the shape that it starts from, and the trial fits that choose a larger one.

# Boundaries between classes gain from a second layer, and their likelihood is mild enough for it to mix. A number's is
# not, so it starts from one wide layer, unless the inputs leave room for too few units, or the rows make it too slow.
first_hidden <- function(model) {
  width <- width_within(model, 10000, 20, 200)
  # One layer cannot make monotone inputs multiply.
  several_monotone <- length(monotone_predictors(model$design)) > 1
  deep <- has_classes(model) || width < 50 || several_monotone || nrow(model$rows$frame) >= many_rows
  # With about as many units as rows, a chain can fit their noise, and is slow to give that up.
  if (deep) c(24, 16) else min(width, max(50, sum(case_weights(model$rows)) %/% 2))
}

# Each shape is tried from so many rows, and only if there is one for every two of its weights.
larger_shapes <- function() {
  list(list(hidden = c(32L, 16L), rows = 0), list(hidden = c(64L, 64L), rows = many_rows))
}

# A larger network mixes worse and costs more, so it must take this share off the held-out error, and this many
# standard errors.
least_gain <- 0.03
least_gain_errors <- 2

# The model's `hidden` units, or the last of the larger shapes that each beat the one before.
grow_hidden <- function(model, run) {
  hidden <- model$network$hidden
  rows <- sum(case_weights(model$rows) > 0)
  # One that is no deeper, and not twice as large, would hardly differ.
  shapes <- Filter(function(shape) {
    size <- parameter_count(replace(model$network, "hidden", shape["hidden"]))
    rows >= max(shape$rows, size / 2) && (length(hidden) == 1 || sum(shape$hidden) >= 2 * sum(hidden))
  }, larger_shapes())
  if (length(shapes) == 0) {
    return(hidden)
  }
  trial <- shape_trial(model, run)
  # The descent fits a wide layer much as it does a narrower one.
  errors <- trial(if (length(hidden) == 1) min(hidden, 64L) else hidden)
  for (shape in shapes) {
    larger <- trial(shape$hidden)
    gains <- errors - larger
    least <- max(least_gain * mean(errors), least_gain_errors * stats::sd(gains) / sqrt(length(gains)))
    if (!isTRUE(mean(gains) > least)) break
    hidden <- shape$hidden
    errors <- larger
  }
  hidden
}

# A function from hidden units to the errors at held-out rows, each under a rough fit that did not see it.
shape_trial <- function(model, run) {
  counted <- which(case_weights(model$rows) > 0)
  used <- utils::head(counted[with_fixed_stream(sample.int(length(counted)))], most_trial_rows)
  model$rows <- slice_rows(model$rows, used)
  # Few rows need three folds to tell anything, and many rows only one.
  each <- min(length(used) %/% 4, 2000)
  model$rows$fold <- (seq_along(used) - 1) %/% each + 1
  folds <- seq_len(min(3, ceiling(750 / each)))
  core_folds <- core_rows(model)$fold
  settings <- list(steps = max(80L, descent_steps(length(used)) %/% 2L), seed = 1L)
  function(hidden) {
    model$network$hidden <- as.integer(hidden)
    problem <- chain_problem(model)
    tasks <- lapply(folds, function(fold) list(index = fold, weights = problem$weights * (core_folds != fold)))
    chains <- run_tasks(core_descend, problem, settings, tasks, run, paste("Trying", toString(hidden), "units"))
    unlist(lapply(folds, function(fold) {
      held_out <- slice_rows(model$rows, model$rows$fold == fold)
      trial_errors(draft_fit(model, drawn_networks(model, chains[fold])), held_out, run$cores)
    }))
  }
}

# Times the rows' weights: the Brier score for classes, and for numbers the absolute error in their own scale, on which
# no few rows can turn. A censored row counts by the end that is known.
trial_errors <- function(fit, rows, cores) {
  definition <- family_definition(fit$family)
  errors <- t(over_blocks(fit, rows, function(mixture, block) {
    average_components(component_means(mixture, definition)) - block$observed$targets
  }, cores))
  scales <- weighted_moments(fit$rows$observed$targets, fit$rows$weights)$scale
  case_weights(rows) * colSums(if (has_classes(fit)) errors^2 else abs(errors) / scales)
}

most_trial_rows <- 40000
