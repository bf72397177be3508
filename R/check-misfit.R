#' The check of fit
#'
#' After each fit, the residuals of the training rows are checked for faults that would make intervals misleading. Any
#' fault brings a warning of class `bayesmlp_misfit`, which says what to change, and [summary()][summary.bayesmlp]
#' repeats it. `vignette("methods")` gives the tests and their thresholds.
#'
#' The check looks for over-dispersed counts, excess zeros, a point mass at one end of the response, skew, heavy tails
#' and noise whose size varies. It also looks for a mean that is not in proportion to its exposure, and for a [monotone]
#' term that the data contradict. Classes are checked only for monotone terms and shared errors.
#'
#' The absence of a warning does not prove that a model fits, since a network can follow its training rows closely
#' enough to hide a fault. `plot(type = "calibration")` on held-out rows shows more.
#'
#' @section Rows that share their errors:
#' In a fit by MCMC or the Laplace method, each row's residual is also compared with those of its nearest neighbours in
#' time, on a map and in the predictors. If they are clearly correlated, the warning names the [gp()] term to add.
#' Columns outside the formula are used only if they are dates, or have names such as `time`, `year`, `lon` and `lat`.
#' The order of the rows plays no part, so if it is the order in time, add a column such as
#' `time = seq_len(nrow(data))`.
#'
#' @examples
#' fit <- suppressWarnings(
#'   bayesmlp(breaks ~ wool + tension, warpbreaks, hidden = 0, family = "poisson")
#' )
#' summary(fit)$misfit
#' @name misfit
NULL

# Standard errors by which a statistic must be out. Several are tried, and together they should alarm in under 1%.
misfit_errors <- 3.5

# Pairs of sentences, which say what is wrong and what to do; or NULL.
misfit_sentences <- function(fit) {
  c(family_misfit(fit), dependence_sentences(fit$design$shared_errors))
}

# Too few rows leave Laplace no residuals to judge, and its verdict says so.
can_check <- function(fit) {
  has_density(fit) && (is.null(fit$modes) || is.null(too_few_rows(fit))) && !is_constant(fit$rows$observed$targets)
}

family_misfit <- function(fit) {
  checked <- if (can_check(fit)) residual_scores(fit)
  if (is.null(checked)) {
    return(NULL)
  }
  # A term that the data speak against would show as other faults too.
  own <- (if (has_monotone(fit)) contrary_trend(fit, checked)) %||% exposure_fault(fit)
  if (length(own) > 0 || !checked$normal) {
    return(own)
  }
  outputs <- dim(checked$scores)[2]
  faults <- lapply(seq_len(outputs), function(output) output_faults(fit, checked, output))
  worst <- which.max(lengths(faults))
  if (length(faults[[worst]]) > 0) {
    name <- if (outputs > 1) fit$response$means[worst] else fit$response$name
    c(
      paste0(
        "The ", fit$family$name, " family does not fit `", valid_text(name), "`, so its intervals may mislead: ",
        paste(faults[[worst]], collapse = "; "), "."
      ),
      misfit_advice(fit, names(faults[[worst]]))
    )
  }
}

# Some `rows` with their `mixture`, their normal_scores(), and the `size` that they amount to.
residual_scores <- function(fit) {
  definition <- family_definition(fit$family)
  weights <- case_weights(fit$rows)
  if (is.null(definition$survival) && is.null(definition$tails)) {
    return(NULL)
  }
  # Trials are in the likelihood already, so only the rows' own weights repeat them.
  counted <- fit$rows$weights * (weights > 0)
  # MAP has no distribution for a row's missing values.
  if (!has_uncertainty(fit)) counted[has_missing(fit$rows)] <- 0
  # Fractions are not repeats, so they count as Kish's effective number of rows.
  size <- min(1000, sum(counted), if (any(counted != round(counted))) 1 / sum((counted / sum(counted))^2))
  # All the imputations of rows with missing values are held at once.
  if (any(has_missing(fit$rows))) size <- min(size, 2^23 %/% imputation_count %/% max(1, fit$network$inputs))
  if (size < 10) {
    return(NULL)
  }
  rows <- slice_rows(fit$rows, findInterval((seq_len(size) - 0.5) / floor(size) * sum(counted), cumsum(counted)) + 1)
  networks <- evenly_spaced(ncol(fit$parameters), 7)
  mixture <- mixture_source(fit, 1L, components = networks, outputs = network_outputs, crossed = TRUE)(rows)
  scores <- normal_scores(fit, mixture, rows$observed, length(networks))
  c(list(rows = rows, mixture = mixture, size = floor(size)), scores)
}

