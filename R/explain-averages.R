# The one definition of an effect: set variables to some values in every row, average the predictions over the rows, and
# compare those averages draw by draw.

# What is averaged: the `names` of its columns, its `words`, and its values `of` a mixture of points. The mean of
# censored times would rest on what was never seen, so they have survival probabilities or a restricted mean.
effect_measure <- function(fit, times = NULL, type = "response") {
  definition <- predicted_family(fit, type)
  if (!is_survival(fit) || type == "link") {
    if (!is.null(times)) refuse("{.arg times} is for a response that is censored by {.fn Surv}.")
    return(list(
      names = predicted_names(fit, type), words = mean_in_words(fit),
      of = function(mixture) component_means(mixture, definition)
    ))
  }
  if (is.null(times)) {
    horizon <- last_event_time(fit)
    return(list(
      names = fit$response$means, words = paste(mean_in_words(fit), "restricted to a horizon of", signif(horizon, 4)),
      horizon = horizon, of = function(mixture) definition$restricted_mean(mixture, horizon)
    ))
  }
  times <- unique(check_times(times))
  warn_of_follow_up(fit, times)
  list(
    names = as.character(times), times = times, words = paste("the probability of surviving", time_name(fit), "="),
    of = function(mixture) {
      chances <- unlist(lapply(times, definition$survival, mixture = mixture))
      aperm(array(chances, c(dim(mixture$mean)[-2], length(times))), c(1, 3, 2))
    }
  )
}

measure_in_words <- function(measure) {
  paste(c(measure$words, if (!is.null(measure$times)) toString(measure$names)), collapse = " ")
}

# A function from a list of variables' equally many `values` to a list of summarise(means, index, sure) for blocks of
# the `rows`. The means are values x rows x the measure's columns x `draws`. A row is `sure` if it has all of those.
changed_means <- function(fit, rows, draws, measure, cores, latent = FALSE) {
  usable <- which(is_usable(fit, rows))
  rows <- with_drawn_inputs(fit, rows, cores)
  changed <- what_if(fit, latent)
  mixture_at <- mixture_source(fit, cores, TRUE, draws, crossed = FALSE)
  per_row <- max(fit$network$outputs, length(measure$names)) * length(draws) + length(fit$design$columns)
  function(values, summarise) {
    count <- length(values[[1]])
    lapply(unname(split(usable, seq_along(usable) %/% as.integer(1 + 2^21 / count / per_row))), function(index) {
      block <- changed(slice_rows(rows, rep(index, each = count), named = FALSE), lapply(values, rep, length(index)))
      means <- measure$of(mixture_at(block))
      dim(means) <- c(count, length(index), dim(means)[-1])
      summarise(means, index, colSums(matrix(block$unsure, count)) == 0)
    })
  }
}

# A function from such `values` to their `averages`, as values x columns x draws. If the rows were sampled in clusters,
# it also gives what leaving each of those out of the average would add, as `without`: values x columns x clusters.
row_averages <- function(fit, rows, weights, ...) {
  over_rows <- changed_means(fit, rows, ...)
  clusters <- if (needs_jackknife(fit)) sort(unique(fit$rows$clusters[case_weights(fit$rows) > 0]))
  function(values) {
    parts <- over_rows(values, function(means, index, sure) {
      shape <- dim(means)[-2]
      used <- weights[index] * sure
      means <- matrix(aperm(means, c(2, 1, 3, 4)), length(index))
      centres <- average_components(array(means, c(length(index), prod(shape[1:2]), shape[3])))
      by_cluster <- matrix(0, length(clusters), 1 + ncol(centres))
      own <- match(rows$clusters[index], clusters)
      if (length(clusters) > 0) by_cluster[unique(own), ] <- rowsum(used * cbind(1, centres), own, reorder = FALSE)
      list(total = sum(used), sums = array(crossprod(used, means), shape), by_cluster = by_cluster)
    })
    all <- Reduce(function(a, b) Map(`+`, a, b), parts)
    averages <- all$sums / all$total
    shortfalls <- outer(all$by_cluster[, 1], c(average_components(averages))) - all$by_cluster[, -1]
    list(averages = averages, without = t(shortfalls / (all$total - all$by_cluster[, 1])))
  }
}

# All of a table or a plot evaluates about so many networks at rows, which takes a second or two.
effect_evaluations <- 6e6

