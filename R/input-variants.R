# A row with a gap or an unseen level has several equally likely inputs, its variants. Draws take one each, in
# turn; a few modes are crossed with them all.

# The `count` of variants, `at(variant)`, the standardised inputs of all the rows, and any completions that were
# `found`. Rows may bring the `turns` at which they start, or their inputs already `filled`.
input_variants <- function(fit, rows, cores) {
  unseen <- names(Filter(function(labels) !all(is.na(labels)), rows$unseen))
  if (length(unseen) == 0) {
    return(gap_variants(fit, rows, cores))
  }
  count <- variant_count(fit, unseen, any(has_gaps(rows)))
  codes <- lapply(rlang::set_names(unseen), function(name) {
    labels <- stats::na.omit(rows$unseen[[name]])
    choices <- rep_len(seq_along(fit$design$levels[[name]]), count)
    shuffled_by_label(choices, paste(name, unique(labels)))[match(labels, unique(labels)), , drop = FALSE]
  })
  found <- if (shares_completions(fit)) gap_variants(fit, rows, cores)$found
  list(count = count, found = found, at = function(variant) {
    for (name in unseen) {
      rows$frame[[name]][!is.na(rows$unseen[[name]])] <- fit$design$levels[[name]][codes[[name]][, variant]]
    }
    gap_variants(fit, rows, cores)$at(variant)
  })
}

gap_variants <- function(fit, rows, cores) {
  x <- design_matrix(fit$design, rows$frame, fit$scaling$x)
  count <- variant_count(fit, NULL, any(has_gaps(rows)) && is.null(rows$filled))
  found <- if (anyNA(x) && (count > 1 || shares_completions(fit))) input_completions(fit, rows, x, cores)
  if (anyNA(x) && !is.null(rows$filled)) x[is.na(x)] <- rows$filled[is.na(x)]
  if (count == 1) x <- expected_inputs(fit, rows, x, cores)
  if (!anyNA(x)) {
    return(list(count = count, found = found, at = function(variant) x))
  }
  turns <- (rows$turns %||% row_turns(x))[found$cells[, 1]]
  list(count = count, found = found, at = function(variant) {
    replace(x, found$cells, found$values[cbind(seq_along(turns), (variant - 1 + turns) %% count + 1)])
  })
}

shares_completions <- function(fit) {
  isTRUE(fit$gaps$grouped$units > 0)
}

# For rows with the named factors `unseen`, and with or without `gaps`. MAP takes a gap at its mean.
variant_count <- function(fit, unseen, gaps) {
  levels <- max(1, lengths(fit$design$levels[unseen]))
  if (gaps && has_uncertainty(fit) || length(unseen) > 1) levels * ceiling(completion_count / levels) else levels
}

# Rows that have the same number of variants: a list with each set's `index` and `count`.
variant_sets <- function(fit, rows, index) {
  flags <- c(list(gaps = has_gaps(rows)), lapply(rows$unseen, Negate(is.na)))
  varied <- Filter(any, lapply(flags, `[`, index))
  sets <- if (length(varied) > 0) split(index, unname(varied), drop = TRUE) else list(index)
  lapply(Filter(length, sets), function(set) {
    first <- vapply(flags, `[`, NA, set[1])
    list(index = set, count = variant_count(fit, names(which(first[-1])), first[1]))
  })
}

# Where each row starts among its completions. Different rows are then independent under a draw, and a row's
# results depend on no other.
row_turns <- function(x) {
  scrambled <- round(64 * replace(x, is.na(x), 0.3)) %*% golden_sequence(ncol(x))
  c(floor(1000 * scrambled) %% completion_count)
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

# From rows x outputs x the components of a crossed mixture, to rows x outputs x its `networks`.
average_variants <- function(values, networks) {
  shape <- dim(values)
  if (shape[3] == networks) {
    return(values)
  }
  rowMeans(aperm(array(values, c(shape[1:2], shape[3] / networks, networks)), c(1, 2, 4, 3)), dims = 3)
}
