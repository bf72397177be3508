# What a treatment effect reports.

# Its fits are opened as any others are.
open_effect <- function(effect) {
  effect[c("outcome", "propensity")] <- lapply(effect[c("outcome", "propensity")], open_fit)
  migrate_effect(effect)
}

# The means of rows of draws. Those of ratios are geometric, so that they do not depend on which arm is the treated.
central_effects <- function(draws, comparison) {
  if (comparison == "ratio") exp(rowMeans(log(draws))) else rowMeans(draws)
}

# The fit has already warned of times past the follow-up.
measure_of <- function(effect) {
  suppressWarnings(effect_measure(effect$outcome, effect$times), classes = "bayesmlp_extrapolation")
}

# nolint start: object_name_linter.

#' @rdname treatment_effect
#' @export
tidy.bayesmlp_treatment <- function(x, conf.int = TRUE, conf.level = 0.95, ...) {
  check_dots(list(...))
  x <- open_effect(x)
  draws <- t(x$draws)
  figures <- effect_figures(x$outcome, draws, check_level(conf.level))
  figures$estimate <- central_effects(draws, x$comparison)
  figures$mcse <- figures$mcse %||% NA_real_
  table <- tibble::tibble(
    term = x$treatment, contrast = contrast_labels(x$arms[2], x$arms[1], x$comparison), estimand = x$estimand,
    time = x$times, with_broom_names(figures), horizon = measure_of(x)$horizon
  )
  if (check_flag(conf.int)) table else table[!startsWith(names(table), "conf.")]
}

# nolint end

#' @rdname treatment_effect
#' @export
print.bayesmlp_treatment <- function(x, digits = 3, ...) {
  x <- open_effect(x)
  fit <- x$outcome
  table <- tidy.bayesmlp_treatment(x)
  shown <- apply(table[c("estimate", "conf.low", "conf.high")], 1, format, digits = digits, trim = TRUE)
  treated <- fit$rows$data[[x$treatment]][case_weights(fit$rows) > 0]
  fields <- c(
    Outcome = measure_in_words(measure_of(x)),
    Treatment = sprintf(
      "%s, %s (%d rows) against %s (%d)", x$treatment, x$arms[2], sum(treated), x$arms[1], sum(1 - treated)
    ),
    Effect = paste0(
      if (x$comparison == "ratio") "a ratio of ", toString(shown[1, ]), " on average over ",
      c(ATE = "all rows", ATT = "the treated", ATC = "the controls")[[x$estimand]], " (", x$estimand, ")"
    ),
    Interval = if (has_uncertainty(fit)) paste(toString(paste(shown[2, ], "to", shown[3, ])), "(95%)"),
    MCSE = if (!anyNA(table$mcse)) toString(format(signif(table$mcse, 1)))
  )
  print_fields(valid_text(fields), "Treatment effect")
  assumption <- "This is causal only if the covariates hold every common cause of the treatment and the outcome."
  for (text in c(assumption, overlap_sentence(x), method_definition(fit$method)$verdict(fit))) {
    cat("", strwrap(text), sep = "\n")
  }
  invisible(x)
}

#' @rdname treatment_effect
#' @export
predict.bayesmlp_treatment <- function(object, newdata = NULL, interval = "none", level = 0.95,
                                       cores = parallelly::availableCores(), ..., new_levels = "error") {
  rlang::check_dots_empty()
  effect <- open_effect(object)
  fit <- effect$outcome
  bounded <- check_choice(interval, c("none", "confidence")) != "none"
  if (bounded) require_uncertainty(fit)
  probs <- (1 + c(-1, 1) * check_level(level)) / 2
  if (!is.null(newdata)) newdata <- with_study_columns(effect, newdata, check_cores(cores))
  rows <- predicted_rows(fit, newdata, NULL, new_levels)
  if (!is.null(newdata)) warn_of_far_inputs(fit, rows, attr(rows, "labels"))
  measure <- measure_of(effect)
  over_rows <- changed_means(fit, rows, seq_len(draw_count(fit)), measure, check_cores(cores), latent = TRUE)
  parts <- over_rows(arm_values(effect), function(means, index, sure) {
    dim(means) <- c(2, length(index) * length(measure$names), draw_count(fit))
    effects <- compared_draws(list(draws = means), effect$comparison)
    bounds <- if (bounded) t(apply(effects, 1, stats::quantile, probs, na.rm = TRUE))
    list(index = index, values = cbind(central_effects(effects, effect$comparison), bounds))
  })
  axes <- list(attr(rows, "labels"), measure$names, c("fit", if (bounded) c("lwr", "upr")))
  values <- array(NA_real_, lengths(axes), axes)
  for (part in parts) values[part$index, , ] <- part$values
  axes <- axes[c(1, if (bounded) 3, if (length(measure$names) > 1) 2)]
  values <- aperm(values, c(1, 3, 2))
  if (length(axes) == 1) stats::setNames(c(values), axes[[1]]) else array(values, lengths(axes), axes)
}

# New rows, with their propensity. Their own treatment would only inform imputations, so the likelier one stands for it.
with_study_columns <- function(effect, newdata, cores) {
  if (!is.data.frame(newdata)) refuse("{.arg newdata} must be a data frame.")
  newdata <- as.data.frame(newdata)
  scores <- propensity_at(effect, newdata, cores)
  arms <- arm_values(effect, as.numeric((scores > 0.5) %in% TRUE))
  replace(newdata, c(effect$score, names(arms)), c(list(scores), arms))
}
