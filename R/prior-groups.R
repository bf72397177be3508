# Every prior, in the one form that the C++ core knows.
#
# Each weight belongs to a group and is normal with its group's precision. A precision is
# Gamma(shape, rate), with a rate that it shares with the other groups of its pool. A pool's rate is
# Gamma(pool_shape, pool_rate). A shape of zero marks a value that stays as it starts.

fit_prior_groups <- function(fit) {
  prior_groups(fit$prior, fit$network, scale_terms(fit$design), intercept_plan(fit))
}

# The `intercepts` of groups of rows are a plan of their own, which follows the network's.
prior_groups <- function(prior, network, column_terms = seq_len(network$inputs), intercepts = NULL) {
  weights <- weight_table(network)
  plan <- if (prior$name == "isotropic") {
    isotropic_plan(prior, weights)
  } else {
    hierarchical_plan(prior, weights, column_terms)
  }
  if (prior$name == "student") plan <- with_student_outputs(plan, prior, weights)
  means <- mean_count(network)
  if (means < network$outputs && prior$name != "isotropic") {
    # The noise is another kind of quantity than the mean, so it gets scales of its own.
    shared <- isTRUE(prior$shared) & plan$kind == "output"
    noise <- weights$layer > length(network$hidden) & weights$to > means & !shared
    plan$kind[noise] <- paste0("noise_", plan$kind[noise])
  }
  plan <- rbind(plan, intercepts)
  pool_keys <- paste(plan$kind, plan$layer)
  keys <- paste(pool_keys, plan$member)
  group <- match(keys, unique(keys))
  groups <- plan[!duplicated(keys), ]
  pool <- match(pool_keys, unique(pool_keys))[!duplicated(keys)]
  pools <- groups[!duplicated(pool), ]
  rates <- pools$shape / pools$precision
  c(list(
    group = group, pool = pool, shapes = groups$shape, precisions = groups$precision,
    rates = rates, pool_shapes = pools$pool_shape,
    pool_rates = ifelse(pools$pool_shape > 0, pools$pool_shape / rates, 0),
    labels = data.frame(groups[c("kind", "layer", "member", "divisor")], row.names = NULL)
  ), if (prior$name == "sparse") sparse_additions(prior, network, column_terms, groups))
}

# Along a first-layer unit's weights, its bias and each term are a run, whose precision has a Gamma(run_shape,
# run_shape) factor. The whole prior is multiplied by exp(-(floor / precision)^2) for each group.
sparse_additions <- function(prior, network, column_terms, groups) {
  if (length(network$hidden) == 0) {
    refuse("{.fn prior_sparse} is for the weights that reach a hidden layer, so it needs one.")
  }
  ceilings <- unname(prior$ceilings[groups$kind] * prior$scales[groups$kind])
  list(
    run_lengths = c(1L, rle(as.vector(column_terms))$lengths), run_units = network$hidden[1], run_shape = prior$df / 2,
    floors = ifelse(is.na(ceilings) | groups$shape == 0, 0, ceilings^-2)
  )
}

# A plan has a row per weight. Weights of one kind and layer form a pool, and `member` splits a pool
# into groups. A scale s stands for the precision (divisor / s)^2.
isotropic_plan <- function(prior, weights) {
  data.frame(
    kind = rep("all", nrow(weights)), layer = 0, member = "", divisor = 1,
    precision = prior$alpha %||% 4, shape = if (is.null(prior$alpha)) prior$shape else 0,
    pool_shape = 0
  )
}

hierarchical_plan <- function(prior, weights, column_terms) {
  learned <- !weights$kind %in% prior$fixed
  by_term <- prior$ard & learned & weights$kind %in% c("input", "skip")
  plan <- data.frame(
    kind = weights$kind, layer = weights$layer, member = "", divisor = sqrt(weights$fan_in),
    shape = prior$shape * learned, pool_shape = prior$shape * by_term
  )
  plan$member[by_term] <- column_terms[weights$from[by_term]]
  plan$precision <- unname(plan$divisor / prior$scales[plan$kind])^2
  plan
}

# A t is a normal whose precision is Gamma(df / 2, df / 2 x scale^2).
with_student_outputs <- function(plan, prior, weights) {
  heavy <- weights$kind == "output"
  if (!any(heavy)) {
    refuse("{.fn prior_student} is for the weights that leave a hidden layer, so it needs one.")
  }
  plan$member[heavy] <- if (prior$shared) weights$from[heavy] else which(heavy)
  plan$divisor[heavy] <- weights$fan_in[heavy]^(1 / min(prior$df, 2))
  plan$precision[heavy] <- (plan$divisor[heavy] / prior$scales[["output"]])^2
  plan$pool_shape[heavy] <- plan$shape[heavy]
  plan$shape[heavy] <- prior$df / 2
  plan
}
