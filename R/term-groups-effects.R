# What the groups' effects add to a row's outputs, under each draw.

add_group_effects <- function(fit, link, rows, draws, inputs) {
  blocks <- effect_blocks(fit)
  kept <- !blocks$term %in% fit$design$omitted
  redraws <- isTRUE(fit$design$redraws_omitted)
  for (set in unique(blocks$set[kept | redraws])) {
    own <- which(blocks$set == set)
    effects <- row_effects(fit, blocks, own, rows, draws)
    redrawn <- if (redraws && !all(kept[own])) redrawn_effects(fit, blocks, own, rows, draws)
    # As in lme4, an intercept by itself is the one at which the slopes' variables are zero.
    has_intercept <- any(kept[own] & blocks$column[own] == 0)
    output <- blocks$output[own[1]]
    for (k in seq_along(own)) {
      block <- blocks[own[k], ]
      values <- has_intercept * block$origin + if (kept[own[k]]) effect_values(block, inputs) - block$origin else 0
      added <- values * effects[[k]]
      if (!is.null(redrawn)) added <- added + (effect_values(block, inputs) - values) * redrawn[[k]]
      link[, output, ] <- link[, output, ] + fit$scaling$link$scale[output] * added
    }
  }
  link
}

# What a block's effects multiply. `inputs(column)` gives rows x draws.
effect_values <- function(block, inputs) {
  if (block$column == 0) 1 else block$shift + block$gain * inputs(block$column)
}

# For each of the blocks that make up one set, its `own`: rows x `draws`, on the standardised scale.
row_effects <- function(fit, blocks, own, rows, draws) {
  grouping <- blocks$grouping[own[1]]
  numbers <- match(rows$groups[, grouping], fit$design$group_levels[[grouping]])
  effects <- lapply(blocks$before[own], function(before) fit$parameters[before + numbers, draws, drop = FALSE])
  labels <- rows$groups[is.na(numbers), grouping]
  if (length(labels) > 0) {
    drawn <- unseen_effects(fit, blocks, own, unique(labels))
    for (k in seq_along(own)) effects[[k]][is.na(numbers), ] <- drawn[[k]][match(labels, unique(labels)), draws]
  }
  effects
}

# Each is labels x draws. A label has the normal's quantiles in an order of its own, so its rows share their
# effects in any call, and other labels' are independent of them.
unseen_effects <- function(fit, blocks, own, labels) {
  normals <- stats::qnorm((seq_len(ncol(fit$parameters)) - 0.5) / ncol(fit$parameters))
  standard <- lapply(own, function(b) shuffled_by_label(normals, paste(b, labels)))
  lapply(correlated_effects(fit, blocks, own, standard), function(values) values - rowMeans(values))
}

# As row_effects(), but each group's are drawn afresh from R's random stream.
redrawn_effects <- function(fit, blocks, own, rows, draws) {
  numbers <- vctrs::vec_group_id(rows$groups[, blocks$grouping[own[1]]])
  standard <- lapply(own, function(block) matrix(stats::rnorm(max(0, numbers) * length(draws)), ncol = length(draws)))
  lapply(correlated_effects(fit, blocks, own, standard, draws), function(values) values[numbers, , drop = FALSE])
}

# From `standard` innovations to a set's effects. Both are lists by block, with a column for each of the `draws`.
correlated_effects <- function(fit, blocks, own, standard, draws = TRUE) {
  by_draw <- function(values) rep(values[draws], each = nrow(standard[[1]]))
  sds <- innovation_sds(fit)
  effects <- Map(function(values, sd) values * by_draw(sds[sd, ]), standard, blocks$sd[own])
  pairs <- effect_pairs(blocks)
  for (r in which(pairs$block %in% own)) {
    k <- match(pairs$block[r], own)
    effects[[k]] <- effects[[k]] + effects[[match(pairs$source[r], own)]] * by_draw(fit$regressions[pairs$number[r], ])
  }
  effects
}

# Those x draws, on the standardised scale. Their precisions are the prior's last.
innovation_sds <- function(fit) {
  count <- max(effect_blocks(fit)$sd)
  fit$precisions[nrow(fit$precisions) - count + seq_len(count), , drop = FALSE]^-0.5
}

# The difference of one `term`, such as "(x | g)", from its average over the training rows.
group_share <- function(term, fit) {
  draws <- seq_len(ncol(fit$parameters))
  blocks <- effect_blocks(fit)
  own <- which(blocks$term == term)
  name <- blocks$grouping[own[1]]
  levels <- factor(fit$rows$groups[, name], fit$design$group_levels[[name]])
  x <- if (any(blocks$column[own] > 0)) expected_inputs(fit, fit$rows, 1L)
  averages <- matrix(0, fit$network$outputs, length(draws))
  for (b in own) {
    values <- prop.table(case_weights(fit$rows)) * effect_values(blocks[b, ], function(column) x[, column])
    effects <- fit$parameters[blocks$before[b] + seq_len(nlevels(levels)), , drop = FALSE]
    totals <- c(tapply(values, levels, sum, default = 0))
    averages[blocks$output[b], ] <- averages[blocks$output[b], ] + totals %*% effects
  }
  added <- function(rows) {
    inputs <- input_values(fit, rows, draws, FALSE, 1L)
    values <- array(0, c(nrow(rows$frame), dim(averages)))
    for (b in own) {
      effects <- row_effects(fit, blocks, which(blocks$set == blocks$set[b]), rows, draws)[[blocks$rank[b]]]
      values[, blocks$output[b], ] <- values[, blocks$output[b], ] + effects * effect_values(blocks[b, ], inputs)
    }
    values
  }
  labels <- if (is.null(x)) function(rows) stats::setNames(data.frame(rows$groups[, name]), name)
  added_share(term, added, averages, labels)
}

