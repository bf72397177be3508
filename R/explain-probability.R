# The probability that a term matters at all, and whether its effect bends or depends on other terms.
#
# All come from the change in the outputs when pairs of rows swap the term's values. The prior cannot make that change
# exactly zero, so its size is tested against zero by the Savage-Dickey ratio (Dickey 1971).

# The prior SD of the change that a real term causes, in the units of relevance(). It is real at even odds.
real_effect_sd <- 0.5

# Columns that correlate by more than this are near-copies.
copy_correlation <- 0.9

# A curve or an interaction is marked if it is this likely, and makes up this share of the term's SD.
marked_probability <- 0.9
marked_share <- 0.25

# A row for each of the `sets` of columns: its `probability`, and another set that is its `copy`. Given each set's
# `values` in the training rows, or NULL, the sets are whole variables. One may then be `curved`, it `interacts`, or it
# `varies` by group.
term_tests <- function(fit, sets, cores, values = NULL) {
  # Many sets get fewer rows. Fewer draws would add to the error that the chains leave.
  count <- max(100, min(sum(case_weights(fit$rows) > 0), 600) * min(1, 20 / length(sets)))
  swaps <- swap_effects(fit, count, thinned_draws(fit, 400), cores, whole = !is.null(values))
  change_by <- function(columns) telling_part(fit, swaps$change_by(columns)) / sqrt(2)
  # The prior does not shrink linear terms, so chance alone gives each of their coefficients an effect.
  is_linear <- column_marks(fit$design) == "linear"
  probability_of <- function(change, columns) change_probability(change, sum(is_linear[columns]) * ncol(change))
  tests <- vapply(seq_along(sets), function(i) {
    if (length(sets[[i]]) == 0) {
      return(numeric(4))
    }
    change <- change_by(sets[[i]])
    if (is.null(values)) {
      return(c(probability_of(change, sets[[i]]), 0, 0, 0))
    }
    latent <- swaps$latent_change_by(sets[[i]])
    c(
      probability_of(change, sets[[i]]), change_shape(change / swaps$emphasis, values[[i]][swaps$index]),
      if (is.null(latent)) 0 else change_probability(telling_part(fit, latent) / sqrt(2))
    )
  }, numeric(4))
  result <- data.frame(
    probability = pmax(tests[1, ], tests[4, ]), curved = tests[2, ] > 0, interacts = tests[3, ] > 0,
    varies = tests[4, ] > marked_probability, copy = rep(NA_integer_, length(sets))
  )
  # Either of two copies could do the other's work, so neither need seem to matter. But if they do together, one must.
  copies <- near_copies(swaps$x, lapply(sets, intersect, which(fit$design$kept > 0)), fit$design$indicator)
  clusters <- split(seq_along(sets), linked_sets(Map(c, seq_along(sets), copies)))
  for (members in clusters[lengths(clusters) > 1]) {
    together <- probability_of(change_by(unlist(sets[members])), unlist(sets[members]))
    lacking <- max(0, together - sum(result$probability[members]))
    result$probability[members] <- result$probability[members] + lacking / length(members)
    if (isTRUE(together > 0.5)) result$copy[members] <- vapply(copies[members], `[`, 1L, 1)
  }
  result
}

# `change` has draws as its last dimension. Each draw's size is taken along the mean of the other half of the draws, so
# that Monte Carlo error cannot pass for an effect. The size of a change with several `free` dimensions counts as
# that of one dimension with the same p-value. NA without draws.
change_probability <- function(change, free = 1) {
  draws <- utils::tail(dim(change), 1)
  if (draws < 4) {
    return(NA_real_)
  }
  change <- matrix(change, ncol = draws)
  early <- seq_len(draws) <= draws / 2
  sizes <- unlist(lapply(list(early, !early), function(half) {
    direction <- rowMeans(change[, !half, drop = FALSE])
    crossprod(change[, half, drop = FALSE], direction) / sqrt(sum(direction^2) * nrow(change))
  }))
  centre <- stats::median(sizes)
  if (!isTRUE(centre > 0)) {
    return(0)
  }
  # Only the side towards zero counts.
  variance <- max(2 * mean(pmin(sizes - centre, 0)^2), .Machine$double.xmin)
  log_p <- stats::pchisq(centre^2 / variance, max(free, 1), lower.tail = FALSE, log.p = TRUE)
  statistic <- stats::qchisq(max(log_p, -1e4), 1, lower.tail = FALSE, log.p = TRUE)
  stats::plogis((statistic + log(variance / (variance + real_effect_sd^2))) / 2)
}

# Whether it is curved in the rows' `values`, if those are numbers, and whether it interacts. Without an interaction,
# partners change by opposite amounts.
change_shape <- function(change, values) {
  shape <- dim(change)
  first <- seq_len(shape[1] / 2)
  change <- matrix(change, shape[1])
  size <- function(part) sqrt(mean(rowMeans(matrix(part, ncol = shape[3]))^2))
  is_marked <- function(part) {
    probability <- change_probability(matrix(part, ncol = shape[3]))
    size(part) > marked_share * size(change) && !isFALSE(probability > marked_probability)
  }
  differences <- (change[first, ] - change[-first, ]) / 2
  curved <- !is.null(values) && is_marked(curved_part(differences, values, first, shape[3]))
  c(curved, is_marked((change[first, ] + change[-first, ]) / 2))
}

# What powers of the `values`' ranks explain of the pairs' `differences`, beyond a line. An interaction scatters those,
# and some scatter follows any curve by chance. So the part is zero unless it passes a score test at 0.1%. Its
# variances come from the residuals of the line, since the curve's own are too small at the outermost pairs.
curved_part <- function(differences, values, first, draws) {
  ranks <- rank(values, "keep") / length(values) - 0.5
  basis <- cbind(values / stats::sd(values, na.rm = TRUE), outer(ranks, 1:5, `^`))
  basis <- basis[-first, ] - basis[first, ]
  parts <- qr(replace(basis, !is.finite(basis), 0))
  beyond <- qr.Q(parts)[, seq_len(parts$rank)[-1], drop = FALSE]
  means <- matrix(rowMeans(matrix(differences, ncol = draws)), length(first))
  scores <- crossprod(beyond, means)
  statistics <- colSums(scores^2 / crossprod(beyond^2, (qr.resid(parts, means) + beyond %*% scores)^2))
  shown <- any(statistics > stats::qchisq(0.001 / ncol(means), ncol(beyond), lower.tail = FALSE), na.rm = TRUE)
  shown * beyond %*% crossprod(beyond, differences)
}

# For each of the `sets` of columns, the numbers of those that are its near-copies. A factor must be matched as a whole,
# and not only in a level, so the other's columns must explain its `indicator` columns on average.
near_copies <- function(x, sets, indicator) {
  x <- standardise(x, weighted_moments(x, rep(1, nrow(x))))
  owners <- rep(seq_along(sets), lengths(sets))
  is_matched <- function(own, other) {
    unexplained <- function() mean(qr.resid(qr(x[, other]), x[, own])^2) / mean(x[, own]^2)
    !all(indicator[own]) || 1 - unexplained() > copy_correlation^2
  }
  used <- x[, unlist(sets), drop = FALSE]
  Map(sets, seq_along(sets), USE.NAMES = FALSE, f = function(own, set) {
    correlations <- crossprod(used, x[, own, drop = FALSE]) / (nrow(x) - 1)
    candidates <- setdiff(owners[rowSums(abs(correlations) > copy_correlation) > 0], set)
    Filter(function(other) is_matched(own, sets[[other]]) && is_matched(sets[[other]], own), candidates)
  })
}
