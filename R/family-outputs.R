# What each of a network's outputs is for.

# A family's first output is repeated for each column or class of the response, and any others follow it.
#   name    a further output's weights have prior scales of their own, under this name
#   link    "identity", "log" or "logit"; "softmax" if only the outputs' differences count; "learned" if it has no units
#   terms, offset  whether those add to it; outputs that take terms come first
#   label   what it measures, for plots, where {subject} is the response
family_output <- function(name, link, terms = TRUE, offset = terms, label = link_labels[[link]]) {
  list(name = name, link = link, terms = terms, offset = offset, label = label)
}

link_labels <- c(
  identity = "{subject}", log = "the log mean of {subject}", logit = "the log odds of {subject}",
  softmax = "the logit", learned = "the transformed response"
)

# One `field` of that declaration, for each of a network's outputs.
output_field <- function(network, field) {
  values <- field_of(family_definition(new_family(network$family))$outputs, field)
  c(rep(values[1], network$outputs - length(values) + 1), values[-1])
}

# How many are of the first kind.
mean_count <- function(network) {
  network$outputs - length(family_definition(new_family(network$family))$outputs) + 1L
}

term_output_count <- function(network) {
  sum(output_field(network, "terms"))
}

# Whether the network gives each row a noise of its own.
has_noise_output <- function(fit) {
  "noise" %in% output_field(fit$network, "name")
}

has_link <- function(fit, links) {
  family_definition(fit$family)$link %in% links
}

# What the first outputs measure.
link_label <- function(fit) {
  outputs <- fit$response$outputs
  subject <- if (length(outputs) == 1) valid_text(outputs) else "the response" # nolint: object_usage_linter.
  if (is_binary(fit$response)) subject <- sub("^the probability of ", "", mean_in_words(fit))
  cli::format_inline(output_field(fit$network, "label")[1])
}

# An offset as rows x outputs. A vector applies to each output that takes one.
as_offset <- function(offset, model, rows) {
  if (is.null(offset)) {
    return(NULL)
  }
  check_finite(offset, "offset", rows)
  check_allowed(model, "offset")
  outputs <- model$response$outputs
  takes <- output_field(list(family = model$family$name, outputs = length(outputs)), "offset")
  if (!NCOL(offset) %in% c(if (!has_link(model, "softmax")) 1, sum(takes))) {
    refuse("{.arg offset} must have {sum(takes)} column{?s}, one for each of {.val {outputs[takes]}}.")
  }
  padded <- matrix(0, NROW(offset), length(outputs))
  padded[, takes] <- offset
  padded
}

# The `rows`' offsets for so many means, or 0.
mean_offsets <- function(rows, count = ncol(rows$observed$targets)) {
  if (is.null(rows$offset)) 0 else rows$offset[, seq_len(count), drop = FALSE]
}

# For a network by itself, which may have been `given` a number.
output_count <- function(family, given) {
  definition <- family_definition(family)
  if (definition$link == "softmax" && !isTRUE(given >= 2)) {
    refuse("The {family$name} family needs {.arg outputs} to be the number of classes, 2 or more.")
  }
  names <- field_of(definition$outputs, "name")
  if (length(names) > 1 && isTRUE(given != length(names))) {
    refuse("The {family$name} family has {length(names)} {.arg outputs}, for the {names}.")
  }
  given %||% length(names)
}

# A softmax ignores what all its outputs have in common. `change` is rows x outputs x draws.
telling_part <- function(fit, change) {
  if (has_link(fit, "softmax")) {
    common <- sum_outputs(change) / ncol(change)
    for (k in seq_len(ncol(change))) change[, k, ] <- change[, k, ] - common
  }
  change
}
