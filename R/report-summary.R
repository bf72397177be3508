#' Summarise a fitted model
#'
#' Says what each variable does to the response, how uncertain that is, and whether the fit can be trusted.
#'
#' @section Average effects:
#' An effect has one definition, here and in [tidy()][tidiers], the plots and [treatment_effect()]. The variable is set
#' to one value in every training row, and then to another. Each time the predictions are averaged over the rows, with
#' their weights, and the two averages are compared. `marginaleffects::avg_comparisons()` gives the same for the same
#' two values.
#'
#' | The variable | What is compared | `contrast` |
#' | --- | --- | --- |
#' | a number | its 90th percentile, `to`, with its 10th, `from`; or its extremes, if those are equal | `"slope"` |
#' | a number with two values | the greater with the less | as `"2 - 1"` |
#' | labels | each level with the first | as `"b - a"` |
#'
#' A slope is the difference divided by `to - from`, so it is [lm()]'s coefficient where the model is linear. A ratio is
#' not divided by anything. The predictions are means, or for classes probabilities. For survival times they are the
#' probabilities of surviving `times`, or else means that are restricted to a horizon, which is the last event's time.
#'
#' A variable with slopes by group has the effect for a typical group. A matrix, or a factor with over 25 levels, has
#' the contrast `none` and no estimate. If there are over 100 terms, only the 100 with the largest weights are shown.
#' The prior draws weak effects towards zero, so their intervals cover less often than they claim; see
#' `vignette("benchmarks")`. The levels of a factor are pooled as groups are, strongly so if each has few rows. To avoid
#' that, write `linear(f)`.
#'
#' `probability` is the probability that the variable matters at all, as in [relevance()]. It starts from even odds, so
#' it can be low for a weak effect whose interval just excludes zero. An average effect can be near zero for a variable
#' that matters a lot. So `note` says if the effect is curved, interacts with another variable or varies by group, which
#' `plot(fit, type = "effects")` and [interactions()] can show. If a variable is noted as a `near-copy` of another, the
#' data cannot say which of the two has the effect. Effects describe the model; for causes, see [treatment_effect()].
#' Another seed can move a probability by about 0.1, unless it is near 0 or 1.
#'
#' @param object,x (bayesmlp) A fitted model, or for `print()` its summary.
#' @param digits (integer) Significant digits to show.
#' @param ... Must be empty.
#' @param details (flag) Whether to print the prior's learned scales, which are defined under [priors], and the method's
#'   own diagnostics.
#' @param level (number) The probability of the effects' intervals.
#' @param comparison (string) `"difference"`, or `"ratio"` for ratios of risks, rates or other means.
#' @param times (numeric) For survival times: compare the probabilities of surviving these, and not restricted means.
#' @inheritParams bayesmlp
#' @return A list of class `"summary.bayesmlp"`. Its data frame `effects` has `term`, `contrast`, any `output` or
#'   `time`, `from`, `to`, the posterior median `estimate`, `lower`, `upper`, for MCMC the Monte Carlo error `mcse`,
#'   `probability` and `note`. `horizon` is that of any restricted means. `noise`, `scales`, `groups`, `gp` and `linear`
#'   have 90% intervals, whatever `level` is. `verdict` is the report on convergence, `details` has the method's own
#'   diagnostics, and `misfit` any sentences from the [check of fit][misfit].
#' @examples
#' summary(bayesmlp(mpg ~ wt + hp, mtcars, hidden = 10, seed = 1))
#' @export
summary.bayesmlp <- function(object, ..., details = FALSE, level = 0.95, cores = parallelly::availableCores(),
                             comparison = "difference", times = NULL) {
  rlang::check_dots_empty()
  object <- open_fit(object)
  definition <- method_definition(object$method)
  tables <- lapply(terms_with(object, "table"), function(table) table(object))
  comparison <- check_comparison(comparison)
  measure <- effect_measure(object, times)
  effects <- effect_summary(object, check_level(level), check_cores(cores), comparison, measure)
  effects$sd <- NULL
  structure(c(list(
    call = object$call, method = object$method, description = describe_fit(object),
    effects = effects, level = level, comparison = comparison, measure = measure_in_words(measure),
    horizon = measure$horizon,
    shows_details = check_flag(details), noise = noise_table(object), scales = scale_table(object),
    details = definition$details(object), verdict = definition$verdict(object),
    noise_in_units = has_sigma(object), noise_title = family_definition(object$family)$report_title,
    misfit = misfit_sentences(object)
  ), tables), class = "summary.bayesmlp")
}

