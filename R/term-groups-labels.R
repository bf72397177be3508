# From the groups' variables to a label for each row.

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
  if (!has_uncertainty(model)) {
    refuse(c(
      "Grouping terms such as {.code {deparse1(model$design$bars[[1]])}} need {.arg method} {.val mcmc} or
       {.val laplace}.",
      i = "MAP would underestimate the variance between groups, and new groups' intervals would be too narrow."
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
    check_effects(effect_table(model$design), name)
    if (length(levels) >= sum(pmax(case_weights(rows), 1)[case_weights(rows) > 0]) && !has_known_dispersion(model)) {
      refuse(c(
        "Each group of {.var {name}} has one row, so its effects cannot be told from the noise.",
        i = "Leave the term out."
      ))
    }
  }
}

# Their correlations grow with the square of this.
most_group_effects <- 30

check_effects <- function(effects, name) {
  own <- effects$name[effects$grouping == name]
  if (length(own) == 0) refuse("The slopes by {.var {name}} are all of constant variables. Leave the term out.")
  if (anyDuplicated(own)) {
    refuse(c(
      "{.code {unique(own[duplicated(own)])}} var{?ies/y} by {.var {name}} in two terms.",
      i = "A slope brings an intercept with it, unless it is written as {.code (0 + x | g)}."
    ))
  }
  if (length(own) > most_group_effects) {
    refuse(c(
      "Each group of {.var {name}} would have {length(own)} effects; the limit is {most_group_effects}.",
      i = "For a factor {.var f} of many levels, write {.code (1 | g) + (1 | g:f)}."
    ))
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
        "{.var {name}} has {.val {shown_labels(twins)}}, treated as {?a new group/new groups}, though only leading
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
read_groups <- function(fit, rows, new) {
  given <- setdiff(intersect(latent_variables(fit$design), names(new$data)), names(rows$data))
  rows$groups <- new_group_labels(fit, new$data, rows$frame)
  rows$data[given] <- like_training(new$data[given], fit)
  rows
}

# A row whose group is missing stays by itself.
regrouped_rows <- function(fit, rows, before) {
  changes <- function(parts) any(group_variables(parts) %in% names(before))
  labels <- group_labels(Filter(changes, fit$design$groupings), rows$data, environment(fit$design$terms))
  for (name in colnames(labels)) {
    rows$groups[, name] <- ifelse(is.na(labels[, name]), rows$groups[, name], labels[, name])
  }
  rows
}

new_group_labels <- function(fit, newdata, frame) {
  design <- fit$design
  all_labels <- matrix(
    unknown_group, nrow(newdata), length(design$groupings), dimnames = list(NULL, names(design$groupings))
  )
  unread <- omitted_groupings(design)
  if (isTRUE(design$redraws_omitted)) {
    # Rows that name no group are each a new one.
    unread <- Filter(function(name) !all(group_variables(design$groupings[name]) %in% names(newdata)), unread)
    all_labels[, unread] <- paste0(unknown_group, seq_len(nrow(newdata)))
  }
  design$groupings[unread] <- NULL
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
  data <- like_training(newdata[needed], fit)
  labels <- group_labels(design$groupings, data, environment(design$terms))
  warn_of_undefined(data, as.data.frame(labels), design$groupings, row.names(frame))
  check_group_types(labels, newdata, design)
  warn_of_twin_groups(labels, design$group_levels)
  all_labels[, colnames(labels)] <- labels
  if (!isTRUE(design$keeps_missing)) {
    return(all_labels)
  }
  monotone <- monotone_predictors(design)
  if (length(monotone) == 0 || !anyNA(all_labels)) {
    return(label_unknown_groups(all_labels, "new"))
  }
  # Rows that differ only in their monotone inputs must have the same effects.
  others <- do.call(paste, c(unknown_group, unname(do.call(data.frame, frame[-monotone]))))
  ifelse(is.na(all_labels), others, all_labels)
}

# Where a column has changed its type, an unseen label is likelier a known group in another spelling, such as 1 for
# "01", than a new one. Only a word, such as "new", is plainly new.
check_group_types <- function(labels, newdata, design) {
  for (grouping in names(design$groupings)) {
    unseen <- !labels[, grouping] %in% c(design$group_levels[[grouping]], NA)
    for (name in intersect(group_variables(design$groupings[grouping]), names(design$prototypes))) {
      value <- newdata[[name]]
      prototype <- design$prototypes[[name]]
      is_word <- if (is_text(value)) grepl("[[:alpha:]]", valid_text(as.character(value))) else FALSE
      if (variable_kind(value) != variable_kind(prototype) && any(unseen & !is_word & !is.na(value))) {
        refuse_kind(value, prototype, name, "Its labels do not all match the groups'. Give it the type that it had.")
      }
    }
  }
}
