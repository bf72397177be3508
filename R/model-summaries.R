# Means, intervals and standard deviations of a mixture.

# rows x outputs x statistics: the mean, then any interval's ends, then any standard deviation.
summarise_rows <- function(fit, rows, request) {
  definition <- predicted_family(fit, request$type)
  probs <- (1 + c(-1, 1) * request$level) / 2
  # The mean of a linear function needs no covariance, which for a wide Laplace fit takes seconds.
  linear <- request$interval == "none" && !request$se && is_identity(definition)
  source <- if (linear) network_outputs else method_definition(fit$method)$outputs
  limited <- character()
  predictive <- predictive_fit(fit)
  narrowed <- if (!is.null(predictive$narrowing)) {
    mixture_source(predictive, request$cores, FALSE, request$components, source)
  }
  values <- over_blocks(fit, rows, function(mixture, block) {
    mean <- posterior_mean(mixture, definition)
    shown <- limited_mean(mean, mixture, fit, block, definition)
    limited <<- c(limited, row.names(block$frame)[rowSums(shown < mean) > 0])
    statistics <- c(shown, switch(request$interval,
      confidence = mean_quantiles(mixture, definition, probs, request$cores),
      prediction = definition$quantiles(if (is.null(narrowed)) mixture else narrowed(block), probs, request$cores)
    ))
    statistics <- definition$within_range(statistics, fit$response)
    matrix(c(statistics, if (request$se) posterior_sd(mixture, definition)), nrow(block$frame))
  }, request$cores, components = request$components, outputs = source)
  if (length(limited) > 0 && any(is_usable(fit, rows))) warn_of_limited_means(fit, limited)
  outputs <- length(predicted_names(fit, request$type))
  dim(values) <- c(nrow(values), outputs, ncol(values) / outputs)
  values
}

predicted_names <- function(fit, type) {
  if (type == "link") fit$response$outputs else fit$response$means
}

# A long data frame of predictions: `row`, `output`, `fit`, and with an interval `lwr` and `upr`.
long_predictions <- function(fit, rows, interval, level, cores = parallelly::availableCores()) {
  request <- list(type = "response", interval = interval, level = level, se = FALSE, cores = cores)
  values <- summarise_rows(fit, rows, request)
  shape <- dim(values)
  outputs <- fit$response$means
  data.frame(
    row = seq_len(shape[1]), output = factor(rep(outputs, each = shape[1]), outputs),
    matrix(values, ncol = shape[3], dimnames = list(NULL, c("fit", "lwr", "upr")[seq_len(shape[3])]))
  )
}

# The intervals that the fit can give, widest first.
available_intervals <- function(fit) {
  if (has_uncertainty(fit)) c(if (!has_classes(fit)) "prediction", "confidence")
}

# Half-chains x the rows of `values`. Halves reveal drift.
half_chain_means <- function(values, chains) {
  half <- ceiling(2 * chains * seq_len(ncol(values)) / ncol(values))
  rowsum(t(values), half) / c(table(half))
}

half_chain_sd <- function(values, chains) {
  apply(half_chain_means(values, chains), 2, stats::sd)
}
