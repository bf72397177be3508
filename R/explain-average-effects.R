# Each variable's average effect on the mean: a slope, or contrasts with its first level, as marginaleffects has them.

# Each level costs a pass over the rows, and a line of the table.
most_contrasted_levels <- 25

# Each term costs a pass over all of the weights, so the time would go with their number squared.
most_effect_terms <- 100

# All effects together evaluate about so many networks at each training row, which is a small part of a fit's work.
effect_evaluations <- 2500

# The table of summary(), or NULL if the model has no term.
effect_summary <- function(fit, level, cores) {
  # A variable's effect is that for a typical group, so that its interval is about all groups and not those seen.
  fit$design$omitted <- intersect(latent_labels(fit), fit$design$term_labels)
  movable <- movable_terms(fit)
  kept <- heaviest_parts(fit, movable$columns)
  left_out <- sum(!kept)
  movable[c("columns", "sources")] <- lapply(movable[c("columns", "sources")], `[`, kept)
  variables <- unlist(movable$sources, use.names = FALSE)
  if (length(variables) == 0) {
    return(NULL)
  }
  settings <- variable_settings(fit, variables)
  numbers <- lapply(movable$sources, function(own) {
    if (length(own) == 1 && !is.null(settings[[own]]$step)) as.numeric(fit$rows$data[[own]])
  })
  tests <- term_tests(fit, movable$columns, cores, numbers)
  notes <- cbind(
    ifelse(tests$curved, "curved", NA), ifelse(tests$interacts, "interacts", NA),
    ifelse(is.na(tests$copy), NA, paste("near-copy of", names(movable$columns)[tests$copy]))
  )
  effects <- average_effects(fit, settings, level, cores)
  part <- rep(seq_along(movable$sources), lengths(movable$sources))[match(effects$term, variables)]
  effects$probability <- tests$probability[part]
  effects$note <- apply(notes, 1, function(own) toString(stats::na.omit(own)))[part]
  structure(effects, left_out = if (left_out > 0) left_out)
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

# For each variable, the `levels` to contrast or the `step` for a slope; or neither, if it has no such effect.
variable_settings <- function(fit, variables) {
  predictors <- lapply(term_variables(fit$design$terms)[predictor_places(fit$design$terms)], all.vars)
  predictors <- lapply(predictors, intersect, names(fit$rows$data))
  counts <- vapply(fit$rows$frame, nlevels, 1L)
  lapply(rlang::set_names(variables), function(name) {
    values <- fit$rows$data[[name]]
    coded <- which(counts > 0)[vapply(predictors[counts > 0], `%in%`, NA, x = name)]
    if (!is.null(dim(values)) || any(lengths(predictors[coded]) > 1)) {
      return(list())
    }
    levels <- sort(unique(values))
    if (is_categorical(values) || all(unclass(levels) %in% 0:1) || length(levels) <= max(0, counts[coded])) {
      return(if (length(levels) %in% 2:most_contrasted_levels) list(levels = levels) else list())
    }
    if (length(coded) == 0) list(step = 1e-5 * diff(range(as.numeric(levels)))) else list()
  })
}

# A row for each variable, contrast and mean. Few draws at all rows set the centre, if many can see only some rows.
average_effects <- function(fit, settings, level, cores) {
  size <- nrow(fit$rows$frame)
  each <- effect_evaluations / max(1, sum(vapply(settings, function(own) max(length(own$levels), 1), 1)))
  chains <- fit$method$chains %||% 1
  count <- if (has_identified_weights(fit)) draw_count(fit) else chains * ceiling(max(each, 80) / chains)
  draws <- thinned_draws(fit, min(count, draw_count(fit)))
  seen <- min(2000, max(200, round(size * each / length(draws))))
  effects <- effect_draws(fit, settings, seen, draws, cores)
  values <- effects$values
  if (seen < size) {
    few <- evenly_spaced(length(draws), 8)
    whole <- effect_draws(fit, settings, 50000, draws[few], cores)$values
    values <- values + rowMeans(whole - values[, few, drop = FALSE])
  }
  known <- stats::complete.cases(values)
  summaries <- matrix(NA_real_, nrow(values), 4, dimnames = list(NULL, c("estimate", "lower", "upper", "mcse")))
  summaries[known, 1:3] <- t(apply(values[known, , drop = FALSE], 1, stats::quantile, c(1, 1 - level, 1 + level) / 2))
  if (!has_uncertainty(fit)) summaries[, 2:3] <- NA
  samples <- method_definition(fit$method)$samples
  if (samples && any(known)) summaries[known, 4] <- draw_errors(values[known, , drop = FALSE], fit)
  data.frame(effects$table, summaries[, seq_len(3 + samples), drop = FALSE])
}

# The `table` of effects and their `values` under each of the `draws`, averaged over up to `count` training rows.
effect_draws <- function(fit, settings, count, draws, cores) {
  all_rows <- nrow(fit$rows$frame) <= count
  rows <- slice_rows(fit$rows, if (all_rows) fit$rows$weights > 0 else representative_rows(fit, count))
  weights <- if (all_rows) case_weights(rows) else rep(1, count)
  rows <- with_drawn_inputs(fit, rows, cores)
  changed <- what_if(fit)
  means_at <- drawn_means(fit, draws, cores)
  before <- matrix(means_at(rows), length(weights))
  parts <- Map(names(settings), settings, USE.NAMES = FALSE, f = function(name, setting) {
    averages <- lapply(changed_values(rows$data[[name]], setting), function(values) {
      after <- changed(rows, stats::setNames(list(values), name))
      used <- weights * !(after$unsure | is.na(values))
      crossprod(used / sum(used), matrix(means_at(after), length(weights)) - before)
    })
    contrast_rows(fit, name, setting, do.call(rbind, averages), draws)
  })
  lapply(c(table = "table", values = "values"), function(field) do.call(rbind, lapply(parts, `[[`, field)))
}

# A list with the `values` after the step, or at each of the levels.
changed_values <- function(values, setting) {
  at_level <- function(k) replace(values, !is.na(values), setting$levels[k])
  if (is.null(setting$step)) lapply(seq_along(setting$levels), at_level) else list(values + setting$step)
}

# `averages` has a row for each of the `setting`'s values, and a column for each mean and draw.
contrast_rows <- function(fit, name, setting, averages, draws) {
  outputs <- fit$response$means
  if (length(setting) == 0) {
    contrasts <- "none"
    values <- matrix(NA_real_, 1, length(outputs) * length(draws))
  } else if (is.null(setting$levels)) {
    contrasts <- "slope"
    values <- averages / setting$step
  } else {
    contrasts <- valid_text(paste(setting$levels[-1], "-", setting$levels[1]))
    values <- sweep(averages[-1, , drop = FALSE], 2, averages[1, ])
  }
  table <- data.frame(term = name, contrast = rep(contrasts, length(outputs)))
  if (length(outputs) > 1) table$output <- rep(outputs, each = length(contrasts))
  list(table = table, values = matrix(values, ncol = length(draws)))
}
