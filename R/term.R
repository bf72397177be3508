# The outputs are the network's plus a sum of terms. A term's parameters follow the network's weights in
# `fit$parameters`, in the registry's order. Its behaviour is a list of:
#   used(fit)                      whether the model has it
# and, where they apply:
#   core(fit, rows)                a list of core_term()
#   markers                        the functions that mark its columns in a formula
#   direct(fit)                    if those bypass the network, its rows of direct_weights(); such terms come first
#   signs(fit)                     if they do not, the network's weights' signs; see src/model/priors/signs.h
#   learn(model, design)           the design, with what the training rows say of the term
#   check(model, run)              refuses what cannot be fitted
#   check_network(model)           the same, once the network is chosen
#   size(fit), prior(fit)          how many parameters it has, and their rows of the prior's plan
#   regressions(fit)               the first `index` of each block that is correlated with an earlier `source`
#   shifts(fit, rows, x)           moves of the weights that change no output, for the sampler
#   unneeded(fit)                  variables of its own that new rows may lack
#   read(fit, rows, new)           the `rows`, with what it needs of the `new` data, frame and offset
#   add(fit, link, rows, draws, inputs)  the outputs `link`, rows x outputs x draws in the data's units, with its
#                                  part; `inputs` is from input_values()
#   shares(fit)                    for each part of an explanation, a list like network_shares() with `added(rows)`
#   scalars(fit)                   named rows of draws, for as_draws() and the diagnostics
#   disagreement(fit)              how far the chains differ about it, as a share of its uncertainty
#   misfit(fit, checked)           a fault and its advice, if the residual_scores() speak against it
#   table(fit), title              its part of summary(), which has it under the term's name
#   describe(fit)                  named lines for print()
term_definitions <- function() {
  list(linear = linear_term, groups = groups_term, offset = offset_term, monotone = monotone_term)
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

# `kind` names a class in the core's registry. It reads some `columns` of the design and then any of its own in `x`, and
# adds to so many `outputs`. The `precision` is that of its parameters under MAP.
core_term <- function(kind, columns, outputs, size = 0, precision = 0, x = NULL, constants = numeric()) {
  as.list(environment())
}

# The core's `problem`, with the `terms` and their columns.
with_terms <- function(problem, terms) {
  for (term in terms) {
    if (!is.null(term$x)) {
      term$columns <- c(term$columns, ncol(problem$x) + seq_len(ncol(term$x)))
      problem$x <- cbind(problem$x, term$x)
    }
    problem$terms <- c(problem$terms, list(term[names(term) != "x"]))
  }
  problem
}

# The terms that need nothing but the design, as the core takes them.
design_terms <- function(fit) {
  direct <- names(terms_with(fit, "direct"))
  do.call(c, unname(lapply(terms_with(fit, "core")[direct], function(core) core(fit, NULL))))
}

# The `index` of each weight that leads `to` an output `from` a column of the design, or from 0 for a bias.
direct_weights <- function(fit) {
  weights <- weight_table(fit$network)
  index <- which(weights$layer > length(fit$network$hidden) & weights$kind != "output")
  rbind(data.frame(index, weights[index, c("from", "to")]), from_terms(fit, "direct", combine = rbind))
}
