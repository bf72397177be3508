# Columns of text that are not labels: ids, and numbers or dates that were read as text.

# With any thousands separators, decimal comma, currency, percentage sign, or brackets for a minus.
number_pattern <- "^[(]?[-+\u2212]?\\p{Sc}?\\h?[-+\u2212]?[.,]?[0-9]([0-9.,'\u2019\\h]*[0-9])?\\h?[%\\p{Sc}]?[)]?$"
quantity_pattern <- "^(\\p{L}{1,3}\\h)?[-+]?[0-9][0-9.,]*\\h?[\\p{L}\u00b0/]*$"
month_pattern <- "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\\p{L}*"
date_pattern <- paste0("^(\\p{L}{3,9},? )?(", paste(sep = "|",
  "[0-9]{1,4}[-/. ]([0-9]{1,2}|\\p{L}{3,9})[-/. ][0-9]{2,4}", # 2014-10-13, 13 Oct 2014
  "\\p{L}{3,9}[.]? [0-9]{1,2},? [0-9]{2,4}", # Oct 13, 2014
  "(19|20)[0-9]{6}(?=[ T][0-9])", # 20141013T000000
  paste0("[0-9]{0,2}", month_pattern, "[-/ ]?[0-9]{2,4}"), # 13OCT2014, Oct 2014
  "(19|20)[0-9]{2}([-/]|[- ]?[QqWwMm])[0-9]{1,2}|([0-9]{1,2}/|[Qq][1-4][- ]?)(19|20)[0-9]{2}", # 2014-10, Q4 2014
  "[0-9]{1,2}(:[0-9]{2}){1,2}" # 10:35
), ")([ T:].*)?$")

# NULL, unless most of the distinct labels are numbers or dates. Then it has the `advice`, and whether they are all
# `plain` numbers, or a few `codes` such as 1, 2 and U. With `units`, labels such as "12 kg" count too, though a few of
# them may well be classes.
misread_text <- function(value, rows, units = FALSE) {
  text <- as.character(value)
  given <- unique(text)
  given <- given[!is.na(given) & !is_blank(given)]
  labels <- trim_spaces(enc2utf8(valid_text(given)))
  matches <- function(pattern) grepl(pattern, labels, perl = TRUE)
  plain <- !is.na(suppressWarnings(as.numeric(labels)))
  dates <- matches(date_pattern)
  numbers <- plain | matches(number_pattern) | units & matches(quantity_pattern)
  example <- function(among) {
    cli::format_inline("row {rows[match(given[among][1], text)]} has {.val {valid_text(given[among][1])}}")
  }
  advice <- if (sum(dates) > length(labels) / 2) {
    paste0("It looks like dates read as text: ", example(dates), ". Convert it, as by `as.Date(format = )`.")
  } else if (sum(numbers) <= length(labels) / 2) {
    return(NULL)
  } else if (!all(numbers)) {
    paste0(
      "It looks like numbers read as text, but ", example(!numbers), ". Set such entries to NA, or take out a row of",
      " totals or headings, and convert the rest."
    )
  } else if (!all(plain)) {
    paste0(
      "It looks like numbers read as text: ", example(!plain), ". Take out any thousands separators and symbols, give",
      " a decimal comma to the function that reads the file, and convert it."
    )
  } else {
    paste0("It looks like numbers read as text: ", example(plain), ". To use them as such, convert it.")
  }
  codes <- !all(plain) && length(labels) <= few_labels && all(matches("^([0-9]+|[A-Z][0-9]*)$"))
  list(advice = advice, plain = all(plain), codes = codes, count = length(labels))
}

# With more labels than this, a column may be an id.
few_labels <- 10

# Refuses an id, and gives any `misread_text()` that could change the model. `observations` counts weights and trials.
check_labels <- function(value, name, rows, observations, run, predictor = TRUE) {
  labels <- valid_text(as.character(unique(value)))
  labels <- labels[!is.na(labels)]
  if (length(labels) > max(few_labels, observations / 2)) {
    misread <- misread_text(value, rows, units = TRUE)
    refuse(c(
      "{.var {name}} has {length(labels)} different labels in {length(value)} rows, such as {.val {labels[1:3]}}.",
      i = if (is.null(misread)) "If it is an id, leave it out." else "{misread$advice}",
      i = if (predictor && !isFALSE(misread$plain)) "If it names groups of rows, write it as {.code (1 | {name})}."
    ))
  }
  tell_of_twin_labels(labels, name, run)
  if (any(is_blank(labels))) {
    tell(run, "{.var {name}} has blank entries, which are taken as a label. If they are missing, set them to NA.")
  }
  misread <- if (!is.ordered(value)) misread_text(value, rows)
  # Two values are the same model as labels or as numbers, and a factor of plain numbers was made on purpose.
  if (!is.null(misread) && misread$count > 2 && !(misread$plain && is.factor(value))) misread
}

check_predictor_labels <- function(rows, run) {
  for (name in names(Filter(is.factor, rows$frame))) {
    value <- if (is_text(rows$data[[name]])) rows$data[[name]] else rows$frame[[name]]
    misread <- check_labels(value, name, row.names(rows$frame), sum(pmax(case_weights(rows), 1)), run)
    # A term such as factor(x) asks for labels.
    if (is.null(misread) || !name %in% names(rows$data)) next
    message <- c(
      "{.var {name}} is taken as {misread$count} labels.", i = "{misread$advice}",
      i = "If they are labels, write it in {.fn factor}."
    )
    # Codes are often kept as text, for their leading zeros.
    if (misread$plain || misread$codes) tell(run, message) else caution(message, "bayesmlp_labels")
  }
}

# `declared` says that the user asked for classes.
check_response_labels <- function(y, name, rows, declared, run) {
  misread <- check_labels(y, name, row.names(rows$frame), sum(pmax(rows$weights, 1)), run, predictor = FALSE)
  if (isTRUE(misread$codes) && !declared) {
    tell(run, c("{.var {name}} is taken as {misread$count} classes.", i = "{misread$advice}"))
  } else if (!is.null(misread) && !declared) {
    refuse(c(
      "{.var {name}} would be taken as {misread$count} classes.", i = "{misread$advice}",
      i = "If they are classes, give {.code family = \"categorical\"}."
    ))
  }
}
