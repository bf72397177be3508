#' Grouped rows
#'
#' Grouping terms give each group its own intercept and slopes, which add to the network's outputs, as in lme4. Use them
#' for sites, schools or patients: labels that are many, and of which you will meet new ones.
#'
#' | Term | Each group has |
#' | --- | --- |
#' | `(1 \| g)` | an intercept |
#' | `(x + z \| g)` | an intercept and slopes, all correlated; a factor has a slope for each level but the first |
#' | `(x \|\| g)` | the same, all independent |
#' | `(0 + x \| g)` | a slope alone; a factor has one for every level |
#'
#' `(1 | a) + (1 | b)` crosses two groupings, `a:b` has a group for each combination, and `a/b` nests `b` within `a`.
#'
#' A group's effects are departures from the rest of the model, so name a slope's variable outside the bar too, as in
#' `y ~ x + (x | g)` or `y ~ linear(x) + (x | g)`. **If an effect differs between groups, a model without those slopes
#' gives too narrow an interval for the average effect.** [VarCorr()][ranef.bayesmlp] shows the standard deviations and
#' correlations, and [ranef()][ranef.bayesmlp] shows each group's effects. `vignette("model")` gives their prior.
#'
#' Groups work with every family, by MCMC or the Laplace method, and may have up to 30 effects each. MAP is refused,
#' since it underestimates their variation. [coef()], [relevance()] and [as_network()] leave the groups out, and so does
#' a dot in the formula. The chains mix slowly if a predictor is constant within a few large groups.
#'
#' @section Predictions:
#' By default, a prediction is for the row's own group, and with `re.form = NA` it is for a typical group. So
#' `marginaleffects::avg_slopes(fit, re.form = NA)` is the effect in the population of groups. Without `re.form`, it is
#' the average over the groups at hand, whose interval is far narrower. marginaleffects warns that it does not know that
#' argument, but passes it on. emmeans always describes a typical group.
#'
#' Groups are matched by their labels. The intervals for a new group include the variation between groups, and
#' `loo::kfold(fit, group = "g")` scores such predictions. A row whose group is missing forms a group by itself.
#'
#' @examples
#' fit <- bayesmlp(
#'   log(weight) ~ Time + Diet + (Time | Chick), ChickWeight,
#'   hidden = 3, method = "laplace", seed = 1
#' )
#' VarCorr(fit)
#' chicks <- data.frame(Time = 10, Diet = "1", Chick = c("1", "a new chick"))
#' predict(fit, chicks, interval = "prediction")
#' @name groups
NULL

# Grouping terms such as (x | site), as they stand in a formula.

# The `fixed` formula, without its grouping terms, and those as `bars`. Each of the `groupings` that they expand to is
# a list of the expressions whose combinations it labels. Each of the `effect_sets` has a `grouping`, the `slopes` as a
# formula, and says whether it has an `intercept` and is `correlated`.
split_formula <- function(formula, data) {
  bars <- if (any(c("|", "||") %in% all.names(formula[[3]]))) {
    terms <- read_terms(formula, data)
    used <- term_variables(terms$terms)[-1]
    Filter(function(variable) is_bar(variable) && !is_logical_or(variable, data, environment(formula)), used)
  }
  if (length(bars) == 0) {
    return(list(fixed = formula))
  }
  sets <- do.call(c, lapply(bars, bar_sets))
  bars <- lapply(bars, function(bar) call("(", bar))
  formula[[3]] <- Reduce(function(rest, bar) call("-", rest, bar), bars, call("(", formula[[3]]))
  groupings <- lapply(sets, function(set) grouping_parts(set$grouping))
  names(groupings) <- gsub("`", "", valid_text(vapply(sets, function(set) deparse1(set$grouping), "")), fixed = TRUE)
  keys <- lapply(groupings, function(parts) sort(vapply(parts, deparse1, "")))
  sets <- unique(Map(replace, sets, "grouping", names(groupings)[match(keys, keys)]))
  list(fixed = formula, bars = bars, groupings = groupings[!duplicated(keys)], effect_sets = sets)
}

is_bar <- function(expression) {
  rlang::is_call(expression, c("|", "||"), 2)
}

is_logical_or <- function(bar, data, home) {
  is_logical <- function(side) is.logical(trial_value(side, data, home))
  is_logical(bar[[3]]) && is_logical(bar[[2]])
}

