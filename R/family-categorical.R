# A softmax over one output for each class.

categorical_definition <- function() {
  list(
    outputs = list(family_output("mean", "softmax")),
    support = "nominal",
    describe = function(y, name) {
      response <- describe_classes(y, name)
      if (is.numeric(y) && length(response$classes) > max(few_labels, length(y) / 2)) {
        refuse(c(
          "{.var {name}} has {length(response$classes)} different values in {length(y)} rows, so they are not classes.",
          i = "For a numeric response of any shape, use {.code family = \"flexible\"}."
        ))
      }
      check_memory(4 * length(y) * length(response$classes), "A column for each class", "Use fewer classes")
      c(list(outputs = class_names(response$classes), means = class_names(response$classes)), response)
    },
    encode = function(y, response, rows) {
      list(targets = outer(class_numbers(y, response, rows), seq_along(response$classes), "==") + 0)
    },
    log_density = function(mixture, observed) {
      sum_outputs(c(observed$targets) * log_softmax(mixture$mean))
    },
    # A shift of all the outputs changes nothing.
    watched = function(mixture, mean, noise) log(mean),
    simulate = function(mixture, response, trials) {
      # The largest logit after adding Gumbel noise is a draw from the softmax.
      noisy <- mixture$mean - log(stats::rexp(length(mixture$mean)))
      lapply(asplit(noisy, 3), function(logits) class_values(max.col(logits, "first"), response))
    }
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
