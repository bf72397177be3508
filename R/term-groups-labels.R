#' Grouped rows
#'
#' A term `(1 | g)` in the formula adds an intercept for each group to the network's outputs, as in lme4. Use it
#' for sites, schools or patients: labels that are many, and of which you will meet new ones.
#'
#' * `(1 | a) + (1 | b)` has intercepts for each `a`, and for each `b`.
#' * `(1 | a:b)` has one for each combination.
#' * `(1 | a/b)` has them for each `a`, and for each `b` within it.
#'
#' A term's intercepts are normal around zero. Their standard deviation (SD) is learned, under a half-t prior with 3
#' degrees of freedom and a scale of 1 on the standardised link scale. Each output that is a mean has its own intercepts
#' and SD, but the categorical family's outputs share one SD. [summary()][summary.bayesmlp] and
#' [as_draws()][as_draws.bayesmlp] show the SDs, as `sd[g]`, and [ranef()][ranef.bayesmlp] the intercepts.
#'
#' Groups are matched by their labels, with times in UTC; a column of another type must match them all. An unseen group
#' is predicted with the SD in its intervals, and its rows share each draw of its intercept.
#' `loo::kfold(fit, group = "g")` scores such predictions. Under `na.action = na.pass`, a row whose group is missing is
#' a group by itself. A dot in the formula leaves out the groups' variables. `re.form = NA` predicts for a typical
#' group, in every method that takes it.
#'
#' Groups work with every family, but need MCMC: a mode makes the SD too small. There are no random
#' slopes. [coef()], [relevance()] and [as_network()] describe the network alone. If a predictor is constant within
#' a few large groups, the network and the intercepts compete for its effect, and the SD mixes slowly.
#'
#' @examples
#' fit <- bayesmlp(log(weight) ~ Time + Diet + (1 | Chick), ChickWeight, hidden = 5, seed = 1)
#' summary(fit)$groups
#' chicks <- data.frame(Time = 10, Diet = "1", Chick = c("1", "a new chick"))
#' predict(fit, chicks, interval = "prediction")
#' @name groups
NULL

# Grouping terms such as (1 | site): from the formula to a label for each row.