# One for each of its nested groupings.
bar_sets <- function(bar) {
  if (length(setdiff(all.vars(bar[[3]]), ".")) == 0) refuse_grouping(bar[[3]])
  plain <- !any(c(".", "|", "||", "offset") %in% all.names(bar[[2]])) && !has_markers(bar[[2]])
  for (side in as.list(bar)[2:3]) check_term_count(side, 1)
  slopes <- if (plain) stats::terms(rlang::new_formula(NULL, bar[[2]], baseenv()))
  if (!plain || length(labels(slopes)) + attr(slopes, "intercept") == 0) {
    refuse(c(
      "{.code {deparse1(bar[[2]])}} cannot vary by group.",
      i = "Before the bar, write 1 or plain variables, as in {.code (1 | g)} or {.code (x + z | g)}."
    ))
  }
  lapply(reformulas::findbars(call("(", call("|", 1, bar[[3]]))), function(nested) {
    list(
      grouping = nested[[3]], slopes = if (length(labels(slopes)) > 0) bar[[2]],
      intercept = attr(slopes, "intercept") == 1, correlated = rlang::is_call(bar, "|")
    )
  })
}

grouping_parts <- function(expression) {
  if (rlang::is_call(expression, c(":", "("))) {
    return(unlist(lapply(expression[-1], grouping_parts)))
  }
  if (rlang::is_call(expression, c("+", "-", "*", "/", "^", "|", unlist(foreign_terms)))) refuse_grouping(expression)
  list(expression)
}

refuse_grouping <- function(expression) {
  refuse(c(
    "{.code {deparse1(expression)}} cannot define groups.",
    i = "Write {.code (1 | a)}, {.code (1 | a) + (1 | b)}, {.code (1 | a:b)} or {.code (1 | a/b)}."
  ))
}

group_variables <- function(groupings) {
  unique(as.character(unlist(lapply(unlist(groupings), all.vars))))
}

# What a dot stands for: not the groups' variables, unless the rest of the formula names them too.
ungrouped_columns <- function(data, parts) {
  if (length(parts$bars) == 0 || is.null(data)) {
    return(data)
  }
  counts <- function(expression) all.vars(expression, unique = FALSE)
  grouped <- group_variables(parts$groupings)
  # The fixed formula has each bar twice: as it was given, and taken out again.
  in_bars <- 2 * table(factor(unlist(lapply(parts$bars, counts)), grouped))
  data[!names(data) %in% grouped[table(factor(counts(parts$fixed), grouped)) <= in_bars]]
}

# The variables of a formula's right side, but for those that are only slopes by group.
variables_but_slopes <- function(expression) {
  if (is_bar(expression)) {
    return(all.vars(expression[[3]]))
  }
  if (!rlang::is_call(expression, term_operators) || !any(c("|", "||") %in% all.names(expression))) {
    return(all.vars(expression))
  }
  unlist(lapply(expression[-1], variables_but_slopes))
}

# A slope's columns are the design's, so that they are read and imputed as all others are. This adds their terms to
# the `plain` ones of unmark_variables(), marked by their grouping, and gives each of the `effect_sets` their numbers.
with_slope_terms <- function(plain, sets) {
  for (s in seq_along(sets)) {
    if (is.null(sets[[s]]$slopes)) next
    own <- stats::terms(rlang::new_formula(NULL, sets[[s]]$slopes, baseenv()))
    before <- max(0L, plain$codes[, "term"])
    codes <- term_codes(own)
    labels <- c(
      plain$labels %||% vapply(plain$variables, deparse1, "", backtick = TRUE), rownames(attr(own, "factors"))
    )
    codes[, "variable"] <- match(labels, labels)[length(plain$variables) + codes[, "variable"]]
    if (any(codes[, "variable"] == 1)) refuse("The response {.var {labels[1]}} cannot be a slope too.")
    codes[, "term"] <- before + codes[, "term"]
    sets[[s]]$terms <- unique(codes[, "term"])
    plain <- list(
      variables = c(plain$variables, term_variables(own)), labels = labels, codes = rbind(plain$codes, codes),
      marks = c(plain$marks %||% character(before), rep(paste("|", sets[[s]]$grouping), length(labels(own))))
    )
  }
  c(plain, list(effect_sets = sets))
}

# The design's codes. As in model.matrix(), a set with no intercept has all the levels of its first factor.
with_first_levels <- function(design, predictors) {
  codes <- design$codes
  is_factor <- vapply(predictors, is_categorical, NA)[predictor_codes(design)[, "variable"]]
  for (set in Filter(function(set) !set$intercept, design$effect_sets)) {
    codes[utils::head(which(is_factor & codes[, "term"] %in% set$terms & codes[, "code"] == 1), 1), "code"] <- 2L
  }
  codes
}
