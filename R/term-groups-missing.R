# Missing inputs of grouped rows. If each row's were drawn by itself, a variable that hardly varies within groups would
# get noise that it does not have, and the groups' intercepts would take over its effect.
#
# So each input is split, as in a one-way analysis of variance, into an effect for each grouping and a residual. A
# missing value is its groups' effects plus an imputation of its residual. Where a whole group lacks the input, its
# effect has imputations too, which the group's rows share.

# rows x groupings: each row's level in the formula's groupings, and then in the wide factors. NULL if there are none.
grouping_numbers <- function(fit, rows) {
  factors <- lapply(unname(rows$frame[names(fit$imputer$factors)]), as.integer)
  do.call(cbind, c(if (has_groups(fit)) list(level_numbers(fit, rows)), factors))
}

# NULL if no input varies between groups. Otherwise the `groupings`, the residuals' `blocks`, and the `constants` that
# stand for residuals which do not vary.
learn_grouped_inputs <- function(model, x, numbers, rows, sources, cores) {
  copies <- row_copies(rows)
  counts <- c(lengths(model$design$group_levels), vapply(model$imputer$factors, function(f) length(f$shares), 1))
  groupings <- vector("list", ncol(numbers))
  # An input that is constant within groups belongs to them wholly. Otherwise larger groups explain what they can first.
  for (only_constant in c(TRUE, FALSE)) {
    for (g in order(counts)) {
      found <- group_effects(x, numbers[, g], counts[g], copies, only_constant)
      x <- x - level_rows(found$effects, numbers[, g])
      groupings[[g]] <- if (only_constant) found else Map(`+`, groupings[[g]], found)
    }
  }
  if (!any(field_of(groupings, "shrinkage") > 0)) {
    return(NULL)
  }
  units <- 0
  for (g in seq_along(groupings)) {
    groupings[[g]] <- with_lacking_groups(groupings[[g]], g <= length(model$design$groupings), units, sources, cores)
    units <- max(units, groupings[[g]]$units, na.rm = TRUE)
  }
  moments <- weighted_moments(x, rows$weights)
  varies <- apply(abs(x - rep(moments$center, each = nrow(x))) > negligible_sd, 2, any, na.rm = TRUE)
  blocks <- learn_donors(x[, varies, drop = FALSE], rows$weights, sources[varies], cores)
  blocks <- lapply(blocks, function(block) replace(block, "columns", list(which(varies)[block$columns])))
  list(groupings = groupings, blocks = blocks, constants = replace(moments$center, varies, NA), units = units)
}

# On the standardised scale.
negligible_sd <- 1e-8

# A row of `values` for each of the `levels`, and zeros for one that is not known.
level_rows <- function(values, levels) {
  rbind(values, 0)[replace(levels, is.na(levels), nrow(values) + 1), , drop = FALSE]
}

# As levels x columns: the groups' best linear predictions, their `shrinkage`, and each row's `leverage` on them
# (Searle, Casella and McCulloch 1992, sections 3.4 and 3.6). All are zero where a group lacks the column.
group_effects <- function(x, levels, count, weights, only_constant) {
  seen <- weights * (!is.na(x) & !is.na(levels))
  x[seen == 0] <- 0
  totals <- function(values) {
    sums <- matrix(0, count, ncol(x))
    known <- !is.na(levels)
    sums[sort(unique(levels[known])), ] <- rowsum(values[known, , drop = FALSE], levels[known])
    sums
  }
  sizes <- totals(seen)
  means <- totals(seen * x) / pmax(sizes, 1)
  size <- colSums(sizes)
  groups <- colSums(sizes > 0)
  by_column <- function(values) rep(values, each = count)
  deviations <- means - by_column(colSums(sizes * means) / pmax(size, 1))
  within <- colSums(seen * (x - level_rows(means, levels))^2) / (size - groups)
  between <- (colSums(sizes * deviations^2) / (groups - 1) - within) * (groups - 1) / (size - colSums(sizes^2) / size)
  constant <- within < negligible_sd^2
  used <- size - groups > 1 & groups > 1 & between > negligible_sd^2 & constant == only_constant
  leverage <- 1 / (sizes + by_column(ifelse(constant, 0, within / between)))
  leverage[sizes == 0 | !by_column(used)] <- 0
  # Rounded, or the last bits of equal effects would decide the order of the donors.
  list(effects = round(sizes * leverage * deviations, 10), shrinkage = sizes * leverage, leverage = leverage)
}