#' @rdname summary.bayesmlp
#' @export
print.summary.bayesmlp <- function(x, digits = 3, ..., details = x$shows_details) {
  print_fields(x$description)
  cat("", strwrap(x$verdict), sep = "\n")
  if (length(x$misfit) > 0) cat("", strwrap(paste(x$misfit, collapse = " ")), sep = "\n")
  if (!is.null(x$effects)) {
    cat("\nAverage effects", if (has_uncertainty(x)) paste(", with", percent(x$level), "intervals"), ":\n", sep = "")
    print_effects(x$effects, digits)
    cat(strwrap(effects_legend(x)), sep = "\n")
  }
  intervals <- if (method_definition(x$method)$samples) ", with 90% intervals"
  if (!is.null(x$noise)) {
    units <- if (x$noise_in_units) ", in the response's units"
    cat("\n", x$noise_title, units, intervals, ":\n", sep = "")
    # Its rows have units of their own.
    print(do.call(rbind, lapply(asplit(as.matrix(x$noise), 1), format, digits = digits)), quote = FALSE, right = TRUE)
  }
  for (name in intersect(names(term_definitions()), names(x))) {
    cat("\n", term_definitions()[[name]]()$title, if (has_uncertainty(x)) ", with 90% intervals", ":\n", sep = "")
    print(x[[name]], digits = digits)
  }
  if (check_flag(details) && NROW(x$scales) > 0) {
    cat("\nPrior scales, on the standardised data", intervals, ":\n", sep = "")
    print_scales(x$scales, digits)
  }
  if (details) method_definition(x$method)$print_details(x$details, digits)
  invisible(x)
}

effects_legend <- function(summary) {
  paste0(
    "These are ", if (identical(summary$comparison, "ratio")) "ratios of " else "differences in ",
    summary$measure %||% "the mean", ".",
    if ("slope" %in% summary$effects$contrast) " A slope is for one unit, on average between `from` and `to`.",
    if ("none" %in% summary$effects$contrast) " The contrast `none` means too many levels or columns to list."
  )
}

# Rows have units of their own, so each is rounded to suit its interval. Many rows show only the likeliest terms.
print_effects <- function(effects, digits, most = 30) {
  kept <- sort(utils::head(order(-effects$probability), most))
  shown <- effects[kept, ]
  figures <- intersect(c("estimate", "lower", "upper"), names(shown))
  size <- pmax(abs(shown$estimate), abs(shown$lower), abs(shown$upper), na.rm = TRUE)
  decimals <- pmax(0, digits - 1 - floor(log10(replace(size, is.na(size) | size == 0, 1))))
  shown[figures] <- lapply(shown[figures], function(values) {
    text <- ifelse(decimals > 7, sprintf("%.*e", digits - 1L, values), sprintf("%.*f", as.integer(decimals), values))
    replace(text, is.na(values), "")
  })
  if (!is.null(shown$mcse)) shown$mcse <- ifelse(is.na(shown$mcse), "", sprintf("%.3g", signif(shown$mcse, 1)))
  shown$probability <- ifelse(is.na(shown$probability), "", sprintf("%.2f", shown$probability))
  ends <- intersect(c("from", "to"), names(shown))
  places <- pmax(0, -floor(log10(shown$to - shown$from)))
  shown[ends] <- lapply(shown[ends], function(values) {
    ifelse(shown$contrast == "slope", as.character(signif(values, pmax(digits, places + log10(abs(values)) + 1))), "")
  })
  shown$term <- valid_text(shown$term)
  columns <- Filter(function(column) any(column != ""), shown)
  sides <- ifelse(names(columns) %in% c(figures, ends, "mcse", "probability"), "right", "left")
  lines <- Map(function(name, column, side) format(c(name, column), justify = side), names(columns), columns, sides)
  cat(trimws(do.call(paste, unname(lines)), "right"), sep = "\n")
  if (nrow(effects) > most) cat("... and", nrow(effects) - most, "more, in $effects\n")
  left_out <- attr(effects, "left_out")
  if (!is.null(left_out)) cat(left_out, "terms with smaller weights are left out; relevance() has them all.\n")
}

#' @export
print.bayesmlp <- function(x, digits = 3, ...) {
  x <- open_fit(x, slim = TRUE)
  fields <- describe_fit(x)
  if (is_slim(x)) {
    fields["Rows"] <- paste(x$limits$count, "were fitted, and none is kept")
  } else if (has_noise_scale(x)) {
    fields["Noise"] <- toString(signif(sigma(x), digits))
  } else if (!is.null(noise <- noise_table(x))) {
    title <- sub("[, ].*", "", family_definition(x$family)$report_title)
    fields[title] <- toString(paste(row.names(noise), signif(noise$estimate, digits)))
  }
  print_fields(fields)
  cat("", strwrap(method_definition(x$method)$verdict(x)), sep = "\n")
  invisible(x)
}

print_fields <- function(fields, title = "Bayesian neural network") {
  cat(title, "\n", sep = "")
  cat(paste(format(paste0(names(fields), ":")), fields), sep = "\n")
}

