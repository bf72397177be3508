# Text that looks the same is the same: blanks, and accents that Unicode can spell in two ways.

is_text <- function(value) {
  (is.factor(value) || is.character(value)) && is.null(dim(value))
}

is_blank <- function(labels) {
  !is.na(labels) & trim_spaces(valid_text(labels)) == ""
}

trim_spaces <- function(labels) {
  trimws(labels, whitespace = "[\\h\\v]")
}

composed <- function(labels) {
  utf8::utf8_normalize(enc2utf8(valid_text(labels)))
}

distinct_labels <- function(value) {
  if (is.factor(value)) levels(value) else unique(unclass(value))
}

# Puts `change(labels)` in place of a factor's or a text's distinct labels.
relabelled <- function(value, change) {
  labels <- distinct_labels(value)
  changed <- change(labels)
  if (identical(changed, labels)) {
    return(value)
  }
  if (!is.factor(value)) {
    return(`attributes<-`(changed[match(unclass(value), labels)], attributes(value)))
  }
  # NA is a level only if it was one before.
  factor(changed[as.integer(value)], unique(changed), ordered = is.ordered(value), exclude = if (!anyNA(labels)) NA)
}

# For training data: where a column spells a label in several ways, they all become the composed one.
with_one_spelling <- function(value) {
  relabelled(value, function(labels) {
    keys <- composed(labels)
    twins <- keys %in% keys[duplicated(keys)]
    replace(labels, twins, keys[twins])
  })
}

# For new data: labels are spelt as the `known` ones are, and a blank is missing unless it is one of them.
respelt <- function(value, known) {
  relabelled(value, function(labels) {
    # Most columns have neither blanks nor accents, and then `known` is never worked out.
    odd <- which(is_blank(labels) | grepl("[^ -~]", labels, useBytes = TRUE))
    if (length(odd) == 0) {
      return(labels)
    }
    known <- unique(as.character(known))
    odd <- odd[!labels[odd] %in% known]
    twins <- known[match(composed(labels[odd]), composed(known))]
    replace(labels, odd, ifelse(is.na(twins) & !is_blank(labels[odd]), labels[odd], twins))
  })
}

# A spreadsheet's empty rows are read as NA in columns of numbers, but as "" in the `data`'s columns of text. A row is
# empty only if it is so in the whole `table`.
with_empty_rows_missing <- function(data, table) {
  texts <- names(Filter(function(value) is_text(value) && any(is_blank(distinct_labels(value))), data))
  empty <- if (length(texts) > 0) seq_len(nrow(data))
  for (value in if (length(texts) > 0) c(data, table)) {
    value <- slice_rows(list(value), empty)[[1]]
    empty <- empty[lacks_value(value) | if (is_text(value)) is_blank(as.character(value)) else FALSE]
  }
  for (name in texts) is.na(data[[name]]) <- empty
  data
}
