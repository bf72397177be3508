# What each family does about outliers among the responses.

# rows x means: the outliers among the responses that the predictors do not explain.
outlying_responses <- function(model, share = 1 / 2) {
  rows <- model$rows
  y <- rows$observed$targets
  outlying <- array(FALSE, dim(y))
  if (has_classes(model) || !is.null(model$response$censoring)) {
    return(outlying)
  }
  y <- if (has_link(model, "log")) y / exp(mean_offsets(rows)) else y - mean_offsets(rows)
  counted <- which(rows$weights > 0)
  rows <- slice_rows(rows[intersect(c("frame", latent_parts, "weights"), names(rows))], counted)
  for (j in seq_len(ncol(y))) {
    values <- y[counted, j]
    counts <- tie_counts(rows, values)
    own <- which(counts > 0)
    found <- own[unexplained_outliers(model$design, slice_rows(rows, own), values[own], counts[own], share)]
    # Copies of a row have no count of their own.
    outlying[counted, j] <- seq_along(values) %in% found | counts == 0 & values %in% values[found]
  }
  outlying
}

# The rows with an outlier as an input or a response, if they are so few that the other rows say nothing about them.
isolated_rows <- function(model) {
  x <- design_matrix(some_columns(model$design, which(model$scaling$x$width > 0)), model$rows$frame)
  inputs <- lapply(seq_len(ncol(x)), function(j) is_outlier(x[, j], model$rows$weights, rare_share))
  Reduce(`|`, inputs, rowSums(outlying_responses(model, rare_share)) > 0)
}

# A network can bend far enough to pass through an outlier, so its residual would not show it. A family that can take
# censored rows does without the size of a few; any other that is not robust warns.
with_outliers_handled <- function(model) {
  if (isTRUE(family_definition(model$family)$robust) || !has_density(model)) {
    return(model)
  }
  outlying <- outlying_responses(model)
  censors <- !is.null(family_definition(model$family)$log_probability)
  copies <- row_copies(model$rows) * (model$rows$weights > 0)
  if (censors && sum(copies[outlying]) > max(1, rare_share * sum(copies))) {
    outlying <- outlying_responses(model, rare_share)
  }
  if (!any(outlying)) {
    return(model)
  }
  warn_of_outliers(model, outlying, censors)
  if (censors) model$rows$observed <- with_censored_outliers(model$rows$observed, c(outlying), copies > 0)
  model
}

# One outlier would set the tail's reach, and so every mean. The fit knows only that it is not at the other end.
with_censored_outliers <- function(observed, outlying, counted) {
  others <- observed$targets[counted & !outlying]
  high <- outlying & observed$targets > stats::median(others)
  low <- outlying & !high
  observed$bounds[high, ] <- rep(c(min(others), Inf), each = sum(high))
  observed$bounds[low, ] <- rep(c(-Inf, max(others)), each = sum(low))
  observed
}

warn_of_outliers <- function(model, outlying, censors) {
  rows <- row.names(model$rows$frame)[rowSums(outlying) > 0] # nolint: object_usage_linter.
  caution(c(
    paste(
      "{.var {model$response$means[colSums(outlying) > 0]}} {?lies/lie} far from all the other values in {length(rows)}
       row{?s} ({utils::head(rows, 5)}), and the predictors do not explain that.",
      if (censors) "The fit takes it as censored, and does not use its size." else "It can spoil the whole fit."
    ),
    i = "If that is a missing-value code or a typing error, set it to NA.",
    i = if (censors) {
      "If means should count it in full, use {.code family = \"gamma\"} or {.code \"gaussian\"}."
    } else if (has_support(model, "real")) {
      "Otherwise use {.code family = \"student\"}."
    }
  ), "bayesmlp_stray_response")
}