# The model's terms that a formula such as ~ (1 | site) names.
named_effects <- function(fit, re_form) {
  near <- split_gp(rlang::new_formula(quote(.response), rlang::f_rhs(re_form)), NULL)
  wanted <- split_formula(near$formula, NULL)
  model <- read_terms(wanted$fixed, NULL, wanted$effect_sets)
  intercepts <- field_of(Filter(function(set) set$intercept, wanted$effect_sets), "grouping")
  named <- term_keys(c(labels(model$terms), sprintf("(1 | %s)", intercepts)))
  known <- latent_labels(fit)
  own <- identical(near$gp$call, fit$design$gp$call)
  named <- c(named, term_keys(if (own) fit$design$gp$label else near$gp$label))
  if (!all(named %in% term_keys(known))) {
    refuse("{.arg re.form} may have only the model's own grouping terms, not {.code {deparse1(re_form)}}.")
  }
  known[term_keys(known) %in% named]
}

# The same for "(x:z | a:b)" as for "(z:x | b:a)".
term_keys <- function(terms) {
  sides <- strsplit(gsub("^[(]|[)]$|`", "", valid_text(as.character(terms))), " | ", fixed = TRUE)
  lapply(sides, function(both) lapply(strsplit(both, ":", fixed = TRUE), sort))
}

omitted_groupings <- function(design) {
  if (length(design$omitted) > 0) {
    effects <- effect_table(design)
    setdiff(effects$grouping, effects$grouping[!effects$term %in% design$omitted])
  }
}

# The `values` of each standard deviation and correlation under each draw, and a `table` that says which they are.
group_variation <- function(fit) {
  blocks <- effect_blocks(fit)
  slopes <- family_definition(fit$family)$link_slopes(fit)
  distinct <- !duplicated(blocks$sd)
  outputs <- if (max(blocks$output[distinct]) > 1) fit$response$outputs[blocks$output]
  # Each block's row of a root of its set's covariance.
  roots <- list()
  for (own in split(which(distinct), blocks$set[distinct])) {
    standard <- lapply(seq_along(own), function(k) matrix(seq_along(own) == k, length(own), ncol(fit$parameters)))
    roots[own] <- effects_in_units(fit, blocks[own, ], correlated_effects(fit, blocks, own, standard), slopes)
  }
  pairs <- effect_pairs(blocks)
  pairs <- pairs[distinct[pairs$block], ]
  first <- c(which(distinct), pairs$source)
  second <- c(rep(NA, sum(distinct)), pairs$block)
  sd_of <- function(root) max(abs(root)) * sqrt(colSums((root / max(abs(root)))^2))
  direction <- function(root) root / rep(sd_of(root), each = nrow(root))
  values <- do.call(rbind, Map(first, second, f = function(a, b) {
    if (is.na(b)) sd_of(roots[[a]]) else colSums(direction(roots[[a]]) * direction(roots[[b]]))
  }))
  inside <- ifelse(is.na(second), ifelse(blocks$column[first] == 0, "", paste0(",", blocks$name[first])),
                   paste0(",", blocks$name[first], ",", blocks$name[second]))
  suffix <- if (!is.null(outputs)) paste0(",", outputs[first])
  rownames(values) <- paste0(ifelse(is.na(second), "sd[", "cor["), blocks$grouping[first], inside, suffix, "]")
  names <- if (is.null(outputs)) blocks$name else paste0(outputs, ":", blocks$name)
  shown <- order(match(blocks$grouping[first], blocks$grouping))
  table <- data.frame(grp = blocks$grouping[first], var1 = names[first], var2 = names[second])
  list(values = values[shown, , drop = FALSE], table = table[shown, ])
}

# From the `standard` effects of whole sets of `blocks`, a matrix for each, to those that are reported. `slopes` are
# the link_slopes().
effects_in_units <- function(fit, blocks, standard, slopes) {
  lapply(seq_len(nrow(blocks)), function(k) {
    values <- standard[[k]] * blocks$unit[k]
    for (slope in which(blocks$set == blocks$set[k] & blocks$column[k] == 0)) {
      values <- values + standard[[slope]] * blocks$origin[slope]
    }
    values * rep(fit$scaling$link$scale[blocks$output[k]] * slopes, each = nrow(values))
  })
}
