# The table of each variable's average effect: which of its values are compared, and what is noted beside it.

# Each level costs a pass over the rows, and a line of the table.
most_contrasted_levels <- 25

# Each term costs a pass over all of the weights, so the time would go with their number squared.
most_effect_terms <- 100

# The table of summary() with each effect's `sd`, or NULL if the model has no term.
effect_summary <- function(fit, level, cores, comparison = "difference", measure = effect_measure(fit)) {
  movable <- movable_terms(fit)
  kept <- heaviest_parts(fit, movable$columns)
  movable <- lapply(movable, `[`, kept)
  variables <- unlist(movable$sources, use.names = FALSE)
  if (length(variables) == 0) {
    return(NULL)
  }
  settings <- variable_settings(fit, variables)
  # Fewer draws would move the ends of a 95% interval by over an eighth of an SD.
  averages_at <- training_averages(fit, measure, max(1, sum(lengths(lapply(settings, `[[`, "values")))), 500, cores)
  effects <- do.call(rbind, Map(variables, settings, USE.NAMES = FALSE, f = function(name, setting) {
    table <- contrast_rows(name, setting, comparison, measure)
    values <- matrix(NA_real_, nrow(table))
    if (length(setting) > 0) values <- compared_draws(averages_at(stats::setNames(setting["values"], name)), comparison)
    if (table$contrast[1] == "slope") values <- values / diff(setting$ends)
    data.frame(table, effect_figures(fit, values, level))
  }))

  numbers <- lapply(movable$sources, function(own) {
    if (length(own) == 1 && isTRUE(settings[[own]]$slope)) as.numeric(fit$rows$data[[own]])
  })
  tests <- term_tests(fit, movable$columns, cores, numbers)
  part <- rep(seq_along(movable$sources), lengths(movable$sources))[match(effects$term, variables)]
  effects$probability <- tests$probability[part]
  none <- as.numeric(comparison == "ratio")
  unclear <- c(tapply(effects$lower < none & effects$upper > none, part, all)) %in% TRUE
  effects$note <- effect_notes(tests, names(movable$columns), unclear)[part]
  structure(effects, left_out = if (!all(kept)) sum(!kept))
}

# For each term that was tested. One that surely matters, though its effect is `unclear`, needs some word.
effect_notes <- function(tests, names, unclear) {
  notes <- cbind(
    ifelse(tests$curved, "curved", NA), ifelse(tests$interacts, "interacts", NA),
    ifelse(tests$varies, "varies by group", NA), ifelse(is.na(tests$copy), NA, paste("near-copy of", names[tests$copy]))
  )
  notes <- apply(notes, 1, function(own) toString(stats::na.omit(own)))
  replace(notes, which(notes == "" & unclear & tests$probability > marked_probability), "the average hides its effect")
}

# Whether each of the sets of `columns` is among those whose weights are largest. Linear terms come first.
heaviest_parts <- function(fit, columns) {
  if (length(columns) <= most_effect_terms) {
    return(rep(TRUE, length(columns)))
  }
  weights <- weight_table(fit$network)
  leaving <- which(weights$kind %in% c("input", "skip"))
  squares <- c(rowsum(rowMeans(fit$parameters[leaving, , drop = FALSE]^2), weights$from[leaving]))
  sizes <- vapply(columns, function(own) mean(squares[own]), 1)
  rank(-replace(sizes, is.na(sizes), Inf), ties.method = "first") <= most_effect_terms
}

# For each variable, the `values` to compare, which a number also has as its `ends`, and whether it has a `slope`.
# Nothing if it has no such effect.
variable_settings <- function(fit, variables) {
  predictors <- lapply(term_variables(fit$design$terms)[predictor_places(fit$design$terms)], all.vars)
  predictors <- lapply(predictors, intersect, names(fit$rows$data))
  counts <- vapply(fit$rows$frame, nlevels, 1L)
  weights <- case_weights(fit$rows)
  lapply(rlang::set_names(variables), function(name) {
    values <- fit$rows$data[[name]]
    coded <- which(counts > 0)[vapply(predictors[counts > 0], `%in%`, NA, x = name)]
    if (!is.null(dim(values)) || any(lengths(predictors[coded]) > 1)) {
      return(list())
    }
    levels <- sort(unique(values[weights > 0]))
    if (length(levels) == 2 && !is_categorical(values)) {
      return(list(values = levels, ends = as.numeric(levels)))
    }
    if (is_categorical(values) || length(levels) <= max(1, counts[coded])) {
      return(if (length(levels) %in% 2:most_contrasted_levels) list(values = levels) else list())
    }
    # Between two rows' values, a term such as factor(round(x)) may have a level that no row had.
    ends <- weighted_quantiles(as.numeric(values), weights, c(0.1, 0.9), interpolate = length(coded) == 0)
    if (is_constant(ends)) ends <- range(as.numeric(levels))
    list(values = vctrs::vec_restore(ends, levels[1] + 0), ends = ends, slope = TRUE)
  })
}

# A row for each later one of the `setting`'s values and each of the `measure`'s columns.
contrast_rows <- function(name, setting, comparison, measure) {
  values <- setting$values
  if (isTRUE(setting$slope) && is.numeric(values)) values <- signif(values, pmax(3, ceiling(log10(abs(values)))))
  contrasts <- if (length(setting) == 0) "none" else contrast_labels(values[-1], values[1], comparison)
  if (isTRUE(setting$slope) && comparison == "difference") contrasts <- "slope"
  table <- data.frame(term = name, contrast = rep(contrasts, length(measure$names)))
  if (!is.null(measure$times)) {
    table$time <- rep(measure$times, each = length(contrasts))
  } else if (length(measure$names) > 1) {
    table$output <- rep(measure$names, each = length(contrasts))
  }
  data.frame(table, from = setting$ends[1] %||% NA_real_, to = setting$ends[2] %||% NA_real_)
}