# The `fixed` formula, without its grouping terms, and those as `bars`. Each of the `groupings` that they
# expand to is a list of the expressions whose combinations it labels.
split_formula <- function(formula, data) {
  if (!"|" %in% all.names(formula[[3]])) {
    return(list(fixed = formula))
  }
  terms <- read_terms(formula, data)
  used <- term_variables(terms$terms)[unique(terms$codes[, "variable"])]
  bars <- Filter(function(variable) rlang::is_call(variable, "|", 2) && identical(variable[[2]], 1), used)
  if (length(bars) == 0) {
    return(list(fixed = formula))
  }
  for (bar in bars) if (length(setdiff(all.vars(bar), ".")) == 0) refuse_grouping(bar[[3]])
  bars <- lapply(bars, function(bar) call("(", bar))
  formula[[3]] <- Reduce(function(rest, bar) call("-", rest, bar), bars, call("(", formula[[3]]))
  groupings <- lapply(unlist(lapply(bars, reformulas::findbars)), `[[`, 3)
  groupings <- stats::setNames(lapply(groupings, grouping_parts), valid_text(vapply(groupings, deparse1, "")))
  names(groupings) <- gsub("`", "", names(groupings), fixed = TRUE)
  repeated <- duplicated(lapply(groupings, function(parts) sort(vapply(parts, deparse1, ""))))
  list(fixed = formula, bars = bars, groupings = groupings[!repeated])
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

# Between the parts of a label, and before one that was made up for a row whose group is missing.
label_joint <- "\x1f"
unknown_group <- "\x1e"

# A value has the same label however it is stored, and whatever others are beside it.
label_text <- function(values) {
  if (inherits(values, "POSIXct")) {
    return(sub("[.]?0*$", "", format(values, "%Y-%m-%d %H:%M:%OS6", tz = "UTC")))
  }
  text <- enc2utf8(valid_text(as.character(values)))
  # factor() spells round numbers as 1e+05.
  spelt <- grepl("^-?[1-9]([.][0-9]+)?e[+][0-9]{2}$", text)
  numbers <- if (is.numeric(values)) values else as.numeric(ifelse(spelt, text, NA))
  whole <- which(numbers == round(numbers))
  text[whole] <- sprintf("%.0f", numbers[whole] + 0)
  replace(text, is.na(text), "NA")
}

# rows x groupings, or NULL.
group_labels <- function(groupings, data, home) {
  if (length(groupings) == 0) {
    return(NULL)
  }
  text_of <- function(expression) {
    name <- deparse1(expression)
    value <- eval(expression, data, home)
    value <- if (is_long_id(value, name)) as.character(value) else plain_variable(value, name)
    if (!is.atomic(value) || length(value) != nrow(data)) {
      refuse("{.code {name}} must give one group for each row.")
    }
    if (is.double(value) && any(abs(unclass(value)) >= largest_exact_id & is.finite(value))) {
      refuse("{.var {name}} has ids with more digits than a number holds, so groups may have merged. Read it as text.")
    }
    distinct <- unique(value)
    replace(label_text(distinct)[match(value, distinct)], is.na(value), NA)
  }
  labels <- lapply(groupings, function(parts) {
    Reduce(function(a, b) ifelse(is.na(a) | is.na(b), NA, paste0(a, label_joint, b)), lapply(parts, text_of))
  })
  matrix(as.character(unlist(labels)), nrow(data), length(labels), dimnames = list(NULL, names(groupings)))
}

# A row whose group is missing is a group by itself. `source` keeps new rows apart from training rows.
label_unknown_groups <- function(labels, source) {
  unknown <- which(is.na(labels))
  replace(labels, unknown, paste0(unknown_group, source, unknown))
}

shown_labels <- function(labels) {
  gsub(label_joint, ":", labels, fixed = TRUE)
}

# Each grouping's labels among the rows that count, in the order of the variables' own levels or values.
group_levels <- function(design, rows) {
  counted <- case_weights(rows) > 0
  Map(design$groupings, names(design$groupings), f = function(parts, name) {
    keys <- lapply(parts, function(part) eval(part, rows$data, environment(design$terms))[counted])
    keys <- lapply(keys, function(key) if (inherits(key, "integer64")) as.character(key) else key)
    unique(rows$groups[counted, name][do.call(order, unname(keys))])
  })
}

check_groups <- function(model, run) {
  if (!method_definition(model$method)$samples) {
    refuse(c(
      "Grouping terms such as {.code {deparse1(model$design$bars[[1]])}} need {.code method = \"mcmc\"}.",
      i = "The intercepts' variance is learnt by averaging over them. At a mode it comes out too small, and new groups'
           intervals would be too narrow."
    ))
  }
  rows <- model$rows
  for (name in names(model$design$groupings)) {
    levels <- model$design$group_levels[[name]]
    named <- shown_labels(levels[!startsWith(levels, unknown_group)])
    if (length(named) < 2) {
      refuse("{.var {name}} has {length(named)} group{?s}, but a variance between groups needs two or more.")
    }
    tell_of_twin_labels(unique(named), name, run)
    # Only counts with no dispersion of their own can tell a row's intercept from its noise.
    identified <- has_support(model, "count") && !is_overdispersed(model)
    if (length(levels) >= sum(pmax(case_weights(rows), 1)[case_weights(rows) > 0]) && !identified) {
      refuse(c(
        "Each group of {.var {name}} has one row, so its intercept cannot be told from the noise.",
        i = "Leave the term out."
      ))
    }
  }
}

# A typing slip would otherwise pass for a new group.
warn_of_twin_groups <- function(labels, levels) {
  for (name in colnames(labels)) {
    unseen <- setdiff(labels[, name], c(levels[[name]], NA))
    fold <- function(labels) sub("^0+(?=[0-9])", "", fold_labels(labels), perl = TRUE)
    twins <- if (length(unseen) > 0) unseen[fold(unseen) %in% fold(levels[[name]])]
    if (length(twins) > 0) {
      caution(
        "{.var {name}} has {.val {shown_labels(twins)}}, taken for {?a new group/new groups}, though only leading
         zeros, case or spaces differ from the training rows' labels.", "bayesmlp_labels"
      )
    }
  }
}

describe_groups <- function(levels) {
  unknown <- vapply(levels, function(labels) sum(startsWith(labels, unknown_group)), 1)
  more <- ifelse(unknown > 0, paste(" and", unknown, "unlabelled"), "")
  toString(sprintf("%s (%d%s)", names(levels), lengths(levels) - unknown, more))
}

# Groups are matched by their labels, however those are stored.
read_groups <- function(fit, newdata) {
  design <- fit$design
  all_labels <- matrix(
    unknown_group, nrow(newdata), length(design$groupings), dimnames = list(NULL, names(design$groupings))
  )
  design$groupings[design$omitted] <- NULL
  if (length(design$groupings) == 0) {
    return(all_labels)
  }
  needed <- intersect(group_variables(design$groupings), names(design$prototypes))
  absent <- setdiff(needed, names(newdata))
  if (length(absent) > 0) {
    refuse(c(
      "{.arg newdata} lacks the column{?s} {.var {absent}}.",
      i = "To predict a new group, give it any unused label. For a typical one, use {.code re.form = NA}."
    ))
  }
  check_variable_names(names(newdata)[names(newdata) %in% needed])
  labels <- group_labels(design$groupings, like_training(newdata[needed], fit), environment(design$terms))
  check_group_types(labels, newdata, design)
  warn_of_twin_groups(labels, design$group_levels)
  all_labels[, colnames(labels)] <- labels
  if (isTRUE(design$keeps_missing)) label_unknown_groups(all_labels, "new") else all_labels
}
