# The groups' intercepts and spreads under each draw.

# spreads x draws, on the standardised scale. Their precisions come after the network's.
standard_spreads <- function(fit) {
  count <- max(intercept_blocks(fit)$spread)
  fit$precisions[nrow(fit$precisions) - count + seq_len(count), , drop = FALSE]^-0.5
}

# The same on the link scale, with a name for each; NULL without groups.
spread_draws <- function(fit) {
  if (!has_groups(fit)) {
    return(NULL)
  }
  blocks <- intercept_blocks(fit)
  blocks <- blocks[!duplicated(blocks$spread), ]
  labels <- names(fit$design$groupings)[blocks$term]
  if (anyDuplicated(blocks$term)) labels <- paste0(labels, ",", fit$response$outputs[blocks$output])
  spreads <- standard_spreads(fit) * fit$scaling$link$scale[blocks$output]
  structure(spreads, dimnames = list(sprintf("sd[%s]", labels), NULL))
}

# Adds the rows' intercepts to standardised outputs of rows x outputs x `draws`.
add_intercepts <- function(outputs, fit, rows, draws) {
  blocks <- intercept_blocks(fit)
  for (b in which(!names(fit$design$groupings)[blocks$term] %in% fit$design$omitted)) {
    outputs[, blocks$output[b], ] <- outputs[, blocks$output[b], ] + row_intercepts(fit, rows, b, draws)
  }
  outputs
}

# rows x `draws`, for one of intercept_blocks().
row_intercepts <- function(fit, rows, b, draws) {
  block <- intercept_blocks(fit)[b, ]
  numbers <- level_numbers(fit, rows)[, block$term]
  values <- fit$intercepts[block$before + numbers, draws, drop = FALSE]
  unseen <- is.na(numbers)
  if (any(unseen)) {
    labels <- rows$groups[unseen, block$term]
    drawn <- unseen_intercepts(paste(b, unique(labels)), standard_spreads(fit)[block$spread, ])
    values[unseen, ] <- drawn[match(labels, unique(labels)), draws]
  }
  values
}

# labels x draws. Each label has the normal's quantiles in an order of its own, so its rows share their
# intercept in any call, and other labels' are independent of it.
unseen_intercepts <- function(labels, spreads) {
  normals <- stats::qnorm((seq_along(spreads) - 0.5) / length(spreads))
  values <- shuffled_by_label(normals, labels) * rep(spreads, each = length(labels))
  values - rowMeans(values)
}

# For predictions only: the fit with those groupings that `re_form` names, as in lme4. The rest are `omitted`, and have
# intercepts of zero, as for a typical group.
with_groups <- function(fit, re_form) {
  if (is.null(re_form)) {
    return(fit)
  }
  if (!identical(re_form, NA) && !inherits(re_form, "formula")) {
    refuse("{.arg re.form} must be NULL for all groups, NA for none, or a formula such as {.code ~ (1 | site)}.")
  }
  wanted <- if (!identical(re_form, NA)) split_formula(rlang::new_formula(quote(y), rlang::f_rhs(re_form)), NULL)
  key <- function(groupings) vapply(strsplit(names(groupings), ":"), function(parts) toString(sort(parts)), "")
  known <- key(c(a = 1, fit$design$groupings))[-1]
  named <- key(c(a = 1, wanted$groupings))[-1]
  if (!all(named %in% known) || !all(all.vars(wanted$fixed[[3]]) %in% group_variables(wanted$groupings))) {
    refuse("{.arg re.form} may have only the model's own grouping terms, not {.code {deparse1(re_form)}}.")
  }
  fit$design$omitted <- names(fit$design$groupings)[!known %in% named]
  fit
}
