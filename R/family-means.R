# The mean response under a mixture of outputs, and its uncertainty.

# The family whose means are what that `type` of prediction gives.
predicted_family <- function(fit, type) {
  if (type != "link") {
    return(family_definition(fit$family))
  }
  with_family_defaults(list(outputs = list(family_output("link", "identity")), support = "real"), "link")
}

is_identity <- function(definition) {
  is.null(definition$component_means) && identical(definition$inverse_link, identity)
}

# Each point's mean response, as rows x means x components.
component_means <- function(mixture, definition) {
  own <- definition$component_means
  if (is.null(own)) definition$inverse_link(mixture$mean) else own(mixture)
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
limited_mean <- function(mean, mixture, fit, rows, definition) {
  if (definition$link != "log") {
    return(mean)
  }
  largest <- from_training(fit, "log_rates", largest_log_rates(fit))
  if (!is.null(definition$component_means)) {
    mixture <- as_points(mixture)
    mixture$mean <- log(definition$component_means(mixture))
  }
  variances <- output_variances(mixture)
  cap <- pmax(
    log(2) + rep(largest, each = nrow(mean)) + c(mean_offsets(rows, ncol(mean))),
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

# By output, under a log link. One is added to counts, so that zeros have a logarithm.
largest_log_rates <- function(fit) {
  if (has_link(fit, "log")) {
    rates <- log(fit$rows$observed$targets + has_support(fit, "count")) - mean_offsets(fit$rows)
    apply(rates[fit$rows$weights > 0, , drop = FALSE], 2, max)
  }
}

warn_of_limited_means <- function(fit, rows) {
  caution(c(
    "The posterior is too wide to give a mean at {length(rows)} row{?s} ({utils::head(rows, 5)}): its far tail
     would decide the result. The value shown is capped near the largest training value.",
    i = "{.code interval = \"confidence\"} shows how little is known there.",
    i = if (nrow(fit$family_parameters) == 0) {
      "Counts that vary more than Poisson's cause this; try {.code family = \"negative_binomial\"}."
    },
    i = if (!method_definition(fit$method)$samples) {
      "The Laplace approximation can cause this; try {.code method = \"mcmc\"}."
    }
  ), "bayesmlp_wide_posterior")
}

# What the means are, within a sentence.
mean_in_words <- function(fit) {
  means <- if (is_survival(fit)) time_name(fit) else valid_text(fit$response$means)
  if (length(means) > 1) means <- if (is.null(fit$response$classes)) "each response" else "each class"
  if (is_binary(fit$response) && !identical(fit$response$type, "counts") && !grepl("[=<>]", fit$response$name)) {
    means <- paste(fit$response$name, "=", means)
  }
  paste(if (has_classes(fit)) "the probability of" else "the mean of", means)
}

# Such words, to stand by themselves on an axis.
as_title <- function(words) {
  sub("^(the )?(.)", "\\U\\2", words, perl = TRUE)
}

# What single observations are, for an axis.
response_title <- function(fit) {
  if (has_classes(fit)) as_title(mean_in_words(fit)) else sub("^the mean of ", "", mean_in_words(fit))
}
