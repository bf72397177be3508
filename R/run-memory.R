# Keeps large jobs within the memory that they need.

check_memory <- function(numbers, what, remedy) {
  limit <- getOption("bayesmlp.memory_limit", 4e9)
  if (8 * numbers > limit) {
    refuse(c(
      "{what} would take {format_bytes(8 * numbers)}, over the memory limit of
       {format_bytes(limit)}.",
      i = "{remedy}, or raise {.code options(bayesmlp.memory_limit = )}, which is in bytes."
    ))
  }
}

format_bytes <- function(bytes) {
  format(structure(bytes, class = "object_size"), units = "auto", standard = "SI")
}

# R lets garbage grow as large as what is in use, and knows nothing of what the core will want. A job of so many
# `numbers` takes far longer than a collection.
collect_garbage <- function(numbers, full = FALSE) {
  if (numbers >= 2^22) gc(verbose = FALSE, full = full)
}
