# The outputs are the network's plus a sum of terms. A term's parameters follow the network's weights in
# `fit$parameters`, in the registry's order. Its behaviour is a list of:
#   used(fit)                      whether the model has it
#   core(fit, rows)                a list of core_term()
# and, where they apply:
#   learn(model, design)           the design, with what the training rows say of the term
#   check(model, run)              refuses what cannot be fitted
#   size(fit), prior(fit)          how many parameters it has, and their rows of the prior's plan
#   shifts(fit, rows, x)           moves of the weights that change no output, for the sampler
#   read(fit, rows, new)           the `rows`, with what it needs of the `new` data, frame and offset
#   add(fit, link, rows, draws)    the outputs `link`, rows x outputs x draws in the data's units, with its part
#   shares(fit)                    a list like network_shares() for each part of an explanation
#   scalars(fit)                   named rows of draws, for summaries and diagnostics
#   disagreement(fit)              how far the chains differ about it, as a share of a new row's noise
#   describe(fit)                  named lines for print()
term_definitions <- function() {
  list(groups = groups_term, offset = offset_term)
}

terms_with <- function(fit, hook) {
  terms <- lapply(term_definitions(), function(definition) definition())
  lapply(Filter(function(term) !is.null(term[[hook]]) && term$used(fit), terms), `[[`, hook)
}

# What the model's terms give for a `hook`, joined by `combine`.
from_terms <- function(fit, hook, ..., combine = c) {
  do.call(combine, unname(lapply(terms_with(fit, hook), function(own) own(fit, ...))))
}

# `value`, after each term's `hook` has changed it.
through_terms <- function(fit, hook, value, ...) {
  for (own in terms_with(fit, hook)) value <- own(fit, value, ...)
  value
}

# The network's weights and the terms' parameters; or only those that come `before` a term's.
total_size <- function(fit, before = "") {
  sizes <- vapply(terms_with(fit, "size"), function(size) size(fit), 1)
  parameter_count(fit$network) + sum(sizes[cumsum(names(sizes) == before) == 0])
}

# `kind` names a class in the core's registry. It reads the columns `x`, and adds to so many `outputs`. The `precision`
# is that of its parameters under MAP.
core_term <- function(kind, x, outputs, size = 0, precision = 0) {
  as.list(environment())
}

# The core's `problem`, with the `terms` and their columns.
with_terms <- function(problem, terms) {
  for (term in terms) {
    shape <- list(first_column = ncol(problem$x) + 1, columns = ncol(term$x))
    problem$x <- cbind(problem$x, term$x)
    problem$terms <- c(problem$terms, list(c(term[c("kind", "outputs", "size", "precision")], shape)))
  }
  problem
}
