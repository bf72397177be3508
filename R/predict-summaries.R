# Means, intervals and standard deviations of a mixture.

# From so many rows on, draws are evaluated in single precision, and the flexible family's means come from a table.
# Their errors are far below the chains' own.
rounded_rows <- 1e5

# rows x outputs x statistics: the mean, then any interval's ends, then any standard deviation.
summarise_rows <- function(fit, rows, request) {
  definition <- if (request$type == "link") link_scale_definition else family_definition(fit$family)
  probs <- (1 + c(-1, 1) * request$level) / 2
  # The mean of a linear function needs no covariance, which for a wide Laplace fit takes seconds.
  linear <- request$interval == "none" && !request$se && is_identity(definition)
  source <- if (linear) network_outputs else method_definition(fit$method)$outputs
  if (method_definition(fit$method)$samples && nrow(rows$frame) >= rounded_rows) {
    source <- function(...) network_outputs(..., tolerance = 1e-4)
    if (definition$link == "learned") definition$component_means <- tabulated_flexible_means()
  }
  limited <- character()
  values <- over_blocks(fit, rows, function(mixture, block) {
    mean <- posterior_mean(mixture, definition)
    shown <- if (definition$link == "log") limit_log_link_mean(mean, mixture, fit, block, definition) else mean
    limited <<- c(limited, row.names(block$frame)[rowSums(shown < mean) > 0])
    statistics <- c(shown, switch(request$interval,
      confidence = mean_quantiles(mixture, definition, probs, request$cores),
      prediction = definition$quantiles(mixture, probs, request$cores)
    ))
    # An average of values that lie on a bound can be rounded to just beyond it.
    if (request$type != "link" && !is.null(fit$response$scale)) {
      statistics <- within_bounds(statistics, fit$response$scale)
    }
    matrix(c(statistics, if (request$se) posterior_sd(mixture, definition)), nrow(block$frame))
  }, request$cores, components = request$components, outputs = source)
  if (length(limited) > 0 && any(is_usable(fit, rows))) warn_of_limited_means(fit, limited)
  outputs <- length(predicted_names(fit, request$type))
  dim(values) <- c(nrow(values), outputs, ncol(values) / outputs)
  values
}

warn_of_limited_means <- function(fit, rows) {
  caution(c(
    "The posterior is too wide to give a mean at {length(rows)} row{?s} ({utils::head(rows, 5)}): its far tail
     would decide it. The value shown is held near the data's scale.",
    i = "{.code interval = \"confidence\"} shows how little is known there.",
    i = if (nrow(fit$family_parameters) == 0) {
      "Counts that vary more than Poisson's cause this; try {.code family = \"negative_binomial\"}."
    },
    i = if (!method_definition(fit$method)$samples) "So can Laplace's Gaussian; try {.code method = \"mcmc\"}."
  ), "bayesmlp_wide_posterior")
}

link_scale_definition <- list(link = "identity", inverse_link = identity)

is_identity <- function(definition) {
  is.null(definition$component_means) && identical(definition$inverse_link, identity)
}

posterior_mean <- function(mixture, definition) {
  if (!is.null(definition$component_means)) {
    return(average_components(definition$component_means(as_points(mixture))))
  }
  average_components(switch(definition$link,
    identity = definition$inverse_link(mixture$mean),
    log = exp(mixture$mean + output_variances(mixture) / 2),
    component_means(definition$marginalise(mixture), definition)
  ))
}

mean_quantiles <- function(mixture, definition, probs, cores) {
  if (definition$link == "softmax" || !is.null(definition$component_means) || is.null(mixture$covariance)) {
    return(mixture_quantiles(component_means(as_points(mixture), definition), 0, probs, cores))
  }
  # An increasing function of one output carries its quantiles along.
  quantiles <- mixture_quantiles(mixture$mean, output_variances(mixture), probs, cores)
  definition$inverse_link(array(quantiles, c(dim(mixture$mean)[1:2], length(probs))))
}

posterior_sd <- function(mixture, definition) {
  if (!is_identity(definition)) mixture <- as_points(mixture)
  means <- component_means(mixture, definition)
  center <- average_components(means)
  deviation <- sqrt(average_components((means - c(center))^2 + output_variances(mixture)))
  # A count's mean can overflow far outside the data.
  replace(deviation, is.infinite(center), Inf)
}

# Where the log mean is unsure, the mean of its exponential comes from a far tail that no data support. So
# the mean may be only a tenth above what it is with each draw held under a cap: twice the largest
# training rate, or three times the row's own 5% quantile if the posterior is sure of more.
limit_log_link_mean <- function(mean, mixture, fit, rows, definition) {
  largest <- fit$limits$log_rates %||% largest_log_rates(fit)
  if (!is.null(definition$component_means)) {
    mixture <- as_points(mixture)
    mixture$mean <- log(definition$component_means(mixture))
  }
  variances <- output_variances(mixture)
  cap <- pmax(
    log(2) + rep(largest, each = nrow(mean)) + c(rows$offset %||% 0),
    log(3) + c(mixture_quantiles(mixture$mean, variances, 0.05, 1L))
  )
  capped <- if (is.array(variances)) {
    sd <- sqrt(pmax(variances, 1e-200))
    z <- (cap - mixture$mean) / sd
    exp(mixture$mean + variances / 2 + stats::pnorm(z - sd, log.p = TRUE)) + exp(cap + stats::pnorm(-z, log.p = TRUE))
  } else {
    exp(pmin(mixture$mean, cap))
  }
  pmin(mean, 1.1 * pmin(average_components(capped), exp(cap)), na.rm = TRUE)
}

# By output. One is added to counts, so that zeros have a logarithm.
largest_log_rates <- function(fit) {
  rates <- log(fit$rows$observed$targets + has_support(fit, "count")) - (fit$rows$offset %||% 0)
  apply(rates[fit$rows$weights > 0, , drop = FALSE], 2, max)
}
