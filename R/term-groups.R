# Group intercepts as a term: a block of parameters for each grouping and output, with a learned standard deviation.

# That is half-t, as Gelman (2006) advises, through the two gamma levels of Huang and Wand (2013).
group_sd_df <- 3

groups_term <- function() {
  list(
    used = has_groups,
    learn = function(model, design) replace(design, "group_levels", list(group_levels(design, model$rows))),
    check = check_groups,
    size = function(fit) sum(lengths(fit$design$group_levels)) * mean_count(fit$network),
    prior = function(fit) {
      blocks <- intercept_blocks(fit)
      prior_plan("group", rep(blocks$sd, blocks$count), precision = 1, shape = group_sd_df / 2, pool_shape = 0.5)
    },
    core = function(fit, rows) {
      # A row that does not count may be of no level.
      numbers <- pmax(level_numbers(fit, rows), 1, na.rm = TRUE) - 1
      outputs <- mean_count(fit$network)
      Map(seq_len(ncol(numbers)), lengths(fit$design$group_levels), f = function(grouping, count) {
        core_term("groups", numbers[, grouping, drop = FALSE], outputs, count * outputs)
      })
    },
    shifts = function(fit, rows, x) {
      counted <- case_weights(rows) > 0
      numbers <- level_numbers(fit, rows)[counted, , drop = FALSE]
      do.call(c, lapply(seq_len(ncol(numbers)), grouping_shifts, fit, numbers, x[counted, , drop = FALSE]))
    },
    read = function(fit, rows, new) c(rows, list(groups = read_groups(fit, new$data))),
    add = add_intercepts,
    shares = function(fit) lapply(seq_along(fit$design$groupings), intercept_share, fit),
    scalars = group_sd_draws,
    table = function(fit) interval_table(fit, group_sd_draws(fit)),
    title = "Standard deviations of the groups' intercepts, on the link scale",
    # Without a sigma, half a unit of the link stands for the noise.
    disagreement = function(fit) {
      noise <- if (has_sigma(fit)) mean(named_parameters(fit)$sigma / fit$scaling$link$scale) else 0.5
      half_chain_sd(log(standard_group_sds(fit)^2 + noise^2) / 2, fit$method$chains)
    },
    describe = function(fit) c(Groups = describe_groups(fit$design$group_levels))
  )
}

has_groups <- function(fit) {
  length(fit$design$groupings) > 0
}

# A row for each `grouping` and `output` that is a mean. Its `count` intercepts come after `before` other parameters,
# and have the standard deviation numbered `sd`. A softmax's outputs have no scales of their own, so they share one.
intercept_blocks <- function(fit) {
  counts <- lengths(fit$design$group_levels)
  blocks <- expand.grid(output = seq_len(mean_count(fit$network)), grouping = seq_along(counts))
  blocks$count <- as.integer(counts[blocks$grouping])
  blocks$before <- total_size(fit, before = "groups") + cumsum(blocks$count) - blocks$count
  blocks$sd <- if (has_link(fit, "softmax")) blocks$grouping else seq_len(nrow(blocks))
  blocks
}

# levels x outputs: where some of a grouping's intercepts lie among the parameters.
intercept_places <- function(fit, grouping, levels) {
  blocks <- intercept_blocks(fit)
  outer(levels, blocks$before[blocks$grouping == grouping], `+`)
}

# rows x groupings: each row's place among the levels, or NA.
level_numbers <- function(fit, rows) {
  levels <- fit$design$group_levels
  do.call(cbind, lapply(names(levels), function(name) {
    match(rows$groups[, name], if (!name %in% fit$design$omitted) levels[[name]])
  }))
}

# Whatever is constant within groups can shift against their intercepts: a bias, the weight of an input that reaches
# the outputs directly, or the intercept of a group that contains them. `x` are the inputs, with their missing values.
grouping_shifts <- function(grouping, fit, numbers, x) {
  first <- match(seq_len(max(numbers[, grouping])), numbers[, grouping])
  is_level_value <- function(values) isTRUE(all(values == values[first][numbers[, grouping]]))
  direct <- direct_weights(fit)
  sources <- cbind(1, x[, direct$from, drop = FALSE])[, 1 + cumsum(direct$from > 0) * (direct$from > 0), drop = FALSE]
  constant <- apply(sources, 2, is_level_value)
  containers <- setdiff(which(apply(numbers, 2, is_level_value)), grouping)
  places <- intercept_places(fit, grouping, seq_along(first))
  shift <- function(index, levels, values) list(indices = c(index, levels), amounts = c(1, -values))

  do.call(c, lapply(seq_len(ncol(places)), function(output) {
    own <- which(constant & direct$to == output)
    c(
      lapply(own, function(i) shift(direct$index[i], places[, output], sources[first, i])),
      do.call(c, lapply(containers, function(container) {
        members <- split(places[, output], numbers[first, container])
        containing <- intercept_places(fit, container, seq_along(members))[, output]
        Map(shift, containing, members, lapply(lengths(members), rep, x = 1))
      }))
    )
  }))
}