# The `scores`, as rows x outputs x `networks`. They are `normal`, except that classes have residuals of unit variance.
normal_scores <- function(fit, mixture, observed, networks) {
  definition <- family_definition(fit$family)
  tails <- observed_tails(mixture, observed, definition)
  if (is.null(tails)) {
    chances <- average_variants(definition$inverse_link(mixture$mean), networks)
    sds <- sqrt(rowMeans(colMeans(chances * (1 - chances))))
    return(list(scores = (c(observed$targets) - chances) / rep(sds, each = nrow(chances)), normal = FALSE))
  }
  tails <- lapply(tails, average_variants, networks)
  # Scrambled, or rows that repeat with some period could line up with the sequence.
  shares <- (golden_sequence(length(tails$from)) * seq_along(tails$from)) %% 1
  scores <- -stats::qnorm(pmin(pmax(tails$beyond + shares * (tails$from - tails$beyond), 1e-10), 1 - 1e-10))
  list(scores = array(scores, dim(tails$from)), normal = TRUE)
}

output_faults <- function(fit, checked, output) {
  scores <- matrix(checked$scores[, output, ], checked$size)
  size <- checked$size
  centred <- scores - rep(colMeans(scores), each = size)
  standard <- centred / rep(sqrt(colMeans(centred^2)) + 1e-12, each = size)
  beyond <- function(value, large, error) abs(value) > max(large, misfit_errors * error)
  dispersion <- stats::median(colMeans(scores^2))
  skewness <- stats::median(colMeans(standard^3))
  central <- stats::median(colMeans(abs(standard) < stats::qnorm(0.75)))
  definition <- family_definition(fit$family)
  counts <- definition$support == "count" || !is.null(checked$rows$observed$trials)
  c(
    dispersion = if (counts && dispersion > 1 && beyond(dispersion - 1, 0.5, sqrt(2 / size) + 1 / size)) {
      sprintf("the counts are over-dispersed, with about %.1f times the variance that it allows", dispersion)
    },
    point_mass = point_mass_fault(fit, checked, output),
    skew = if (beyond(skewness, 1, sqrt(6 / size))) {
      paste("the residuals are strongly skewed to the", if (skewness > 0) "right" else "left")
    },
    tails = if (central > 0.5 && beyond(central - 0.5, 0.2, 0.5 / sqrt(size))) "the residuals have heavy tails",
    variance = heteroscedasticity_fault(fit, checked, output, abs(centred))
  )
}

point_mass_fault <- function(fit, checked, output) {
  definition <- family_definition(fit$family)
  if (is.null(definition$survival) || definition$support == "interval") {
    return(NULL)
  }
  y <- checked$rows$observed$targets[, output]
  above <- function(value) rowMeans(matrix(definition$survival(checked$mixture, value)[, output, ], length(y)))
  if (definition$support %in% c("count", "non_negative")) {
    expected <- 1 - above(0)
    excess <- sum(y == 0) - sum(expected)
    # A dispersion that is learned takes up most of the excess, at the cost of fitting the other counts badly.
    gain <- if (excess > 0 && !is.null(definition$inflated)) inflation_gain(y, checked$mixture$mean[, output, ]) else 0
    if (excess > max(0.05 * length(y), misfit_errors * sqrt(sum(expected * (1 - expected)) + 1)) ||
          gain > max(0.01 * length(y), misfit_errors^2 / 2)) {
      return(sprintf(
        "there are excess zeros, in %.0f%% of rows where it expects %.0f%%", 100 * mean(y == 0), 100 * mean(expected)
      ))
    }
    return(NULL)
  }
  # A point mass matters if the model would put much of it beyond the data's range.
  ends <- range(y)
  shares <- c(mean(y == ends[1]), mean(y == ends[2]))
  outside <- c(1 - mean(above(ends[1])), mean(above(ends[2])))
  heaped <- shares > max(0.05, 10 / length(y), min(2 / length(unique(y)), 0.2)) & shares < 1
  end <- which(heaped & outside > 0.025)[1]
  if (!is.na(end)) {
    sprintf(
      "%.0f%% of rows lie exactly at %s, and it predicts values %s that", 100 * shares[end], format(ends[end]),
      c("below", "above")[end]
    )
  }
}