describe_fit <- function(fit) {
  left_out <- length(fit$na.action)
  classes <- fit$response$classes
  shorten <- function(text) cli::ansi_strtrim(paste(trimws(valid_text(text)), collapse = " "), 70)
  c(
    Formula = shorten(deparse(formula(fit), nlines = 3)),
    Family = shorten(c(fit$family$name, if (!is.null(classes)) paste0("(", toString(classes), ")"))),
    Support = if (!is.null(describe_values <- family_definition(fit$family)$describe_values)) {
      censored <- sum(is_censored(fit$rows$observed) & fit$rows$weights > 0)
      paste0(describe_values(fit$response), if (censored > 0) paste0("; ", censored, " censored"))
    },
    Amounts = describe_excess_dispersion(fit),
    Network = paste0(
      format_network(fit$network), if (!is.null(fit$pruned)) paste(",", nrow(fit$pruned[[1]]), "pruned")
    ),
    Prior = if (!is.null(fit$prior)) format(fit$prior),
    Method = method_definition(fit$method)$describe(fit),
    Rows = paste0(
      sum(fit$rows$weights > 0), if (is_survey(fit)) {
        ", with sampling weights"
      } else if (!all(fit$rows$weights %in% 0:1)) {
        paste(", of total weight", format(sum(fit$rows$weights)))
      },
      if (left_out > 0) paste0(" (", stats::naprint(fit$na.action), ")")
    ),
    unlist(lapply(describe_latent_terms(fit), shorten)),
    Missing = if (any(has_missing(fit$rows))) shorten(describe_missing(fit)),
    Screened = if (!is.null(fit$design$screen)) {
      terms <- fit$design$term_labels[common_terms(fit$design)]
      paste("kept", sum(terms %in% fit$design$column_terms), "of", length(terms), "terms")
    },
    Compressed = if (any(fit$scaling$x$width > 0)) shorten(toString(fit$design$columns[fit$scaling$x$width > 0])),
    Constant = if (length(fit$design$constant) > 0) shorten(toString(fit$design$constant))
  )
}

# `values` has a column per network. Only draws make an interval; modes give their median.
interval_table <- function(fit, values, level = 0.9) {
  probs <- (1 + c(estimate = 0, lower = -1, upper = 1) * level) / 2
  if (!has_uncertainty(fit) || ncol(values) < draw_count(fit)) probs <- probs[1]
  quantiles <- core_quantiles(array(values, c(nrow(values), 1, ncol(values))), NULL, NULL, probs, 1L)
  data.frame(structure(quantiles, dimnames = list(make.unique(rownames(values)), names(probs))))
}

# A `table` with a row for each of the `values`, and for MCMC their means' Monte Carlo errors.
with_mcse <- function(table, fit, values) {
  if (method_definition(fit$method)$samples) table$mcse <- draw_errors(values, fit)
  table
}

noise_table <- function(fit) {
  values <- reported_parameters(fit)
  if (has_density(fit) && nrow(values) > 0) interval_table(fit, values)
}

scale_table <- function(fit) {
  if (!is.null(fit$prior)) interval_table(fit, scale_draws(fit))
}

# The prior's scales, blocks x networks, with the blocks' names.
scale_draws <- function(fit) {
  prior <- fit_prior_blocks(fit)
  blocks <- prior$labels
  precisions <- fit$precisions
  # Student weights have a precision each; their common scale is in the pool's rate.
  heavy <- blocks$member != "" & endsWith(blocks$kind, "output")
  precisions[heavy, ] <- prior$shapes[heavy] / fit$rates[prior$pool[heavy], ]
  blocks$member[heavy] <- ""
  layered <- length(fit$network$hidden) > 1 & blocks$kind %in% c("hidden", "monotone_hidden", "hidden_bias")
  detail <- ifelse(layered, blocks$layer, blocks$member)
  labels <- ifelse(detail == "", blocks$kind, paste0(blocks$kind, "[", detail, "]"))
  scales <- structure(blocks$divisor / sqrt(precisions), dimnames = list(labels, NULL))
  in_network <- seq_along(labels) <= max(prior$block[seq_len(parameter_count(fit$network))])
  scales[!duplicated(labels) & in_network & labels != "absent", , drop = FALSE]
}

# A wide design shows only its largest terms.
print_scales <- function(scales, digits, most = 15) {
  is_term <- grepl("^(input|skip)\\[", row.names(scales))
  terms <- scales[is_term, , drop = FALSE]
  terms <- terms[utils::head(order(-terms$estimate), most), , drop = FALSE]
  print(round(rbind(terms, scales[!is_term, , drop = FALSE]), digits - 1))
  if (sum(is_term) > most) cat("... and", sum(is_term) - most, "smaller terms, in $scales\n")
}
