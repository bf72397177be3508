# Columns of labels: their levels, and the faults that typing and reading them leave.

is_categorical <- function(value) {
  is.factor(value) || is.character(value) || is.logical(value)
}

# The levels that have rows. NA is one if the factor says so, as after addNA().
used_levels <- function(value) {
  levels(if (is.factor(value)) droplevels(value) else factor(value))
}

# Gives each factor the training levels and treatment contrasts, whatever options(contrasts) says.
code_factors <- function(frame, levels) {
  unseen <- list()
  for (name in names(levels)) {
    known <- levels[[name]]
    labels <- valid_text(as.character(frame[[name]]))
    codes <- match(labels, known)
    lost <- which(is.na(codes) & !is.na(labels))
    if (length(lost) > 0) {
      unseen[[name]] <- lost
      next
    }
    # model.matrix() needs two levels. The extra one's column is constant, and so is left out.
    if (length(known) < 2) known <- c(known, paste0(known, ".", seq_len(2 - length(known))))
    frame[[name]] <- structure(codes, levels = known, class = "factor", contrasts = "contr.treatment")
  }
  if (length(unseen) > 0) refuse_unseen_levels(frame, levels, unseen)
  frame
}

# The `frame` with a known level in place of each unseen one, and a frame of the `unseen` labels, or NA.
set_aside_levels <- function(frame, levels) {
  unseen <- frame[names(levels)]
  for (name in names(levels)) {
    labels <- valid_text(as.character(frame[[name]]))
    lost <- !labels %in% c(levels[[name]], NA)
    unseen[[name]] <- replace(labels, !lost, NA)
    frame[[name]] <- replace(labels, lost, levels[[name]][1])
  }
  list(frame = frame, unseen = unseen)
}

# `unseen` holds the row numbers of each variable that has such levels.
refuse_unseen_levels <- function(frame, levels, unseen) {
  name <- names(unseen)[1] # nolint: object_usage_linter.
  first <- unseen[[1]][1] # nolint: object_usage_linter.
  rows <- row.names(frame)[sort(unique(unlist(unseen)))]
  refuse(c(
    "{.var {name}} is {.val {valid_text(as.character(frame[[name]][first]))}} in row {row.names(frame)[first]}, a
     level that the training rows did not have.",
    i = "Its levels are {.val {levels[[name]]}}.",
    i = if (length(rows) > 1) "Rows {rows} have such levels, in {.var {names(unseen)}}.",
    i = "Use {.code new_levels = \"average\"} in {.fn predict}, leave such rows out, or fit it as {.code (1 | g)}."
  ))
}

# With more labels than this, a column may be an id or numbers that were read as text.
few_labels <- 10

# `observations` counts weights and trials. `declared` says that the user asked for labels.
check_labels <- function(value, name, rows, observations, declared, run, predictor = TRUE) {
  labels <- valid_text(as.character(unique(value)))
  labels <- labels[!is.na(labels)]
  text <- labels[is.na(suppressWarnings(as.numeric(labels)))]
  # Numbers with a few stray entries, such as "n/a".
  strays <- if (length(text) > 0 && length(text) < length(labels) / 4) {
    row <- rows[match(text[1], valid_text(as.character(value)))] # nolint: object_usage_linter.
    "It holds numbers, but row {row} has {.val {text[1]}}. Set such entries to NA, and convert the rest."
  }
  if (length(labels) > max(few_labels, observations / 2)) {
    refuse(c(
      "{.var {name}} has {length(labels)} different labels in {length(value)} rows, such as {.val {labels[1:3]}}.",
      i = strays %||% "If it holds numbers that were read as text, convert it; if it is an id, leave it out.",
      i = if (predictor && is.null(strays)) "If it names groups of rows, write it as {.code (1 | {name})}."
    ))
  }
  tell_of_twin_labels(labels, name, run)
  as_text <- length(text) == 0 && is.character(value) && length(labels) > few_labels
  if (declared || is.null(strays) && !as_text) {
    return(NULL)
  }
  list(
    serious = !is.null(strays) && length(labels) - length(text) > few_labels,
    message = c(
      cli::format_inline("{.var {name}} would be taken as {length(labels)} labels."),
      cli::format_inline(strays %||% "They are all numbers. To use them as such, convert the column.")
    )
  )
}

fold_labels <- function(labels) {
  tolower(gsub("[\\h\\v]+", " ", trimws(labels, whitespace = "[\\h\\v]"), perl = TRUE))
}

tell_of_twin_labels <- function(labels, name, run) {
  folded <- fold_labels(labels)
  twins <- labels[folded %in% folded[duplicated(folded)]]
  if (length(twins) > 0) {
    tell(run, "{.var {name}} has the labels {.val {twins}}, which differ only in case or spaces but are kept apart.")
  }
}

check_predictor_labels <- function(rows, run) {
  for (name in names(Filter(is.factor, rows$frame))) {
    value <- if (is.character(rows$data[[name]])) rows$data[[name]] else rows$frame[[name]]
    declared <- !name %in% names(rows$data)
    doubt <- check_labels(value, name, row.names(rows$frame), sum(pmax(case_weights(rows), 1)), declared, run)
    if (is.null(doubt)) next
    message <- c("{doubt$message[1]}", i = "{doubt$message[2]}", i = "If they are labels, write it in {.fn factor}.")
    if (doubt$serious) caution(message, "bayesmlp_labels") else tell(run, message)
  }
}

check_response_labels <- function(y, name, rows, declared, run) {
  doubt <- check_labels(y, name, row.names(rows$frame), sum(pmax(rows$weights, 1)), declared, run, predictor = FALSE)
  if (is.null(doubt)) {
    return()
  }
  message <- c(
    "{doubt$message[1]}", i = "{doubt$message[2]}", i = "If they are classes, give {.code family = \"categorical\"}."
  )
  if (doubt$serious) refuse(message) else tell(run, message)
}