# The error of so many rows is much the same under every draw. It is too small to see in a plot, but not in a table.
large_sample <- 20000

# A function from `values` to their `draws` and any jackknife `replicates`, averaged over the training rows. It will be
# asked for `count` values in all. If that is too much work, the draws are thinned to no fewer than the `fewest`, and
# then see only a sample of the rows. A few see a large sample and one sees all, and each corrects the stage before.
training_averages <- function(fit, measure, count, fewest, cores, most_rows = Inf) {
  # An effect is that for a typical group, so that its interval is about all groups and not those seen.
  typical <- fit
  typical$design$omitted <- intersect(latent_labels(fit), fit$design$term_labels)
  size <- sum(case_weights(fit$rows) > 0)
  chains <- fit$method$chains %||% 1
  wanted <- if (needs_jackknife(fit)) Inf else chains * ceiling(max(effect_evaluations / count / size, fewest) / chains)
  draws <- thinned_draws(fit, wanted)
  over <- function(most, draws) {
    rows <- slice_rows(fit$rows, if (size <= most) case_weights(fit$rows) > 0 else representative_rows(fit, most))
    own_at <- row_averages(typical, rows, if (size <= most) case_weights(rows) else rep(1, most), draws, measure, cores)
    if (min(size, most_rows) <= most) {
      return(own_at)
    }
    few <- evenly_spaced(length(draws), if (most < large_sample) 16 else 1)
    wider_at <- over(if (most < large_sample) large_sample else Inf, draws[few])
    function(values) {
      wider <- wider_at(values)
      list(averages = recentred(own_at(values)$averages, wider$averages, few), without = wider$without)
    }
  }
  averages_at <- over(max(100, ceiling(effect_evaluations / count / length(draws))), draws)
  jackknifed <- cluster_jackknife(fit, cores)
  function(values) jackknifed(averages_at(values))
}

# The `averages`, shifted so that those of a `few` draws agree with their `exact` ones. Probabilities and amounts are
# shifted on a scale that keeps them so.
recentred <- function(averages, exact, few) {
  ends <- range(averages, exact)
  link <- stats::make.link(if (!isTRUE(ends[1] > 0)) "identity" else if (ends[2] < 1) "logit" else "log")
  if (link$name == "log") link$linkinv <- exp
  averages[] <- link$linkfun(averages)
  averages[] <- link$linkinv(averages + c(average_components(link$linkfun(exact) - averages[, , few, drop = FALSE])))
  averages
}

# (later values x columns) x draws: each average against the first's, by their difference or their ratio.
compared_draws <- function(averages, comparison) {
  against_first <- function(values) {
    if (comparison == "ratio") values <- log(pmax(values, 0))
    matrix(values[-1, , , drop = FALSE] - rep(values[1, , ], each = nrow(values) - 1), ncol = dim(values)[3])
  }
  values <- against_first(averages$draws)
  if (!is.null(averages$replicates)) values <- with_design_spread(values, against_first(averages$replicates))
  if (comparison == "ratio" && any(averages$draws <= 0, na.rm = TRUE)) {
    caution(
      "A ratio needs averages that are surely positive. Where they are not, it is left out.", "bayesmlp_undefined_ratio"
    )
  }
  values[!is.finite(rowSums(values)), ] <- NA
  if (comparison == "ratio") exp(values) else values
}

check_comparison <- function(comparison) {
  check_choice(comparison, c("difference", "ratio"))
}

contrast_labels <- function(to, from, comparison) {
  valid_text(paste(to, if (comparison == "ratio") "vs" else "-", from))
}

# For each row of draws: its median `estimate`, `sd`, `lower` and `upper`, and for MCMC its `mcse`.
effect_figures <- function(fit, values, level) {
  known <- stats::complete.cases(values)
  values <- values[known, , drop = FALSE]
  figures <- matrix(NA_real_, length(known), 5, dimnames = list(NULL, c("estimate", "lower", "upper", "sd", "mcse")))
  figures[known, 1:4] <- t(apply(values, 1, function(row) {
    c(stats::quantile(row, c(1, 1 - level, 1 + level) / 2), stats::sd(row))
  }))
  if (!has_uncertainty(fit)) figures[, 2:4] <- NA
  samples <- method_definition(fit$method)$samples
  if (samples && any(known)) figures[known, 5] <- draw_errors(values, fit)
  data.frame(figures[, seq_len(4 + samples), drop = FALSE])
}
