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

fold_labels <- function(labels) {
  plain <- utf8::utf8_normalize(valid_text(trim_spaces(labels)), map_case = TRUE, map_compat = TRUE)
  sub("(?<=[[:alpha:]])[.,;]$", "", gsub("[\\h\\v]+", " ", plain, perl = TRUE), perl = TRUE)
}

tell_of_twin_labels <- function(labels, name, run) {
  folded <- fold_labels(labels)
  twins <- labels[folded %in% folded[duplicated(folded)]]
  if (length(twins) > 0) {
    tell(run, "{.var {name}} has the labels {.val {twins}}, which are treated as different, although they differ
               only in a full stop, character width, case or spaces.")
  }
}
