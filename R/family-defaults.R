# What follows from a family's link and support:
#   describe(y, name)              outputs' names, and what is needed to give labels back
#   encode(y, response, rows)      targets (rows x means) and any trials
#   scaling(rows, moments)         `targets`, `offsets` and `link`, as in learn_scaling()
#   inverse_link(link)             means from outputs, both rows x outputs x components
#   marginalise(mixture)           a mixture whose means and densities need no more integration
#   quantiles(mixture, probs, cores)  for numbers: of a new observation
#   noise_outputs                  how many outputs, after the means, describe the noise
#   report_title                   the heading of its parameters
with_family_defaults <- function(own, name) {
  defaults <- list(
    describe = describe_columns,
    encode = function(y, response, rows) {
      targets <- numeric_targets(y, response, name)
      if (own$support == "count") check_counts(targets, response, rows)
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
      softmax = function(link) inside_unit_interval(softmax(link))
    ),
    marginalise = as_points,
    variance = function(mixture, mean) mean * (1 - mean),
    quantiles = if (!is.null(own$survival)) function(mixture, probs, cores) searched_quantiles(mixture, probs, own),
    noise_outputs = 0L,
    report_title = "Noise"
  )
  c(own, defaults[!names(defaults) %in% names(own)])
}

# The network explains what the offset leaves, so that is what gets standardised.
location_scaling <- function(rows, moments) {
  targets <- rows$observed$targets
  if (!is.null(rows$offset)) targets <- targets - rows$offset[, seq_len(ncol(targets)), drop = FALSE]
  outputs <- moments(targets, rows$weights)
  list(targets = outputs, link = outputs, offsets = list(center = 0 * outputs$center, scale = outputs$scale))
}

# The outputs are centred on the overall log rate, which the counts cannot lose, so it joins the
# offset. Half a count keeps it finite if all are zero.
count_scaling <- function(rows, moments) {
  counts <- rows$observed$targets
  exposure <- exp(rows$offset %||% array(0, dim(counts)))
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
  rates <- rows$observed$targets / exp(rows$offset %||% 0)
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
classify <- function(means, response) {
  if (!is.null(response$classes)) {
    return(class_labels(if (is_binary(response)) 1 + (means[, 1] > 0.5) else max.col(means, "first"), response))
  }
  labels <- lapply(seq_len(ncol(means)), function(k) factor(as.integer(means[, k] > 0.5), 0:1))
  data.frame(stats::setNames(labels, response$means), check.names = FALSE)
}
