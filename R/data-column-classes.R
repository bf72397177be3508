# A column's class, not its storage, says what it holds.

# Applied to the data before any term is worked out. Classes that a term may need, such as ts, stay. `ids` are the
# variables that serve as labels.
plain_variables <- function(data, names = base::names(data), ids = NULL) {
  for (index in which(base::names(data) %in% names & vapply(data, has_attributes, NA))) {
    name <- base::names(data)[index]
    if (!(name %in% ids && is_long_id(data[[index]], name))) data[[index]] <- plain_variable(data[[index]], name)
  }
  data
}

has_attributes <- function(value) {
  !is.null(attributes(value))
}

# From here on, a double cannot tell whole numbers apart.
largest_exact_id <- 2^53

is_long_id <- function(value, name) {
  inherits(value, "integer64") && any(abs(plain_numbers(value, name)) >= largest_exact_id, na.rm = TRUE)
}

label_makers <- c("factor", "as.factor", "ordered", "as.character", "interaction", "paste", "paste0")

# The variables that a term turns into labels.
id_variables <- function(variables) {
  labelled <- Filter(function(variable) is.call(variable) && any(label_makers %in% all.names(variable)), variables)
  unlist(lapply(labelled, all.vars))
}

plain_variable <- function(value, name) {
  if (length(dim(value)) == 1) dim(value) <- NULL
  value <- without_missing_codes(value, value)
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

# The attributes by which SPSS files, as haven reads them, declare that some values mean "missing".
missing_code_attributes <- c("na_values", "na_range")

without_missing_codes <- function(value, declaring) {
  codes <- attributes(declaring)[missing_code_attributes]
  if (is.null(unlist(codes)) || is.factor(value)) {
    return(value)
  }
  bare <- unclass(value)
  coded <- bare %in% codes$na_values
  if (!is.null(codes$na_range) && is.numeric(bare)) {
    coded <- coded | bare >= codes$na_range[1] & bare <= codes$na_range[2]
  }
  `oldClass<-`(replace(bare, which(coded), NA), oldClass(value))
}

# Doubles with the value's dimensions.
plain_numbers <- function(value, name) {
  # Data that were read back from a file may have the class without its methods.
  if (inherits(value, "integer64") && !requireNamespace("bit64", quietly = TRUE)) {
    refuse("{.var {name}} is of class integer64, which only the bit64 package can read. Install it.")
  }
  # bit64 warns that a double holds only 16 digits, which is enough for a quantity.
  numbers <- suppressWarnings(as.double(value))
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
