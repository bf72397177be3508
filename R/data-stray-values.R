# Values that lie far from all the others, such as a code for "missing" or a slip of the keyboard.

# A long tail thins out gradually. Stray values lie this many times as far out as any other.
stray_jump <- 5

is_stray <- function(values, bulk) {
  distances <- abs(values - bulk$center)
  sorted <- sort(distances)
  beyond_jump <- sorted[-1] > pmax(stray_jump * sorted[-length(sorted)], furthest_value * bulk$scale)
  distances >= min(sorted[-1][beyond_jump], Inf)
}

# Whether each value of a matrix is stray in its column.
stray_cells <- function(x, weights) {
  stray <- array(FALSE, dim(x))
  for (j in seq_len(ncol(x))) {
    counted <- weights > 0 & !is.na(x[, j])
    bulk <- hidden_bulk(value_table(x[, j], weights), 0)
    if (!is.null(bulk)) stray[counted, j] <- is_stray(x[counted, j], bulk)
  }
  stray
}

# The range of the other values, if up to a twentieth lie beyond a gap that even a Pareto tail would seldom leave.
# That tail is fitted to the ten distances from the median that come before the gap, as by Hill (1975).
trusted_range <- function(values) {
  table <- value_table(values, rep(1, length(values)))
  if (length(values) < 8 || length(table$values) < 3 || !all(is.finite(values))) {
    return(NULL)
  }
  bulk <- bulk_of(table$values, table$weights)
  distances <- abs(values - bulk$center)
  logs <- log(sort(distances[distances > 0], decreasing = TRUE))
  count <- min(10, length(logs) %/% 2)
  most <- min(max(1, length(values) %/% 20), length(logs) - count)
  gaps <- which(utils::head(diff(logs) < 0 & logs[-length(logs)] > log(10 * bulk$scale), most))
  for (rank in rev(seq_along(gaps))) {
    before <- logs[gaps[rank] + seq_len(count)]
    chance <- (1 + (logs[gaps[rank]] - before[1]) / sum(before - before[count]))^(1 - count)
    if (chance < 0.005 / rank^2) {
      return(range(values[log(distances) < logs[gaps[rank]]]))
    }
  }
}

# rows x means
stray_responses <- function(model) {
  rows <- model$rows
  y <- rows$observed$targets
  if (has_classes(model)) {
    return(array(FALSE, dim(y)))
  }
  offset <- if (is.null(rows$offset)) 0 else rows$offset[, seq_len(ncol(y))]
  stray_cells(if (family_definition(model$family)$link == "log") y / exp(offset) else y - offset, rows$weights)
}

# The rows with a stray input or response, if they are so few that the other rows say nothing about them.
isolated_rows <- function(model) {
  compressed <- which(model$scaling$x$width > 0)
  inputs <- if (length(compressed) > 0) {
    stray_cells(design_matrix(model$design, model$rows$frame)[, compressed, drop = FALSE], model$rows$weights)
  }
  stray <- cbind(inputs, stray_responses(model))
  few <- colSums(model$rows$weights * stray) <= sum(model$rows$weights) / 20
  rowSums(stray[, few, drop = FALSE]) > 0
}

# A network can bend far enough to pass through a stray response, so its residual would not show it.
warn_of_stray_response <- function(model) {
  definition <- family_definition(model$family)
  if (isTRUE(definition$robust) || !has_density(model)) {
    return()
  }
  stray <- stray_responses(model)
  rows <- row.names(model$rows$frame)[rowSums(stray) > 0]
  censors <- !is.null(model$response$trusted)
  if (censors) rows <- row.names(model$rows$frame)[is_censored(model$rows$observed) & model$rows$weights > 0]
  if (length(rows) > 0 && censors) {
    caution(c(
      "{.var {model$response$name}} lies far from all the other values in {length(rows)} row{?s}
       ({utils::head(rows, 5)}), so the fit takes it as censored, and does not use its size.",
      i = "If that is a code or a slip, set it to NA.",
      i = "If means should count it in full, use {.code family = \"gamma\"} or {.code \"gaussian\"}."
    ), "bayesmlp_stray_response")
  } else if (length(rows) > 0) {
    caution(c(
      "{.var {model$response$means[colSums(stray) > 0]}} {?lies/lie} far from all the other values in {length(rows)}
       row{?s} ({utils::head(rows, 5)}), which can spoil the whole fit.",
      i = "If that is a code or a slip, set it to NA.",
      i = if (definition$support != "count") "Otherwise use {.code family = \"student\"}."
    ), "bayesmlp_stray_response")
  }
}
