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
  of_mean <- type == "response" && has_link(fit, "learned")
  if (of_mean && has_latent_terms(fit) && !method_definition(fit$method)$samples) {
    refuse(c(
      "A Laplace fit with groups or gp() cannot share out the flexible family's mean.",
      i = "Use {.code type = \"link\"}, or {.code method = \"mcmc\"}."
    ))
  }
  of_mean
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

# Laplace's shares are its modes', while its mean also averages over their uncertainty. The gap is shared out by size.
reaching_mean <- function(fit, rows, shares, baseline, cores) {
  request <- list(type = "response", interval = "none", level = 0.5, se = FALSE, cores = cores)
  means <- c(summarise_rows(fit, rows, request))
  shares + (means - baseline - rowSums(shares)) * prop.table(abs(shares) + 1e-300, 1)
}
