# Whether the treated and the controls are alike enough to be compared.

# Below this, a row has fewer than one counterpart in twenty like it.
least_propensity <- 0.05

# Tails of a well-behaved propensity pass the limit in fewer rows than this.
tolerated_share <- 0.02

# For each fitted row, whether it counts in the average although rows like it seldom have one of the treatments.
lacks_overlap <- function(effect) {
  propensity <- effect$propensities
  low <- effect$estimand != "ATT" & propensity < least_propensity
  high <- effect$estimand != "ATC" & propensity > 1 - least_propensity
  (low | high) %in% TRUE & estimand_weights(effect) > 0
}

# NULL if there is nothing to tell.
overlap_sentence <- function(effect) {
  lacking <- lacks_overlap(effect)
  weights <- estimand_weights(effect)
  if (sum(weights[lacking]) > tolerated_share * sum(weights)) {
    cli::format_inline(
      "The treated and the controls do not overlap in {sum(lacking)} of the {sum(weights > 0)} rows that the
       {effect$estimand} averages over ({utils::head(row.names(effect$outcome$rows$frame)[lacking], 5)}), so the effect
       there rests on the model and not on a comparison.", keep_whitespace = FALSE
    )
  }
}

warn_of_overlap <- function(effect) {
  sentence <- overlap_sentence(effect)
  if (!is.null(sentence)) {
    cli::cli_warn(c(
      "{sentence}",
      i = "{.code $without_overlap} has their numbers, and {.code plot(type = \"overlap\")} shows them.",
      i = "Leave them out by {.arg subset}, or choose another {.arg estimand}."
    ), class = c("bayesmlp_overlap", "bayesmlp_warning"), rows = effect$without_overlap)
  }
}
