# Explanations of the flexible family's mean, since its link has no units.

# The mean of censored times rests on what was never seen, so those are explained on the link scale.
explains_mean <- function(fit) {
  has_link(fit, "learned") && is.null(fit$response$censoring)
}

# Whether that `type` of contributions() asks for something other than the outputs' own.
shares_mean <- function(fit, type) {
  type <- check_choice(type %||% if (explains_mean(fit)) "response" else "link", c("response", "link"), name = "type")
  if (type == "response" && !has_link(fit, c("identity", "learned"))) {
    refuse("The {fit$family$name} family's terms add up on the link scale, so use {.code type = \"link\"}.")
  }
  type == "response" && has_link(fit, "learned")
}

explains_in_units <- function(fit) {
  has_link(fit, "identity") || explains_mean(fit)
}

explained_names <- function(fit) {
  if (explains_mean(fit)) fit$response$means else fit$response$outputs
}

# A function from standardised inputs to what relevance() and interactions() measure: rows x outputs x `draws`.
explained_outputs <- function(fit, draws, cores) {
  outputs_at <- method_definition(fit$method)$outputs(fit, cores, TRUE, draws)
  if (!explains_mean(fit)) {
    return(function(x) outputs_at(x)$mean)
  }
  unit <- weighted_moments(fit$rows$observed$targets, case_weights(fit$rows) * !is_censored(fit$rows$observed))$scale
  function(x) flexible_moments(replace(outputs_at(x), c("response", "cores"), list(fit$response, cores)))$mean / unit
}

# Like network_shares(). The mean is not a sum, so the walks take in the linear terms and the `added` ones too.
mean_shares <- function(fit, added, cores) {
  if (has_latent_terms(fit) && !method_definition(fit$method)$samples) {
    refuse(c(
      "A Laplace fit with groups or gp() cannot share out the flexible family's mean.",
      i = "Use {.code type = \"link\"}, or {.code method = \"mcmc\"}."
    ))
  }
  terms <- c(walked_terms(fit), field_of(added, "terms"))
  walks <- sampled_walks(fit, length(terms), cores)
  added_by_row <- function(rows) lapply(added, function(share) matrix(share$added(rows)[, 1, ], nrow(rows$frame)))
  at_starts <- added_by_row(walks$background)
  at_rows <- at_starts
  walked <- function(networks, index, sets) {
    walk <- mean_credits(fit, networks, index, walks, sets, at_starts, cores)
    function(x, among = TRUE) walk(x, among, at_rows)
  }
  credits <- function(...) {
    walk <- walked(...)
    function(x, among = TRUE) list(mean = walk(x, among)[, seq_along(terms), , drop = FALSE])
  }
  from_stored <- walked(input_parameters(fit), seq_len(ncol(fit$parameters)), stored_sets(fit, walks))
  baseline <- mean(from_stored(t(walks$starts[, 1, drop = FALSE]))[, length(terms) + 1, ])
  shares_at <- posterior_shares(fit, walks, credits, cores)
  list(terms = terms, baseline = baseline, at = function(rows) {
    at_rows <<- added_by_row(rows)
    shares <- shares_at(rows)
    if (!method_definition(fit$method)$samples) {
      shares$estimate <- reaching_mean(fit, rows, shares$estimate, baseline, cores)
    }
    shares
  })
}

# A function that gives core_mean_shapley() for inputs `x`, under the networks that are `among` these. `at_rows` and
# `at_starts` have rows x stored networks for each term that has no columns to walk.
mean_credits <- function(fit, networks, index, walks, sets, at_starts, cores) {
  problem_at <- input_problem(fit)
  inputs <- seq_len(fit$network$inputs)
  direct <- from_terms(fit, "direct", combine = rbind)
  linear_terms <- split(seq_len(NROW(direct)), match(fit$design$column_terms[direct$from], walked_terms(fit)))
  outside <- function(x, others, among) {
    linear <- lapply(linear_terms, function(own) {
      x[, direct$from[own], drop = FALSE] %*% networks[direct$index[own], among, drop = FALSE]
    })
    others <- lapply(
      others, function(values) values[rep_len(seq_len(nrow(values)), nrow(x)), index[among], drop = FALSE]
    )
    shape <- c(nrow(x), length(index[among]), length(linear) + length(others))
    aperm(array(as.numeric(unlist(c(linear, others), use.names = FALSE)), shape), c(1, 3, 2))
  }
  background <- t(walks$starts[, match(seq_len(max(walks$start_rows)), walks$start_rows), drop = FALSE])
  added_at_starts <- outside(background, at_starts, TRUE)
  walks$starts <- t(problem_at(t(walks$starts))$x[, inputs, drop = FALSE])
  scale <- fit$response$scale
  family <- list(scale = with_quadrature(scale), constants = c(0, scale$constants))
  function(x, among, at_rows) {
    mean <- c(family, list(
      parameters = fit$family_parameters[, index[among]], added = outside(x, at_rows, among),
      added_at_starts = added_at_starts[, , among, drop = FALSE]
    ))
    weights <- networks[seq_len(parameter_count(fit$network)), among, drop = FALSE]
    core_mean_shapley(
      fit$network, weights, problem_at(x)$x[, inputs, drop = FALSE], c(walks, sets[among, ]), mean, cores
    )
  }
}

# Laplace's shares are its modes', while its mean also averages over their uncertainty. The gap is shared out by size.
reaching_mean <- function(fit, rows, shares, baseline, cores) {
  request <- list(type = "response", interval = "none", level = 0.5, se = FALSE, cores = cores)
  means <- c(summarise_rows(fit, rows, request))
  shares + (means - baseline - rowSums(shares)) * prop.table(abs(shares) + 1e-300, 1)
}
