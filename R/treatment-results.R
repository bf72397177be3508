# What a treatment effect reports.

# Its fits are opened as any others are.
open_effect <- function(effect) {
  effect[c("outcome", "propensity")] <- lapply(effect[c("outcome", "propensity")], open_fit)
  effect
}

# nolint start: object_name_linter.

#' @rdname treatment_effect
#' @export
tidy.bayesmlp_treatment <- function(x, conf.int = TRUE, conf.level = 0.95, ...) {
  check_dots(list(...))
  x <- open_effect(x)
  fit <- x$outcome
  bounds <- stats::quantile(x$draws, (1 + c(-1, 1) * check_level(conf.level)) / 2, names = FALSE)
  if (!has_uncertainty(fit)) bounds[] <- NA
  table <- tibble::tibble(
    term = x$treatment, estimand = x$estimand, estimate = mean(x$draws), std.error = stats::sd(x$draws),
    conf.low = bounds[1], conf.high = bounds[2],
    mcse = if (method_definition(fit$method)$samples) draw_errors(rbind(x$draws), fit) else NA_real_
  )
  if (check_flag(conf.int)) table else table[!startsWith(names(table), "conf.")]
}

# nolint end

#' @rdname treatment_effect
#' @export
print.bayesmlp_treatment <- function(x, digits = 3, ...) {
  x <- open_effect(x)
  fit <- x$outcome
  row <- tidy.bayesmlp_treatment(x)
  shown <- format(c(row$estimate, row$conf.low, row$conf.high), digits = digits, trim = TRUE)
  treated <- fit$rows$data[[x$treatment]][case_weights(fit$rows) > 0]
  fields <- c(
    Outcome = mean_in_words(fit),
    Treatment = sprintf(
      "%s, %s (%d rows) against %s (%d)", x$treatment, x$arms[2], sum(treated), x$arms[1], sum(1 - treated)
    ),
    Effect = paste0(
      shown[1], " on average over ", c(ATE = "all rows", ATT = "the treated", ATC = "the controls")[[x$estimand]],
      " (", x$estimand, ")"
    ),
    Interval = if (has_uncertainty(fit)) paste(shown[2], "to", shown[3], "(95%)"),
    MCSE = if (!is.na(row$mcse)) format(signif(row$mcse, 1))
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
  values <- matrix(NA_real_, nrow(rows$frame), 3, dimnames = list(attr(rows, "labels"), c("fit", "lwr", "upr")))
  parts <- over_row_effects(effect, rows, check_cores(cores), function(effects, index) {
    bounds <- if (bounded) mixture_quantiles(array(effects, c(length(index), 1, ncol(effects))), 0, probs, 1L)
    cbind(index, rowMeans(effects), bounds)
  })
  for (part in parts) values[part[, 1], seq_len(ncol(part) - 1)] <- part[, -1]
  if (bounded) values else stats::setNames(values[, 1], rownames(values))
}

# New rows, with their propensity. Their own treatment would only inform imputations, so the likelier one stands for it.
with_study_columns <- function(effect, newdata, cores) {
  if (!is.data.frame(newdata)) refuse("{.arg newdata} must be a data frame.")
  newdata <- as.data.frame(newdata)
  newdata[[effect$score]] <- propensity_at(effect, newdata, cores)
  newdata[[effect$treatment]] <- as.numeric((newdata[[effect$score]] > 0.5) %in% TRUE)
  newdata
}
