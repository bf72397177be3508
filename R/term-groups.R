# Group effects as a term: a block of parameters for each grouping, output and intercept or slope.

# A correlated set's covariance has the prior of Huang and Wand (2013), under which each standard deviation is half-t,
# as Gelman (2006) advises. src/model/priors/prior.h says how the core takes it apart.
group_prior <- function(fit) {
  blocks <- effect_blocks(fit)
  # Two degrees of freedom make each correlation uniform.
  df <- rep(ifelse(tabulate(blocks$set)[blocks$set] > 1, 2, 3), blocks$count)
  shapes <- (df + rep(blocks$rank, blocks$count) - 1) / 2
  pairs <- effect_pairs(blocks)
  pairs <- pairs[!duplicated(pairs$number), ]
  list(
    plan = prior_plan("group", rep(blocks$sd, blocks$count), 2 * shapes / df, shapes, pool_shape = 0.5),
    regressions = data.frame(index = blocks$before[pairs$block] + 1, source = blocks$before[pairs$source] + 1)
  )
}

groups_term <- function() {
  list(
    used = has_groups,
    learn = function(model) {
      model$rows$groups <- label_unknown_groups(model$rows$groups, "training")
      model$design$group_levels <- group_levels(model$design, model$rows)
      model
    },
    check = check_groups,
    size = function(fit) {
      sum(lengths(fit$design$group_levels)[effect_table(fit$design)$grouping]) * term_output_count(fit$network)
    },
    prior = group_prior,
    core = core_groups,
    read = read_groups,
    follow = regrouped_rows,
    add = add_group_effects,
    shares = function(fit) lapply(unique(effect_table(fit$design)$term), group_share, with_drawn_terms(fit)),
    watched = function(fit) {
      list(values = group_variation(fit)$values, disagreement = sd_disagreement(fit, innovation_sds(fit)))
    },
    words = c("^(sd|cor)[[]" = "the groups' variation"),
    table = function(fit) {
      values <- group_variation(with_drawn_terms(fit))$values
      with_mcse(interval_table(fit, values), fit, values)
    },
    title = "Variation between groups"
  )
}

has_groups <- function(fit) {
  length(fit$design$groupings) > 0
}

# A row for each effect: its `grouping`, its `column` of the design or 0 for an intercept, its `name` and the `term`
# that it belongs to. Those of one `set` are correlated.
effect_table <- function(design) {
  sets <- design$effect_sets
  columns <- lapply(
    sets, function(set) c(if (set$intercept) 0L, which(design$column_terms %in% design$term_labels[set$terms]))
  )
  set <- rep(seq_along(sets), lengths(columns))
  column <- unlist(columns)
  grouping <- field_of(sets, "grouping")[set]
  effects <- data.frame(
    grouping, column, set = ifelse(field_of(sets, "correlated")[set], set, length(sets) + seq_along(set)),
    name = c("(Intercept)", without_markers(design$columns, column_marks(design)))[column + 1],
    term = ifelse(column == 0, sprintf("(1 | %s)", grouping), c("", design$column_terms)[column + 1])
  )
  effects[order(match(grouping, names(design$groupings))), ]
}

# The same for each `output` that is a mean, with a `set` for each. A block's `count` effects come after `before` other
# parameters, and have the precision numbered `sd`. A softmax's outputs have no scales of their own, so they share
# those.
effect_blocks <- function(fit) {
  effects <- effect_table(fit$design)
  places <- expand.grid(effect = seq_len(nrow(effects)), output = seq_len(term_output_count(fit$network)))
  places <- places[order(match(effects$grouping, names(fit$design$groupings))[places$effect]), ]
  blocks <- data.frame(effects[places$effect, ], output = places$output, row.names = NULL)
  blocks$set <- blocks$set + max(blocks$set) * (blocks$output - 1)
  blocks$rank <- stats::ave(blocks$set, blocks$set, FUN = seq_along)
  blocks$count <- unname(lengths(fit$design$group_levels)[blocks$grouping])
  blocks$before <- total_size(fit, before = "groups") + cumsum(blocks$count) - blocks$count
  blocks$sd <- if (has_link(fit, "softmax")) places$effect else seq_len(nrow(blocks))
  cbind(blocks, effect_units(fit$scaling$x, blocks))
}

# An effect multiplies `shift` + `gain` times its standardised column. That is `origin` where the variable is zero, and
# rises by `unit` with each of the variable's. Centring changes nothing but the prior if the slope is correlated with an
# intercept, and then makes the fit the same wherever the variable has its zero.
effect_units <- function(scaling, blocks) {
  center <- c(0, scaling$center)[blocks$column + 1]
  scale <- c(1, scaling$scale)[blocks$column + 1]
  is_intercept <- blocks$column == 0
  centred <- blocks$set %in% blocks$set[is_intercept]
  gain <- ifelse(centred, !is_intercept, 1 / sqrt(1 + (center / scale)^2))
  shift <- ifelse(centred, is_intercept, gain * center / scale)
  data.frame(
    shift, gain, origin = ifelse(centred & !is_intercept, -center / scale, 0), unit = gain / scale + is_intercept
  )
}

# Each `block` with each earlier `source` in its set, and the `number` of the one's regression on the other.
effect_pairs <- function(blocks) {
  block <- rep(seq_len(nrow(blocks)), blocks$rank - 1)
  source <- block - rep(blocks$rank, blocks$rank - 1) + sequence(blocks$rank - 1)
  keys <- paste(blocks$sd[block], blocks$sd[source])
  data.frame(block, source, number = match(keys, unique(keys)))
}

core_groups <- function(fit, rows, x) {
  # A row that does not count may be of no level.
  numbers <- pmax(level_numbers(fit, rows), 1, na.rm = TRUE) - 1
  blocks <- effect_blocks(fit)
  lapply(colnames(numbers), function(name) {
    own <- blocks[blocks$grouping == name, ]
    effects <- own[own$output == 1, ]
    core_term(
      "groups", pmax(effects$column, 1), max(own$output), sum(own$count), x = numbers[, name, drop = FALSE],
      constants = c(rbind(effects$shift, effects$gain)),
      shifts = if (name == colnames(numbers)[1]) group_shifts(fit, rows, x)
    )
  })
}

# levels x outputs: where some of a grouping's intercepts, if it has any, lie among the parameters.
intercept_places <- function(fit, grouping, levels) {
  blocks <- effect_blocks(fit)
  outer(levels, blocks$before[blocks$grouping == names(fit$design$groupings)[grouping] & blocks$column == 0], `+`)
}

# rows x groupings: each row's place among the levels, or NA.
level_numbers <- function(fit, rows) {
  levels <- fit$design$group_levels
  levels[omitted_groupings(fit$design)] <- list(NULL)
  do.call(cbind, Map(function(known, name) match(rows$groups[, name], known), levels, names(levels)))
}
