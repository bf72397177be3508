# Latent terms, such as the groups, have effects of their own whose variation is learned. This is all that other files
# may ask about them.

has_latent_terms <- function(fit) {
  has_groups(fit) || has_gp(fit)
}

# Such as "(1 | site)", "(x | site)" and "gp(t)".
latent_labels <- function(fit) {
  c(if (has_groups(fit)) unique(effect_table(fit$design)$term), fit$design$gp$label)
}

# The expressions that they work out for each row.
latent_calls <- function(design) {
  c(unlist(design$groupings), gp_calls(design))
}

latent_variables <- function(design) {
  union(group_variables(design$groupings), gp_variables(design))
}

# Their names in the registry, and those of the elements of `rows` that hold the results.
latent_parts <- c("groups", "gp")

# Those results, as a data frame.
latent_columns <- function(rows) {
  do.call(cbind, c(Filter(length, list(as.data.frame(rows$groups), as.data.frame(rows$gp))), list(rows$frame[0])))
}

# Named lines for print().
describe_latent_terms <- function(fit) {
  c(
    Groups = if (has_groups(fit)) describe_groups(fit$design$group_levels),
    Process = if (has_gp(fit)) paste0(fit$design$gp$label, ", at ", nrow(fit$design$gp$places), " distinct points")
  )
}

# How far the chains disagree about some terms' `sds`, on the standardised scale, where that matters beside the noise.
sd_disagreement <- function(fit, sds) {
  # Without a sigma, half a unit of the link stands for the noise.
  noise <- if (has_sigma(fit)) mean(named_parameters(fit)$sigma / fit$scaling$link$scale) else 0.5
  half_chain_sd(log(sds^2 + noise^2) / 2, fit$method$chains)
}

# A term's share of an explanation: what it has `added` at some rows, less its `averages`, as outputs x draws.
added_share <- function(term, added, averages, values = NULL) {
  list(terms = term, baseline = rowMeans(averages), added = added, values = values, at = function(rows) {
    shares <- added(rows) - rep(averages, each = nrow(rows$frame))
    list(estimate = average_components(shares), deviations = shares - c(average_components(shares)))
  })
}

# A group's slope is a straight line, which hidden units can only come near. Without a direct connection, the groups
# would take over their own average.
terms_need_skip <- function(design) {
  any(is_input(design)[original_columns(design)[!is_common(design)]])
}

# The fit, with a network for each joint draw of their effects.
with_drawn_terms <- function(fit, cores = 1L) {
  draw <- method_definition(fit$method)$draw_terms
  if (has_latent_terms(fit) && !is.null(draw)) draw(fit, cores) else fit
}

# A function from standardised inputs to what all terms that read the `rows` then add to their standardised outputs, as
# rows x outputs x joint `draws`.
latent_outputs <- function(fit, rows, draws, cores) {
  fit <- with_drawn_terms(fit, cores)
  zeros <- array(0, c(nrow(rows$frame), fit$network$outputs, length(draws)))
  function(x) {
    through_terms(fit, "add", zeros, rows, draws, function(column) x[, column]) /
      rep(fit$scaling$link$scale, each = nrow(x))
  }
}

# For predictions only: the fit with those effects that `re_form` names, as in lme4. The other terms are `omitted`. They
# add nothing or, with `redraw`, have fresh effects in each simulation.
with_re_form <- function(fit, re_form, redraw = FALSE) {
  if (is.null(re_form)) {
    return(fit)
  }
  if (!identical(re_form, NA) && !inherits(re_form, "formula")) {
    refuse("{.arg re.form} must be NULL for all groups, NA for none, or a formula such as {.code ~ (1 | site)}.")
  }
  fit$design$omitted <- setdiff(latent_labels(fit), if (!identical(re_form, NA)) named_effects(fit, re_form))
  fit$design$redraws_omitted <- if (redraw && length(fit$design$omitted) > 0) TRUE
  fit
}

# The variables that only omitted terms' columns use, which new rows may lack.
unneeded_variables <- function(design) {
  if (length(design$omitted) > 0 && !isTRUE(design$redraws_omitted)) {
    sources <- term_sources(design)
    omitted <- names(sources) %in% design$omitted
    others <- c(unlist(sources[!omitted]), all.vars(design$terms), latent_variables(design))
    setdiff(unlist(sources[omitted]), c(others, unlist(lapply(design$row_expressions, all.vars))))
  }
}