# `sizes` are the scores' distances from their mean, as rows x networks.
heteroscedasticity_fault <- function(fit, checked, output, sizes) {
  x <- design_matrix(fit$design, checked$rows$frame)
  columns <- utils::head(seq_len(ncol(x)), 30)
  predicted <- rowMeans(matrix(checked$mixture$mean[, output, ], nrow(x)))
  by <- cbind(predicted, x[, columns, drop = FALSE])
  sizes <- rowMeans(sizes)
  ratios <- apply(by, 2, function(values) {
    quarter <- ceiling(4 * rank(values) / length(values))
    counts <- tabulate(quarter, 4)
    means <- c(rowsum(sizes, quarter)) / counts[counts > 0]
    counts <- counts[counts > 0]
    if (sum(counts >= 10) < 2) {
      return(1)
    }
    ends <- which(counts >= 10)[c(which.min(means[counts >= 10]), which.max(means[counts >= 10]))]
    ratio <- means[ends[2]] / max(means[ends[1]], 1e-12)
    # A normal's absolute value has a variance of 0.57 times its squared mean. There are six pairs in each column.
    errors <- stats::qnorm(stats::pnorm(-misfit_errors) * 4 / 6 / ncol(by), lower.tail = FALSE)
    if (log(ratio) > errors * sqrt(0.57 * sum(1 / counts[ends]))) ratio else 1
  })
  widest <- which.max(ratios)
  if (ratios[widest] > 2.5) {
    along <- c("the prediction", paste0("`", fit$design$columns[columns], "`"))[widest]
    sprintf("the residuals' scale varies %.0f-fold with %s", min(ratios[widest], 1000), along)
  }
}

# Under a log link, rows of little exposure may count for more in the fit than in the total. If their rates differ from
# the others', the total is then wrong. The test is that of the score for the offset's own coefficient.
exposure_fault <- function(fit) {
  if (!has_link(fit, "log") || is.null(fit$rows$offset) || length(fit$response$means) > 1) {
    return(NULL)
  }
  definition <- family_definition(fit$family)
  rows <- slice_rows(fit$rows, fit$rows$weights > 0)
  moments <- over_blocks(fit, rows, function(mixture, block) {
    means <- component_means(mixture, definition)
    cbind(average_components(means), average_components(definition$variance(mixture, means)))
  }, 1L, components = evenly_spaced(ncol(fit$parameters), 20), outputs = network_outputs)
  ratio <- sum(rows$weights * moments[, 1]) / sum(rows$weights * rows$observed$targets)
  information <- rows$weights * moments[, 1]^2 / moments[, 2]
  offsets <- rows$offset[, 1] - stats::weighted.mean(rows$offset[, 1], information)
  score <- sum(information * offsets * (rows$observed$targets / moments[, 1] - 1))
  if (isTRUE(abs(ratio - 1) > 0.05 && score^2 > misfit_errors^2 * sum(information * offsets^2))) {
    c(
      sprintf(
        "`%s` is not in proportion to its exposure, so its predicted total is %.0f%% too %s.",
        valid_text(fit$response$name), 100 * abs(ratio - 1), if (ratio > 1) "high" else "low"
      ),
      "Keep the offset, and name the exposure as a predictor too."
    )
  }
}

misfit_advice <- function(fit, faults) {
  family <- family_definition(fit$family)$alternative
  use <- function(name) sprintf("family = \"%s\"", name)
  inflated <- family_definition(fit$family)$inflated
  advice <- if (!is.null(fit$rows$observed$trials)) {
    paste("Fit the proportions with", use("flexible"))
  } else if ("point_mass" %in% faults && !is.null(inflated)) {
    paste0("Use ", if (!is.null(family)) paste0(use(family), ", or if zeros remain, "), use(inflated))
  } else if (is.null(family)) {
    paste0(
      "Use ", use("flexible"), if (length(fit$response$means) > 1) " for that response alone",
      if (!is.null(fit$rows$offset)) ", with the offset's variable as a predictor"
    )
  } else if (length(family) == 0) {
    "No family is more flexible, so look for a missing predictor, or for errors in the response"
  } else {
    paste("Use", use(family))
  }
  paste0(advice, if (length(fit$network$hidden) == 0) "; a hidden layer may help too", ".")
}
