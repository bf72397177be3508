# A softmax over one output for each class.

categorical_definition <- function() {
  list(
    link = "softmax",
    coupled = TRUE,
    describe = function(y, name) {
      response <- describe_classes(y, name)
      if (is.numeric(y) && length(response$classes) > max(few_labels, length(y) / 2)) {
        refuse(c(
          "{.var {name}} has {length(response$classes)} different values in {length(y)} rows, so they are not classes.",
          i = "For a number of any shape, use {.code family = \"flexible\"}."
        ))
      }
      check_memory(4 * length(y) * length(response$classes), "A column for each class", "Use fewer classes")
      c(list(outputs = class_names(response$classes), means = class_names(response$classes)), response)
    },
    encode = function(y, response, rows) {
      list(targets = outer(class_numbers(y, response, rows), seq_along(response$classes), "==") + 0)
    },
    network_outputs = function(outputs) {
      if (is.null(outputs) || outputs < 2) {
        refuse("The categorical family needs {.arg outputs} to be the number of classes, 2 or more.")
      }
      outputs
    },
    indicators = class_indicators,
    check_targets = function(y) {
      check_probabilities(y)
      check_rows(abs(rowSums(y) - 1) > 1e-8, "y", "must have rows that sum to one")
    },
    scaling = unscaled_outputs,
    inverse_link = function(link) inside_unit_interval(exp(log_softmax(link))),
    marginalise = as_points,
    log_density = function(mixture, observed) {
      sum_outputs(c(observed$targets) * log_softmax(mixture$mean))
    },
    variance = function(mixture, mean) mean * (1 - mean),
    simulate = function(mixture, response, trials) {
      # The largest logit after adding Gumbel noise is a draw from the softmax.
      noisy <- mixture$mean - log(stats::rexp(length(mixture$mean)))
      lapply(asplit(noisy, 3), function(logits) class_values(max.col(logits, "first"), response))
    },
    classify = function(mean, response) class_labels(max.col(mean, "first"), response)
  )
}

log_softmax <- function(link) {
  classes <- seq_len(dim(link)[2])
  logits <- lapply(classes, function(k) link[, k, ])
  largest <- do.call(pmax.int, logits)
  total <- Reduce(`+`, lapply(logits, function(logit) exp(logit - largest)))
  for (k in classes) link[, k, ] <- logits[[k]] - largest - log(total)
  link
}
