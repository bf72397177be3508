#' Plot a treatment effect
#'
#' Shows whether the treated and the controls overlap, and how the effect varies. Each `type` is one view:
#'
#' * `"both"`: the overlap, and below it each row's effect against its propensity.
#' * `"overlap"`: the propensities of the treated and of the controls. Dashed lines mark where overlap ends.
#' * `"effects"`: each row's effect and its interval, in order of size or against the covariate `by`. Lines across
#'   show the average effect and its interval. Of many rows, it draws 500, and of several `times`, the last.
#'
#' @param x (bayesmlp_treatment) A result of [treatment_effect()].
#' @param type (string) The view. With `by`, the default is `"effects"`.
#' @param by (string) The name of a covariate.
#' @param level (number) The intervals' probability.
#' @param ... Must be empty.
#' @return A ggplot, which you can add to.
#' @examplesIf rlang::is_installed("MASS")
#' effect <- treatment_effect(bwt ~ age + lwt + ht, MASS::birthwt, "smoke", hidden = 10, seed = 1)
#' plot(effect)
#' plot(effect, by = "age")
#' @export
plot.bayesmlp_treatment <- function(x, type = if (is.null(by)) "both" else "effects", by = NULL, level = 0.95, ...) {
  rlang::check_dots_empty()
  effect <- open_effect(x)
  type <- check_choice(type, c("both", "overlap", "effects"))
  if (!is.null(by) && type != "effects") refuse("The {.val {type}} view does not use {.arg by}.")
  if (type == "both") by <- effect$score
  # Of several times, the last.
  effect[c("times", "draws")] <- list(utils::tail(effect$times, 1), as.matrix(effect$draws)[, NCOL(effect$draws)])
  title <- paste0(
    if (effect$comparison == "ratio") "Ratio of " else "Effect on ", measure_in_words(measure_of(effect)), " (",
    contrast_labels(effect$arms[2], effect$arms[1], effect$comparison), ")"
  )
  panels <- c(overlap = "Rows", effects = paste(strwrap(title, if (type == "both") 20 else 40), collapse = "\n"))
  panels <- factor(unname(panels), panels)
  across <- if (type == "effects") valid_text(by %||% "Rows, in order of their effects") else "Propensity to be treated"
  ggplot2::ggplot() +
    list(
      if (type != "effects") overlap_layers(effect, panels[1]),
      if (type != "overlap") effect_layers(effect, by, check_level(level), panels[2]),
      if (type == "both") ggplot2::facet_grid(rows = ggplot2::vars(.data$panel), scales = "free_y", switch = "y")
    ) +
    ggplot2::scale_colour_manual(
      valid_text(effect$treatment), values = c(accent, contrast), aesthetics = c("colour", "fill")
    ) +
    ggplot2::labs(x = across, y = if (type != "both") as.character(panels[1 + (type == "effects")])) +
    plot_theme()
}

arms_of <- function(effect, rows) {
  factor(rows$data[[effect$treatment]], 0:1, valid_text(as.character(effect$arms)))
}

overlap_layers <- function(effect, panel) {
  rows <- effect$outcome$rows
  shown <- data.frame(
    propensity = effect$propensities, arm = arms_of(effect, rows), panel, weight = case_weights(rows)
  )
  list(
    ggplot2::geom_histogram(
      ggplot2::aes(.data$propensity, fill = .data$arm, weight = .data$weight), shown,
      breaks = seq(0, 1, least_propensity / 2), position = "identity", alpha = 0.5
    ),
    ggplot2::geom_vline(xintercept = c(least_propensity, 1 - least_propensity), linetype = "dashed", colour = "grey40")
  )
}

effect_layers <- function(effect, by, level, panel) {
  fit <- effect$outcome
  covariates <- names(Filter(function(values) is.null(dim(values)), fit$rows$data))
  covariates <- setdiff(c(covariates, effect$score), c(effect$treatment, names(effect$labels)))
  if (!is.null(by)) by <- check_choice(by, covariates)
  average <- data.frame(tidy.bayesmlp_treatment(effect, conf.level = level), panel)
  fit$rows$propensities <- effect$propensities
  rows <- plotted_rows(fit, most = 500)
  effect$outcome[c("rows", "na.action")] <- list(rows, NULL)
  rows$data[[effect$score]] <- rows$propensities
  uncertain <- has_uncertainty(fit)
  values <- predict.bayesmlp_treatment(effect, interval = if (uncertain) "confidence" else "none", level = level)
  shown <- data.frame(if (uncertain) values else cbind(fit = values), arm = arms_of(effect, rows), panel)
  shown$place <- if (is.null(by)) rank(shown$fit, ties.method = "first") else rows$data[[by]]
  if (is_categorical(shown$place)) shown$place <- factor(shown$place)
  bend <- if (!is.null(by) && by != effect$score) variable_bend(fit, by)
  shown$place <- bent(shown$place, bend)
  shown <- shown[!is.na(shown$place), ]
  spread <- if (is.factor(shown$place)) ggplot2::position_jitter(0.3, 0, seed = nrow(shown)) else "identity"
  list(
    bent_scale(ggplot2::scale_x_continuous, bend, by),
    if (uncertain) {
      ranges <- ggplot2::aes(.data$place, .data$fit, colour = .data$arm, ymin = .data$lwr, ymax = .data$upr)
      ggplot2::geom_linerange(ranges, shown, alpha = 0.15, position = spread, show.legend = FALSE)
    },
    ggplot2::geom_point(ggplot2::aes(.data$place, .data$fit, colour = .data$arm), shown, size = 0.9, position = spread),
    ggplot2::geom_hline(ggplot2::aes(yintercept = .data$estimate), average),
    if (uncertain) {
      ends <- data.frame(end = c(average$conf.low, average$conf.high), panel)
      ggplot2::geom_hline(ggplot2::aes(yintercept = .data$end), ends, linetype = "dotted")
    }
  )
}
