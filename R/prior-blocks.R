# Every prior, in the one form that the C++ core knows.
#
# Each weight belongs to a block and is normal with its block's precision. A precision is
# Gamma(shape, rate), with a rate that it shares with the other blocks of its pool. A pool's rate is
# Gamma(pool_shape, pool_rate). A shape of zero marks a value that stays as it starts.
#
# A term's parameters may be correlated. Each row of `regressions` then has the first `index` of a block, and that of an
# earlier `source`, of whose parameters it has a multiple in its mean. What is left is its innovations.

fit_prior_blocks <- function(fit) {
  own <- unname(lapply(terms_with(fit, "prior"), function(prior) prior(fit)))
  part <- function(name) do.call(rbind, lapply(own, `[[`, name))
  blocks <- prior_blocks(fit$prior, fit$network, scale_terms(fit$design), part("plan"), weight_signs(fit))
  c(blocks, list(regressions = part("regressions")))
}

# The plan of the `terms` follows the network's.
prior_blocks <- function(prior, network, column_terms = seq_len(network$inputs), terms = NULL, signs = NULL) {
  weights <- weight_table(network)
  plan <- if (prior$name == "isotropic") {
    prior_plan("all", numeric(nrow(weights)), prior$alpha %||% 4, if (is.null(prior$alpha)) prior$shape else 0)
  } else {
    hierarchical_plan(prior, weights, column_terms)
  }
  if (prior$name == "student") plan <- with_student_outputs(plan, prior, weights)
  if (prior$name != "isotropic") {
    # A further output is another kind of quantity than the first, so it gets scales of its own.
    shared <- isTRUE(prior$shared) & plan$kind == "output"
    further <- weights$layer > length(network$hidden) & weights$to > mean_count(network) & !shared
    plan$kind[further] <- paste(output_field(network, "name")[weights$to[further]], plan$kind[further], sep = "_")
  }
  if (!is.null(signs)) plan <- with_signed_weights(plan, signs)
  plan <- rbind(plan, terms)
  pool_keys <- paste(plan$kind, plan$layer)
  keys <- paste(pool_keys, plan$member)
  block <- match(keys, unique(keys))
  blocks <- plan[!duplicated(keys), ]
  pool <- match(pool_keys, unique(pool_keys))[!duplicated(keys)]
  pools <- blocks[!duplicated(pool), ]
  rates <- pools$shape / pools$precision
  c(list(
    block = block, pool = pool, shapes = blocks$shape, precisions = blocks$precision,
    rates = rates, pool_shapes = pools$pool_shape,
    pool_rates = ifelse(pools$pool_shape > 0, pools$pool_shape / rates, 0),
    labels = data.frame(blocks[c("kind", "layer", "member", "divisor")], row.names = NULL)
  ), if (prior$name == "sparse") sparse_additions(prior, network, column_terms, blocks))
}

# Along a first-layer unit's weights, its bias and each term are a run, whose precision has a Gamma(run_shape,
# run_shape) factor. The whole prior is multiplied by exp(-(floor / precision)^2) for each block.
sparse_additions <- function(prior, network, column_terms, blocks) {
  if (length(network$hidden) == 0) {
    refuse("{.fn prior_sparse} is for the weights that reach a hidden layer, so it needs one.")
  }
  ceilings <- unname(prior$ceilings[blocks$kind] * prior$scales[blocks$kind])
  list(
    run_lengths = c(1L, rle(as.vector(column_terms))$lengths), run_units = network$hidden[1], run_shape = prior$df / 2,
    floors = ifelse(is.na(ceilings) | blocks$shape == 0, 0, ceilings^-2)
  )
}

# A plan has a row per weight. Weights of one kind and layer form a pool, and `member` splits a pool
# into blocks. A scale s stands for the precision (divisor / s)^2.
prior_plan <- function(kind, layer, precision, shape = 0, pool_shape = 0, divisor = 1, member = "") {
  data.frame(kind, layer, member, divisor, precision, shape, pool_shape)
}

hierarchical_plan <- function(prior, weights, column_terms) {
  learned <- !weights$kind %in% prior$fixed
  by_term <- prior$ard & learned & weights$kind %in% c("input", "skip")
  plan <- prior_plan(
    weights$kind, weights$layer, unname(sqrt(weights$fan_in) / prior$scales[weights$kind])^2, prior$shape * learned,
    prior$shape * by_term, sqrt(weights$fan_in)
  )
  plan$member[by_term] <- column_terms[weights$from[by_term]]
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

# Weights of one sign add up where others cancel, so those that leave monotone units have scales of their own. The
# weights that are held at zero must count towards no other's.
with_signed_weights <- function(plan, signs) {
  upper <- which(signs != 0 & plan$kind %in% c("hidden", "output"))
  plan$kind[upper] <- paste0("monotone_", plan$kind[upper])
  plan[which(signs == 0), ] <- prior_plan("absent", 0, 1e100)
  plan
}

# From innovations to parameters, both with a column for each draw, as have the regressions' `coefficients`.
from_innovations <- function(values, blocks, coefficients) {
  links <- blocks$regressions
  for (r in seq_len(NROW(links))) {
    members <- which(blocks$block == blocks$block[links$index[r]])
    sources <- members - links$index[r] + links$source[r]
    values[members, ] <- values[members, ] + values[sources, ] * rep(coefficients[r, ], each = length(members))
  }
  values
}