# Completes the effects of groups that lack a column, from their other columns' and the other groups'. Each such group
# of a formula's grouping becomes one of the `units`, numbered on from `before`, with the `deviations` of its `cells`.
with_lacking_groups <- function(grouping, shares, before, sources, cores) {
  used <- colSums(grouping$shrinkage) > 0
  lacking <- grouping$shrinkage == 0 & rep(used, each = nrow(grouping$effects))
  # A residual is smaller than a new row's by its leverage.
  mean_leverage <- colSums(grouping$shrinkage) / colSums(grouping$shrinkage / pmax(grouping$leverage, 1e-300))
  widening <- sqrt((1 + grouping$leverage) / rep(1 - ifelse(used, pmin(mean_leverage, 0.9), 0), each = nrow(lacking)))
  result <- list(effects = grouping$effects, widening = widening, used = used)
  if (!shares || !any(lacking)) {
    result$effects[lacking] <- NA
    return(result)
  }
  # Shrunken effects vary less than true ones do.
  effects <- (grouping$effects / sqrt(grouping$shrinkage))[, used, drop = FALSE]
  cells <- unname(which(lacking, arr.ind = TRUE))
  donors <- learn_donors(
    effects[rowSums(!is.na(effects)) > 0, , drop = FALSE], rep(1, sum(rowSums(!is.na(effects)) > 0)), sources[used],
    cores
  )
  values <- impute_cells(donors, effects, cbind(cells[, 1], cumsum(used)[cells[, 2]]), cores)
  result$effects[cells] <- rowMeans(values)
  has_unit <- rowSums(lacking) > 0
  c(
    result,
    list(
      units = ifelse(has_unit, before + cumsum(has_unit), NA), cells = which(lacking),
      deviations = values - rowMeans(values)
    )
  )
}

# cells x imputations, or NA for a cell whose groups are not all known.
impute_within_groups <- function(grouped, x, numbers, cells, cores) {
  values <- matrix(NA_real_, nrow(cells), imputation_count)
  if (is.null(grouped)) {
    return(values)
  }
  effects <- 0
  widening <- 1
  for (g in seq_along(grouped$groupings)) {
    grouping <- grouped$groupings[[g]]
    own <- grouping$effects[numbers[, g], , drop = FALSE]
    own[, !grouping$used] <- 0
    effects <- effects + own
    widening <- widening * pmax(level_rows(grouping$widening, numbers[, g])[cells], 1)
  }
  values[] <- grouped$constants[cells[, 2]]
  drawn <- !is.na(effects[cells]) & is.na(values[, 1])
  values[drawn, ] <- impute_cells(grouped$blocks, x - effects, cells[drawn, , drop = FALSE], cores)
  effects[cells] + rowMeans(values) + widening * (values - rowMeans(values))
}

# A list with, for each `grouping` that has any, each row's unit or NA, and what each of a unit's imputations adds to
# the `cells`. Only those that were completed `within` their groups have a share.
shared_imputations <- function(grouped, numbers, cells, within) {
  parts <- Map(grouped$groupings, seq_along(grouped$groupings), f = function(grouping, g) {
    own <- match(numbers[cells[, 1], g] + nrow(grouping$effects) * (cells[, 2] - 1), grouping$cells)
    own[!within] <- NA
    if (!all(is.na(own))) {
      list(grouping = g, units = grouping$units[numbers[, g]], values = level_rows(grouping$deviations, own))
    }
  })
  Filter(Negate(is.null), parts)
}

# Like `outputs_at(x, among)`, but with the imputations that the rows' groups had in each of the `draws`. A group's
# intercept was drawn with them, and suits no others. `x` may hold the rows several times over.
with_shared_imputations <- function(outputs_at, fit, found, draws) {
  # A mode has no such draws, and its intercepts take up what a group's missing effect differs by from its mean.
  if (length(found$shared) == 0 || is.null(fit$group_imputations)) {
    return(outputs_at)
  }
  size <- length(found$shared[[1]]$units)
  moved <- which(Reduce(`|`, lapply(found$shared, function(part) rowSums(part$values != 0) > 0)))
  cells <- found$cells[moved, , drop = FALSE]
  function(x, among = TRUE) {
    picked <- seq_along(draws)[among]
    result <- outputs_at(x[1, , drop = FALSE], among)
    if (nrow(x) %% size > 0) {
      return(result)
    }
    places <- outer(cells[, 1] + nrow(x) * (cells[, 2] - 1), seq(0, nrow(x) - size, by = size), `+`)
    means <- lapply(picked, function(component) {
      for (part in found$shared) {
        chosen <- fit$group_imputations[part$units[cells[, 1]], draws[component]]
        x[c(places)] <- x[c(places)] + part$values[cbind(moved, replace(chosen, is.na(chosen), 1))]
      }
      outputs_at(x, seq_along(draws) == component)$mean
    })
    replace(result, "mean", list(array(unlist(means), c(nrow(x), dim(result$mean)[-1]))))
  }
}

shares_imputations <- function(fit) {
  isTRUE(fit$imputer$grouped$units > 0)
}
