# The parts of a row's inputs that can change by themselves.

# Terms that share a variable, such as `x` and `I(x^2)`, move as one. A product such as `a:b` follows its terms.
# Gives each part's `columns` and `sources`, named by its terms.
movable_terms <- function(fit) {
  design <- fit$design
  products <- product_columns(design, fit$rows$frame)
  sources <- term_sources(design)
  sources <- sources[!names(sources) %in% design$column_terms[as.integer(names(products))]]
  sources <- sources[names(sources) %in% design$term_labels[common_terms(design)]]
  members <- unname(split(names(sources), linked_sets(sources)))
  names(members) <- vapply(members, paste, "", collapse = " + ")
  list(
    columns = lapply(members, function(terms) which(design$column_terms %in% terms)),
    sources = lapply(members, function(terms) unique(unlist(sources[terms])))
  )
}
