# A column's class, not its storage, says what it holds.

# Applied to the data before any term is worked out. Classes that a term may need, such as ts, stay.
plain_variables <- function(data, names = base::names(data)) {
  for (index in which(base::names(data) %in% names & vapply(data, has_attributes, NA))) {
    data[[index]] <- plain_variable(data[[index]], base::names(data)[index])
  }
  data
}

has_attributes <- function(value) {
  !is.null(attributes(value))
}

plain_variable <- function(value, name) {
  if (length(dim(value)) == 1) dim(value) <- NULL
  if (inherits(value, "POSIXlt")) {
    as.POSIXct(value)
  } else if (inherits(value, "Date")) {
    .Date(as.numeric(value))
  } else if (inherits(value, "difftime")) {
    .difftime(as.numeric(value), units(value))
  } else if (is_surv(value)) {
    # Without its methods, taking rows would drop the class.
    loadNamespace("survival")
    value
  } else if (is.object(value) && is.numeric(value)) {
    numbers <- plain_numbers(value, name)
    if (identical(c(numbers), as.double(unclass(value))) && !isS4(value)) value else numbers
  } else {
    value
  }
}

# Doubles with the value's dimensions.
plain_numbers <- function(value, name) {
  # Data that were read back from a file may have the class without its methods.
  if (inherits(value, "integer64") && !requireNamespace("bit64", quietly = TRUE)) {
    refuse("{.var {name}} is of class integer64, which only the bit64 package can read. Install it.")
  }
  numbers <- as.double(value)
  if (is.matrix(value)) array(numbers, dim(value), dimnames(value)) else numbers
}

# Applied to the terms' values, which then hold only labels and plain numbers.
plain_predictors <- function(frame) {
  for (index in which(vapply(frame, has_attributes, NA))) {
    value <- frame[[index]]
    if (length(dim(value)) == 1) dim(value) <- NULL
    if (is.logical(value) && is.matrix(value) || is.object(value) && is.numeric(value)) {
      value <- plain_numbers(value, names(frame)[index])
    }
    frame[[index]] <- value
  }
  frame
}

# Bytes that are not text in this session's encoding, as from a Latin-1 file, are spelt out.
valid_text <- function(text) {
  invalid <- !validEnc(text)
  text[invalid] <- iconv(text[invalid], "UTF-8", "UTF-8", sub = "byte")
  text
}
