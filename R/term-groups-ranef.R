#' The groups' intercepts
#'
#' For a formula with grouping terms such as `(1 | site)`; see [groups].
#'
#' @param object (bayesmlp) A fitted model.
#' @param level (number) The probability of the credible intervals.
#' @param ... Must be empty.
#' @return A list with a data frame for each grouping term, which has a row for each of its groups: the posterior
#'   mean `estimate`, `lower` and `upper`, on the link scale, and the `group`. With one output the groups are the
#'   row names too; several have a row each, and an `output` column.
#' @examples
#' fit <- bayesmlp(weight ~ Time + (1 | Chick), ChickWeight, hidden = 0, family = "gamma", seed = 1)
#' head(ranef(fit)$Chick)
#' @export
ranef.bayesmlp <- function(object, level = 0.95, ...) {
  rlang::check_dots_empty()
  fit <- open_fit(object)
  if (!has_groups(fit)) refuse("The model has no grouping term, such as {.code (1 | site)}.")
  probs <- (1 + c(-1, 1) * check_level(level)) / 2
  blocks <- intercept_blocks(fit)
  several <- max(blocks$output) > 1
  tables <- Map(blocks$grouping, blocks$output, blocks$before, f = function(grouping, output, before) {
    levels <- fit$design$group_levels[[grouping]]
    named <- which(!startsWith(levels, unknown_group))
    draws <- fit$parameters[before + named, , drop = FALSE] * fit$scaling$link$scale[output]
    bounds <- mixture_quantiles(array(draws, c(nrow(draws), 1, ncol(draws))), 0, probs, 1L)
    table <- data.frame(
      estimate = rowMeans(draws), lower = bounds[, 1], upper = bounds[, 2], group = shown_labels(levels[named])
    )
    if (several) table$output <- fit$response$outputs[output] else row.names(table) <- make.unique(table$group)
    table
  })
  stats::setNames(lapply(split(tables, blocks$grouping), do.call, what = rbind), names(fit$design$groupings))
}

#' @importFrom nlme ranef
#' @export
nlme::ranef
