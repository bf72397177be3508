# What follows from a family's `link`, which is its first output's, and its support:
#   describe(y, name)              outputs' names, and what is needed to give labels back
#   encode(y, response, rows)      targets (rows x means) and any trials
#   scaling(rows, moments)         `targets`, `offsets` and `link`, as in learn_scaling()
#   inverse_link(link)             means from outputs, both rows x outputs x components
#   marginalise(mixture)           a mixture whose means and densities need no more integration
#   quantiles(mixture, probs, cores)  for numbers: of a new observation
#   strata(observed)               what folds should each have their share of
#   rounding(response)             how a new observation is rounded; see family-flexible-rounding.R
#   within_range(values, response) means and quantiles, less any rounding error that takes them out of range
#   watched(mixture, mean, noise)  what chains must agree about, like the outputs
#   link_slopes(fit)               for each network, what a step in the first output is worth in the link's units
#   check_means(fit, means, labels)  warns of predictions that rest on an assumption; `means` may go unused
#   report_title                   the heading of its parameters
with_family_defaults <- function(own, name) {
  own$link <- own$outputs[[1]]$link
  classes <- own$support %in% class_supports
  defaults <- list(
    describe = describe_columns,
    encode = function(y, response, rows) {
      targets <- numeric_targets(y, response, name)
      if (own$support == "count") check_counts(targets, response, rows)
      if (own$support == "non_negative") check_rows(targets < 0, response$name, "must not be negative", rows)
      if (own$support == "positive") check_amounts(targets, response$name, rows)
      if (own$support == "binary") {
        check_rows(targets != 0 & targets != 1, response$name, "must hold only 0 and 1", rows)
      }
      list(targets = targets)
    },
    scaling = switch(own$support, real = location_scaling, count = count_scaling, positive = amount_scaling,
                     unscaled_outputs),
    inverse_link = switch(own$link,
      identity = identity, log = exp, logit = function(link) inside_unit_interval(1 / (1 + exp(-link))),
      softmax = function(link) inside_unit_interval(exp(log_softmax(link)))
    ),
    marginalise = as_points,
    quantiles = if (!classes) function(mixture, probs, cores) searched_quantiles(mixture, probs, own),
    strata = function(observed) if (classes) max.col(cbind(0.5, observed$targets), "first") else 0,
    rounding = function(response) replace(no_rounding, "step", as.numeric(own$support == "count")),
    within_range = function(values, response) if (own$link == "log") pmax(values, 0) else values,
    watched = function(mixture, mean, noise) mixture$mean,
    link_slopes = function(fit) rep(1, ncol(fit$parameters)),
    check_means = function(fit, means, labels) NULL,
    report_title = "Noise"
  )
  c(own, defaults[!names(defaults) %in% names(own)])
}

# The network explains what the offset leaves, so that is what gets standardised.
location_scaling <- function(rows, moments) {
  outputs <- moments(rows$observed$targets - mean_offsets(rows), rows$weights)
  list(targets = outputs, link = outputs, offsets = list(center = 0 * outputs$center, scale = outputs$scale))
}

# The outputs are centred on the overall log rate, which the counts cannot lose, so it joins the
# offset. Half a count keeps it finite if all are zero.
count_scaling <- function(rows, moments) {
  counts <- rows$observed$targets
  exposure <- exp(mean_offsets(rows) + 0 * counts)
  rate <- (colSums(rows$weights * counts) + 0.5) / colSums(rows$weights * exposure)
  if (!all(is.finite(log(rate)))) {
    refuse("The {.arg offset} is too large. For counts it is the log of the exposure.")
  }
  scaling <- unscaled_outputs(rows)
  scaling$link$center <- log(rate)
  scaling$offsets$center <- -log(rate)
  scaling
}

amount_scaling <- function(rows, moments) {
  rates <- rows$observed$targets / exp(mean_offsets(rows))
  typical <- unname(colSums(rows$weights * rates)) / sum(rows$weights)
  if (!all(is.finite(log(typical)))) refuse("The {.arg offset} is too large. It is on the log scale.")
  scaling <- unscaled_outputs(rows)
  scaling$targets$scale <- typical
  scaling$link$center <- log(typical)
  scaling
}

unscaled_outputs <- function(rows, moments = NULL, outputs = ncol(rows$observed$targets)) {
  list(targets = no_scaling(ncol(rows$observed$targets)), link = no_scaling(outputs), offsets = no_scaling(outputs))
}

# Rounding must not turn a very likely event into a certain one.
inside_unit_interval <- function(p) {
  ends <- c(.Machine$double.xmin, 1 - .Machine$double.eps)
  if (!isTRUE(min(p, 1) >= ends[1])) p[p < ends[1]] <- ends[1]
  if (!isTRUE(max(p, 0) <= ends[2])) p[p > ends[2]] <- ends[2]
  p
}

# The likeliest class of each row of `means`; or with several yes-or-no outputs, a data frame of them.
likeliest_classes <- function(means, response) {
  if (!is.null(response$classes)) {
    return(class_labels(if (is_binary(response)) 1 + (means[, 1] > 0.5) else max.col(means, "first"), response))
  }
  labels <- lapply(seq_len(ncol(means)), function(k) factor(as.integer(means[, k] > 0.5), 0:1))
  data.frame(stats::setNames(labels, response$means), check.names = FALSE)
}

# The others' error is a sum of squares or a cross-entropy, with no constant.
has_likelihood_error <- function(model) {
  !has_classes(model) && !isTRUE(family_definition(model$family)$least_squares)
}
