# The default network: the shape that each method starts from, and the trial fits by which MCMC chooses a larger one.

# Boundaries between classes gain from a second layer, and their likelihood is mild enough for it to mix. A number's is
# not, so it starts from one layer, unless there are so many inputs or rows that a narrower pair is quicker.
first_hidden <- function(model) {
  # One layer cannot make monotone inputs multiply.
  several_monotone <- length(monotone_predictors(model$design)) > 1
  many <- width_within(model, 10000, 20, 50) < 50 || nrow(model$rows$frame) >= many_rows
  if (has_classes(model) || several_monotone || many) c(24, 16) else 40
}

# It has about as many weights as one wide layer on few inputs.
deep_shape <- c(32L, 16L)

# Just too wide for the descent to turn its units, which would cost more than the rows.
widest_layer <- 132

# In place of the model's one layer, or NULL if that would hardly differ. With about as many units as rows, a chain can
# fit their noise, and is slow to give that up.
wide_layer <- function(model) {
  hidden <- model$network$hidden
  units <- as.integer(min(width_within(model, 10000, 20, widest_layer), sum(case_weights(model$rows) > 0) %/% 2))
  if (length(hidden) == 1 && units >= 2 * hidden) units
}

# The shapes to try in turn after the model's own. Each needs a row for every two of its weights.
larger_shapes <- function(model) {
  rows <- sum(case_weights(model$rows) > 0)
  shapes <- list(
    if (length(model$network$hidden) == 1) deep_shape, wide_layer(model), if (rows >= many_rows) c(64L, 64L)
  )
  size <- function(shape) parameter_count(replace(model$network, "hidden", list(shape)))
  Filter(function(shape) length(shape) > 0 && rows >= size(shape) / 2, shapes)
}

# Whether the trial gave a number its second layer. The noise is then small, and Hamiltonian moves descend slowly.
has_won_depth <- function(model) {
  isTRUE(model$design$chooses_hidden) && identical(model$network$hidden, deep_shape)
}

# A larger network mixes worse and costs more, so it must take this share off the held-out error, and this many
# standard errors. On many rows it takes three times as long, and a smaller gain seldom outlasts the long descent.
least_gain <- c(few_rows = 0.03, many_rows = 0.2)
least_gain_errors <- 2

# The median error, in SDs of the response, where the noise's SD is a tenth of that. On data so precise, a narrow
# layer's chains stay apart for want of spare units, although the descent fits it as well as a wide one.
precise_error <- stats::qnorm(0.75) / 10

# The first of the larger shapes that beats the model's `hidden` units. Otherwise those, or for precise data, more.
grow_hidden <- function(model, run) {
  hidden <- model$network$hidden
  shapes <- larger_shapes(model)
  wide <- wide_layer(model)
  if (length(shapes) == 0 && is.null(wide)) {
    return(hidden)
  }
  trial <- shape_trial(model, run)
  own <- list(trial$errors(hidden, 1))
  is_precise <- is.null(model$response$censoring) && isTRUE(stats::median(own[[1]]$error) < precise_error)
  unbeaten <- if (!is.null(wide) && is_precise) wide else hidden
  least <- least_gain[[if (is_rotated(model)) "many_rows" else "few_rows"]]
  for (shape in setdiff(shapes, list(unbeaten))) {
    gains <- NULL
    for (fold in trial$folds) {
      if (length(own) < fold) own[[fold]] <- trial$errors(hidden, fold)
      gains <- c(gains, own[[fold]]$weight * (own[[fold]]$error - trial$errors(shape, fold)$error))
      # Most shapes gain nothing, which the first fold shows.
      if (!isTRUE(mean(gains) > 0)) break
    }
    usual <- mean(field_of(own, "weight") * field_of(own, "error"))
    if (isTRUE(mean(gains) > max(least * usual, least_gain_errors * stats::sd(gains) / sqrt(length(gains))))) {
      return(shape)
    }
  }
  unbeaten
}

# The `folds`, and a function from hidden units and a fold to the `errors` at its rows, under a rough fit to the others.
shape_trial <- function(model, run) {
  counted <- which(case_weights(model$rows) > 0)
  used <- utils::head(counted[with_fixed_stream(sample.int(length(counted)))], most_trial_rows)
  model$rows <- slice_rows(model$rows, used)
  # Few rows need three folds to tell anything, and many rows only one.
  count <- max(4, length(used) %/% 2000)
  model$rows$fold <- assign_folds(model, count, 1L)
  core_folds <- core_rows(model)$fold
  settings <- list(steps = max(80L, descent_steps(length(used)) %/% 2L), seed = 1L)
  errors <- function(hidden, fold) {
    model$network$hidden <- as.integer(hidden)
    problem <- chain_problem(model)
    problem$weights <- problem$weights * (core_folds != fold)
    label <- paste("Trying", toString(hidden), "units")
    chains <- run_tasks("descent", problem, settings, list(list(index = fold)), run, label)
    held_out <- slice_rows(model$rows, model$rows$fold == fold)
    trial_errors(draft_fit(model, drawn_networks(model, chains)), held_out, run$cores)
  }
  list(folds = seq_len(min(3, ceiling(750 / (length(used) %/% count)))), errors = errors)
}

# Each row's `weight` and `error`: the Brier score for classes, and for numbers the absolute error in their own scale,
# on which no few rows can turn.
trial_errors <- function(fit, rows, cores) {
  if (!is.null(fit$response$censoring)) {
    return(list(weight = case_weights(rows), error = censored_errors(fit, rows, cores)))
  }
  definition <- family_definition(fit$family)
  errors <- t(over_blocks(fit, rows, function(mixture, block) {
    average_components(component_means(mixture, definition)) - block$observed$targets
  }, cores))
  scales <- weighted_moments(fit$rows$observed$targets, fit$rows$weights)$scale
  list(weight = case_weights(rows), error = colSums(if (has_classes(fit)) errors^2 else abs(errors) / scales))
}

# The Brier score at the deciles of the events, wherever it is known on which side a row lies. A censored value has no
# absolute error, and a rough fit is too sure for its log score.
censored_errors <- function(fit, rows, cores) {
  ends <- fit$rows$observed$bounds[, 2]
  times <- stats::quantile(ends[is.finite(ends)], 1:9 / 10, names = FALSE)
  definition <- family_definition(fit$family)
  c(over_blocks(fit, rows, function(mixture, block) {
    observed <- block$observed
    entry <- observed$entry %||% rep(-Inf, nrow(block$frame))
    entered <- pmax(c(average_components(definition$survival(mixture, entry))), 1e-10)
    above <- outer(observed$bounds[, 1], times, `>`)
    known <- (above | outer(observed$bounds[, 2], times, `<=`)) & outer(entry, times, `<`)
    rowMeans(known * (definition$mean_survival(mixture, times) / entered - above)^2)
  }, cores))
}

# Their 2000 held-out rows already show the least gain, so more would only cost time.
most_trial_rows <- 40000

# A round costs rows x weights^2 for each output. Classes gain little from more than 8 units.
laplace_width <- function(model) {
  fewest <- width_within(model, 800, 4, 8)
  if (has_classes(model)) fewest else width_within(model, 400, fewest, 20)
}

# The units of one layer that make about so many `weights`, within limits.
width_within <- function(model, weights, fewest, most) {
  # Levels that are eliminated cost about a quarter as much as other inputs.
  cheap <- if (isTRUE(method_definition(model$method)$eliminates_levels)) widest_factor(model$design) else 0
  per_unit <- input_count(model$design) - 0.75 * cheap + length(model$response$outputs) + 1
  max(fewest, min(most, weights %/% per_unit))
}
