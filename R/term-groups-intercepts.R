# The groups' intercepts and their standard deviations under each draw.

# Those x draws, on the standardised scale. Their precisions are the prior's last.
standard_group_sds <- function(fit) {
  count <- max(intercept_blocks(fit)$sd)
  fit$precisions[nrow(fit$precisions) - count + seq_len(count), , drop = FALSE]^-0.5
}

# The same on the link scale, with a name for each.
group_sd_draws <- function(fit) {
  blocks <- intercept_blocks(fit)
  blocks <- blocks[!duplicated(blocks$sd), ]
  labels <- names(fit$design$groupings)[blocks$grouping]
  if (anyDuplicated(blocks$grouping)) labels <- paste0(labels, ",", fit$response$outputs[blocks$output])
  sds <- standard_group_sds(fit) * fit$scaling$link$scale[blocks$output]
  structure(sds, dimnames = list(sprintf("sd[%s]", labels), NULL))
}

add_intercepts <- function(fit, link, rows, draws) {
  blocks <- intercept_blocks(fit)
  for (b in which(!names(fit$design$groupings)[blocks$grouping] %in% fit$design$omitted)) {
    output <- blocks$output[b]
    link[, output, ] <- link[, output, ] + fit$scaling$link$scale[output] * row_intercepts(fit, rows, b, draws)
  }
  link
}

# rows x `draws`, on the standardised scale, for one of intercept_blocks().
row_intercepts <- function(fit, rows, b, draws) {
  block <- intercept_blocks(fit)[b, ]
  numbers <- level_numbers(fit, rows)[, block$grouping]
  values <- fit$parameters[block$before + numbers, draws, drop = FALSE]
  unseen <- is.na(numbers)
  if (any(unseen)) {
    labels <- rows$groups[unseen, block$grouping]
    drawn <- unseen_intercepts(paste(b, unique(labels)), standard_group_sds(fit)[block$sd, ])
    values[unseen, ] <- drawn[match(labels, unique(labels)), draws]
  }
  values
}

# The difference from the training rows' average.
intercept_share <- function(grouping, fit) {
  draws <- seq_len(ncol(fit$parameters))
  name <- names(fit$design$groupings)[grouping]
  own <- which(intercept_blocks(fit)$grouping == grouping)
  levels <- factor(level_numbers(fit, fit$rows)[, grouping], seq_along(fit$design$group_levels[[grouping]]))
  shares <- prop.table(c(tapply(case_weights(fit$rows), levels, sum, default = 0)))
  places <- intercept_places(fit, grouping, seq_along(shares))
  averages <- matrix(0, fit$network$outputs, length(draws))
  for (k in seq_along(own)) averages[k, ] <- crossprod(shares, fit$parameters[places[, k], , drop = FALSE])
  list(
    terms = sprintf("(1 | %s)", name), baseline = rowMeans(averages),
    values = function(rows) stats::setNames(data.frame(rows$groups[, name]), name),
    at = function(rows) {
      values <- array(rep(-averages, each = nrow(rows$frame)), c(nrow(rows$frame), dim(averages)))
      for (k in seq_along(own)) values[, k, ] <- values[, k, ] + row_intercepts(fit, rows, own[k], draws)
      list(estimate = average_components(values), deviations = values - c(average_components(values)))
    }
  )
}

# labels x draws. Each label has the normal's quantiles in an order of its own, so its rows share their
# intercept in any call, and other labels' are independent of it.
unseen_intercepts <- function(labels, sds) {
  normals <- stats::qnorm((seq_along(sds) - 0.5) / length(sds))
  values <- shuffled_by_label(normals, labels) * rep(sds, each = length(labels))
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
