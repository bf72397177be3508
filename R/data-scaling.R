# Centres and scales. `x`, `targets` and `offsets` take data to the network's scale; `link` takes its outputs
# back to the data's.

# Only the inputs that are `candidates` may be compressed.
learn_scaling <- function(model, rows, candidates = TRUE) {
  if (!model$standardize) {
    widths <- family_definition(model$family)$scaling(rows, weighted_moments)
    unscaled <- lapply(widths[c("targets", "link", "offsets")], function(scaling) no_scaling(length(scaling$scale)))
    return(c(list(x = no_scaling(length(model$design$kept))), unscaled))
  }
  # A linear model must stay linear in the user's terms.
  curved <- length(model$network$hidden) > 0 && model$network$activation != "identity"
  x <- design_matrix(model$design, rows$frame)
  eligible <- curved & candidates & !model$design$indicator & is_input(model$design)
  inputs <- input_scaling(x, case_weights(rows), eligible)
  # A balanced indicator's standard deviation; its own would magnify a rare level.
  inputs$scale[model$design$indicator] <- 0.5
  if (isTRUE(method_definition(model$method)$eliminates_levels)) inputs$center[is_wide_factor(model$design)] <- 0
  definition <- family_definition(model$family)
  robust <- isTRUE(definition$robust) || !has_density(model)
  c(list(x = inputs), definition$scaling(rows, if (robust) robust_moments else weighted_moments))
}

# By column. The number is that of src/model/level_blocks.cpp.
is_wide_factor <- function(design) {
  levels <- design$indicator & design$kept > 0 & is_input(design)
  levels & stats::ave(as.numeric(levels), design$column_terms, FUN = sum) >= 16
}

widest_factor <- function(design) {
  max(0, table(design$column_terms[is_wide_factor(design)]))
}

no_scaling <- function(columns) {
  list(center = numeric(columns), scale = rep(1, columns))
}

# Weights are frequencies, so whole ones give the mean() and sd() of the repeated rows. Missing values are passed over.
weighted_moments <- function(x, weights) {
  counted <- if (all(weights > 0)) TRUE else weights > 0
  weights <- weights[counted]
  total <- sum(weights)
  shares <- weights / total
  moments <- vapply(seq_len(ncol(x)), function(j) {
    collect_garbage(8 * nrow(x))
    values <- if (isTRUE(counted)) x[, j] else x[counted, j]
    if (anyNA(values)) {
      return(if (all(is.na(values))) c(0, 1) else unlist(weighted_moments(cbind(values), weights * !is.na(values))))
    }
    center <- sum(shares * values)
    ends <- c(min(values), max(values))
    if (is_constant(ends)) {
      return(c(center, 1))
    }
    # Dividing first keeps the squares of very large or small numbers in range.
    largest <- max(abs(ends - center))
    squares <- sum(weights * ((values - center) / largest)^2)
    c(center, largest * sqrt(squares / max(total - 1, total / 2)))
  }, numeric(2))
  list(center = moments[1, ], scale = moments[2, ])
}

# Values that differ only by the rounding of a few operations are the same.
is_constant <- function(values) {
  ends <- if (length(values) > 0) c(min(values), max(values)) else c(0, 0)
  ends[2] - ends[1] <= 16 * .Machine$double.eps * max(abs(ends))
}

standardise <- function(x, scaling) {
  for (j in which(scaling$width > 0)) x[, j] <- compress(x[, j], scaling$origin[j], scaling$width[j])
  # rep() is several times quicker with `times` than with `each`.
  by_row <- function(values) if (length(values) == 1) values else rep.int(values, rep.int(nrow(x), length(values)))
  (x - by_row(scaling$center)) / by_row(scaling$scale)
}

# The priors and the starts expect numbers near 1, unless the user has set the prior's scales for others.
warn_of_units <- function(model) {
  rows <- model$rows
  reach <- max(1, model$prior$scales, model$prior$alpha^-0.5)
  far <- function(moments, limit) {
    pmax(abs(moments$center), moments$scale) > limit * reach | moments$scale < 1 / limit
  }
  inputs <- weighted_moments(design_matrix(model$design, rows$frame), rows$weights)
  targets <- family_definition(model$family)$scaling(rows, weighted_moments)$targets
  # A unit saturates on inputs that a linear model would only give a small weight.
  limit <- if (length(model$network$hidden) > 0) 100 else 1e4
  names <- c(model$response$means[which(far(targets, 100))], model$design$columns[far(inputs, limit)])
  if (length(names) > 0) {
    caution(c(
      "With {.code standardize = FALSE}, {.var {names}} {?is/are} far from the scale near 1 that the network
       expects, so the fit may miss the data altogether.",
      i = "Use {.code standardize = TRUE}, or rescale the data."
    ), "bayesmlp_units")
  }
}
