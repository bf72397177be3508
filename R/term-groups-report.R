#' The groups' effects, and how much they vary
#'
#' For a formula with grouping terms such as `(1 | site)` or `(x | site)`; see [groups]. As in lme4, effects are on the
#' link scale, a slope is for one unit of its variable, and an intercept is that at which the slopes' variables are
#' zero. The flexible family's link has no units, so its effects are those on the mean, averaged over the training rows.
#'
#' @param object,x (bayesmlp) A fitted model.
#' @param level (number) The probability of the credible intervals.
#' @param sigma (number) Must be 1.
#' @param ... Must be empty.
#' @return `ranef()` gives a list with a data frame for each grouping, which has a row for each of its groups: the
#'   posterior mean `estimate`, `lower` and `upper`, and the `group`. With slopes, each effect has such rows, and a
#'   `term` column names it. Likewise, several outputs have an `output` column. A group's label picks its rows, as in
#'   `ranef(fit)$Subject["M01", ]`.
#'
#'   `VarCorr()` gives a list with a covariance matrix for each grouping, whose attributes `stddev` and `correlation`
#'   are posterior medians. It prints with their intervals, and `as.data.frame()` gives lme4's table with `lower` and
#'   `upper`. A family with a noise scale has that as the `Residual` row, and as the list's attribute `sc`.
#' @examples
#' fit <- bayesmlp(distance ~ linear(age) + (age | Subject), nlme::Orthodont, seed = 1)
#' VarCorr(fit)
#' head(ranef(fit)$Subject)
#' @export
ranef.bayesmlp <- function(object, level = 0.95, ...) {
  rlang::check_dots_empty()
  fit <- open_grouped_fit(object)
  probs <- (1 + c(-1, 1) * check_level(level)) / 2
  blocks <- effect_blocks(fit)
  slopes <- family_definition(fit$family)$link_slopes(fit)
  lapply(rlang::set_names(names(fit$design$groupings)), function(name) {
    own <- blocks[blocks$grouping == name, ]
    levels <- fit$design$group_levels[[name]]
    named <- which(!startsWith(levels, unknown_group))
    standard <- lapply(own$before, function(before) fit$parameters[before + named, , drop = FALSE])
    draws <- do.call(rbind, effects_in_units(fit, own, standard, slopes))
    bounds <- mixture_quantiles(array(draws, c(nrow(draws), 1, ncol(draws))), 0, probs, 1L)
    table <- data.frame(
      estimate = rowMeans(draws), lower = bounds[, 1], upper = bounds[, 2], group = shown_labels(levels[named])
    )
    if (max(own$output) > 1) table$output <- rep(fit$response$outputs[own$output], each = length(named))
    if (any(own$column > 0)) table$term <- rep(own$name, each = length(named))
    if (nrow(own) > 1) structure(table, class = c("bayesmlp_ranef", "data.frame")) else
      `row.names<-`(table, make.unique(table$group))
  })
}

# A group has several rows, so its label cannot be a row name. It picks them all, as it picks lme4's one row.
#' @export
`[.bayesmlp_ranef` <- function(x, i, j, ...) {
  if (nargs() - ...length() > 2 && !missing(i) && is.character(i) && !is.null(x[["group"]])) {
    unknown <- setdiff(i, x$group)
    if (length(unknown) > 0) refuse("There is no group {.val {unknown}}.")
    i <- unlist(lapply(i, function(group) which(x$group == group)))
  }
  NextMethod()
}

#' @rdname ranef.bayesmlp
#' @export
VarCorr.bayesmlp <- function(x, sigma = 1, ..., level = 0.95) { # nolint: object_name_linter.
  rlang::check_dots_empty()
  fit <- open_grouped_fit(x)
  if (!isTRUE(sigma == 1)) refuse("{.arg sigma} must be 1.")
  variation <- group_variation(fit)
  values <- t(apply(variation$values, 1, stats::quantile, (1 + c(0, -1, 1) * check_level(level)) / 2, names = FALSE))
  table <- data.frame(
    variation$table, vcov = NA, sdcor = values[, 1], lower = values[, 2], upper = values[, 3], row.names = NULL
  )
  matrices <- list()
  for (name in unique(table$grp)) {
    own <- table$grp == name
    rows <- table[own, ]
    stddev <- stats::setNames(rows$sdcor, rows$var1)[is.na(rows$var2)]
    places <- cbind(rows$var1, ifelse(is.na(rows$var2), rows$var1, rows$var2))
    correlation <- structure(diag(length(stddev)), dimnames = list(names(stddev), names(stddev)))
    correlation[places] <- correlation[places[, 2:1, drop = FALSE]] <- ifelse(is.na(rows$var2), 1, rows$sdcor)
    matrices[[name]] <- structure(correlation * tcrossprod(stddev), stddev = stddev, correlation = correlation)
    table$vcov[own] <- matrices[[name]][places]
  }
  residual <- if (has_noise_scale(fit)) residual_variation(open_fit(x), level)
  structure(matrices, sc = residual$sdcor, table = rbind(table, residual), level = level, class = "bayesmlp_varcorr")
}

# The rows of VarCorr()'s table for the noise, as summary() has it.
residual_variation <- function(fit, level) {
  values <- reported_parameters(fit)
  noise <- interval_table(fit, values[startsWith(rownames(values), "sigma"), , drop = FALSE], level)
  data.frame(
    grp = "Residual", var1 = if (nrow(noise) > 1) fit$response$means else NA_character_, var2 = NA_character_,
    vcov = noise$estimate^2, sdcor = noise$estimate,
    lower = noise$lower %||% NA_real_, upper = noise$upper %||% NA_real_
  )
}

#' @export
as.data.frame.bayesmlp_varcorr <- function(x, ...) {
  attr(x, "table")
}

#' @export
print.bayesmlp_varcorr <- function(x, digits = 3, ...) {
  table <- attr(x, "table")
  cat("Posterior medians, with", percent(attr(x, "level")), "intervals:\n")
  quantity <- ifelse(
    is.na(table$var2), ifelse(is.na(table$var1), "SD", paste("SD of", table$var1)),
    paste("correlation of", table$var1, "and", table$var2)
  )
  shown <- data.frame(
    groups = table$grp, quantity = format(quantity), estimate = table$sdcor, table[c("lower", "upper")]
  )
  print(shown, digits = digits, row.names = FALSE)
  invisible(x)
}

open_grouped_fit <- function(object) {
  fit <- open_fit(object)
  if (!has_groups(fit)) refuse("The model has no grouping term, such as {.code (1 | site)}.")
  with_drawn_terms(fit)
}

#' @importFrom nlme ranef
#' @export
nlme::ranef

#' @importFrom nlme VarCorr
#' @export
nlme::VarCorr
