# A row with a missing value or an unseen level has several equally likely inputs, its variants. Draws take one each, in
# turn; a few modes are crossed with them all.

# The `count` of variants, `at(variant)`, the standardised inputs of all the rows, and any imputations that were
# `found`. Rows may bring the `turns` at which they start, or their missing inputs already `filled`, or all their
# `inputs`.
input_variants <- function(fit, rows, cores) {
  if (!is.null(rows$inputs)) {
    return(list(count = 1, at = function(variant) rows$inputs))
  }
  unseen <- names(Filter(function(labels) !all(is.na(labels)), rows$unseen))
  if (length(unseen) == 0) {
    return(imputed_variants(fit, rows, cores))
  }
  count <- variant_count(fit, unseen, any(has_missing(rows)))
  codes <- lapply(rlang::set_names(unseen), function(name) {
    labels <- stats::na.omit(rows$unseen[[name]])
    choices <- rep_len(seq_along(fit$design$levels[[name]]), count)
    shuffled_by_label(choices, paste(name, unique(labels)))[match(labels, unique(labels)), , drop = FALSE]
  })
  found <- if (shares_imputations(fit)) imputed_variants(fit, rows, cores)$found
  list(count = count, found = found, at = function(variant) {
    for (name in unseen) {
      rows$frame[[name]][!is.na(rows$unseen[[name]])] <- fit$design$levels[[name]][codes[[name]][, variant]]
    }
    imputed_variants(fit, rows, cores)$at(variant)
  })
}

imputed_variants <- function(fit, rows, cores) {
  x <- design_matrix(fit$design, rows$frame, fit$scaling$x)
  count <- variant_count(fit, NULL, any(has_missing(rows)) && is.null(rows$filled))
  found <- if (anyNA(x) && (count > 1 || shares_imputations(fit))) predictive_imputations(fit, rows, x, cores)
  if (anyNA(x) && !is.null(rows$filled)) x[is.na(x)] <- rows$filled[is.na(x)]
  if (count == 1) x <- expected_inputs(fit, rows, cores, x)
  if (!anyNA(x)) {
    return(list(count = count, found = found, at = function(variant) x))
  }
  turns <- (rows$turns %||% row_turns(without_monotone(fit, x)))[found$cells[, 1]]
  list(count = count, found = found, at = function(variant) {
    replace(x, found$cells, found$values[cbind(seq_along(turns), (variant - 1 + turns) %% count + 1)])
  })
}

# For rows with the named factors `unseen`, and with or without values that are `absent`. MAP takes a missing value at
# its mean.
variant_count <- function(fit, unseen, absent) {
  levels <- max(1, lengths(fit$design$levels[unseen]))
  if (absent && has_uncertainty(fit) || length(unseen) > 1) levels * ceiling(imputation_count / levels) else levels
}

# Where each row starts among its imputations. Different rows are then independent under a draw, and a row's
# results depend on no other.
row_turns <- function(x) {
  scrambled <- round(64 * replace(x, is.na(x), 0.3)) %*% golden_sequence(ncol(x))
  c(floor(1000 * scrambled) %% imputation_count)
}

# labels x values: for each label, the values in an order that depends on it alone. R's own stream is left as it was.
shuffled_by_label <- function(values, labels) {
  withr::local_seed(1, .rng_kind = "Mersenne-Twister", .rng_sample_kind = "Rejection")
  orders <- vapply(labels, function(label) {
    # A hash of our own, since a saved fit must predict the same whatever other packages do.
    set.seed(Reduce(function(hash, code) (65599 * hash + code) %% .Machine$integer.max, utf8ToInt(enc2utf8(label))))
    sample.int(length(values))
  }, integer(length(values)), USE.NAMES = FALSE)
  matrix(values[orders], length(labels), byrow = TRUE)
}

# The mixture in which each of the `components` has the variant that its number gives it.
paired_outputs <- function(outputs_at, variants, components) {
  given <- (components - 1) %% variants$count + 1
  x <- variants$at(given[1])
  mixture <- outputs_at(x[1, , drop = FALSE])
  mixture$mean <- array(0, c(nrow(x), dim(mixture$mean)[-1]))
  for (variant in unique(given)) {
    mixture$mean[, , given == variant] <- outputs_at(variants$at(variant), given == variant)$mean
  }
  mixture
}

# The mixture with every variant under the first component, then under the second, and so on.
crossed_outputs <- function(outputs_at, variants) {
  count <- variants$count
  mixture <- outputs_at(do.call(rbind, lapply(seq_len(count), variants$at)))
  unstack <- function(values) {
    shape <- dim(values)
    inner <- shape[-c(1, length(shape))]
    dim(values) <- c(shape[1] / count, count, prod(inner), shape[length(shape)])
    array(aperm(values, c(1, 3, 2, 4)), c(shape[1] / count, inner, count * shape[length(shape)]))
  }
  mixture$mean <- unstack(mixture$mean)
  if (!is.null(mixture$covariance)) mixture$covariance <- unstack(mixture$covariance)
  mixture$parameters <- lapply(mixture$parameters, function(values) {
    values[, rep(seq_len(ncol(values)), each = count), drop = FALSE]
  })
  mixture
}
