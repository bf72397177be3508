# The outputs are the network's plus a sum of terms. A term's parameters follow the network's weights in
# `fit$parameters`, in the registry's order. Its behaviour is a list of:
#   used(fit)                      whether the model has it
#   core(fit, rows, x)             a list of core_term(); `x` are the inputs, with their missing values
# If it has parameters:
#   learn(model), check(model, run)  the model with what the training rows say of the term; and any refusal
#   size(fit), prior(fit)          how many it has; and their rows of the prior's `plan`, with any `regressions`
#   watched(fit)                   named rows of draws as `values`, and the chains' `disagreement` as a share of their
#                                  uncertainty; `words` describe the rows, by patterns of their names
#   table(fit), title              its part of summary(), which has it under the term's name
# If it is a weight on columns of the design, which have the term's name as their marker:
#   direct(fit)                    its rows of direct_weights(); such terms come first
# Otherwise it reads the rows by itself:
#   read(fit, rows, new)           the `rows`, with what it needs of the `new` data, frame and offset
#   follow(fit, rows, before)      the same, once some of their data have changed from what they were `before`
#   join(fit, rows, draws, cores)  the same, with whatever must be drawn for all of them at once to be joint
#   add(fit, link, rows, draws, inputs)  the outputs `link`, rows x outputs x draws in the data's units, with its
#                                  part; `inputs` is from input_values()
#   shares(fit)                    for each part of an explanation, a list like network_shares() with `added(rows)`
term_definitions <- function() {
  list(linear = linear_term, groups = groups_term, gp = gp_term, offset = offset_term)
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

learn_terms <- function(model) {
  for (learn in terms_with(model, "learn")) model <- learn(model)
  model
}

# The network's weights and the terms' parameters; or only those that come `before` a term's.
total_size <- function(fit, before = "") {
  sizes <- vapply(terms_with(fit, "size"), function(size) size(fit), 1)
  parameter_count(fit$network) + sum(sizes[cumsum(names(sizes) == before) == 0])
}

# `kind` names a class in the core's registry. It reads some `columns` of the design and then any of its own in `x`, and
# adds to so many `outputs`. The `precision` is that of its parameters under MAP. `shifts` are moves of the weights that
# change no output, for the sampler. A `field` is a Gaussian process, whose values the core writes into those columns.
core_term <- function(kind, columns, outputs, size = 0, precision = 0, x = NULL, constants = numeric(), shifts = NULL,
                      field = NULL) {
  as.list(environment())
}

# The core's `problem`, with the `terms` and their columns.
with_terms <- function(problem, terms) {
  for (term in terms) {
    if (!is.null(term$x)) {
      term$columns <- c(term$columns, ncol(problem$x) + seq_len(ncol(term$x)))
      problem$x <- cbind(problem$x, term$x)
    }
    problem$terms <- c(problem$terms, list(term[!names(term) %in% c("x", "shifts", "field")]))
    if (!is.null(term$field)) problem$field <- c(term$field, list(column = term$columns[1]))
    problem$shifts <- c(problem$shifts, term$shifts)
  }
  problem
}

# The terms that need nothing but the design, as the core takes them.
design_terms <- function(fit) {
  direct <- names(terms_with(fit, "direct"))
  do.call(c, unname(lapply(terms_with(fit, "core")[direct], function(core) core(fit))))
}

# The `index` of each weight that leads `to` an output `from` a column of the design, or from 0 for a bias.
direct_weights <- function(fit) {
  weights <- weight_table(fit$network)
  index <- which(weights$layer > length(fit$network$hidden) & weights$kind != "output")
  rbind(data.frame(index, weights[index, c("from", "to")]), from_terms(fit, "direct", combine = rbind))
}
