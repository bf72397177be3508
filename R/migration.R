# Fits in earlier formats, brought to the current one as they are opened.

migrate_fit <- function(fit) {
  fit <- unclass(fit)
  if (fit$format_version == 1) fit <- from_format_1(fit)
  fit <- from_format_2(fit)
  new_fit(fit, result_of(fit), fit$time)
}

# Format 1 kept the noise in `sigma` and `df`, padded the targets to the outputs' width, and had the terms'
# whole table. It lacks the rows' `other_data`, which nothing requires.
from_format_1 <- function(fit) {
  sigma <- fit[["sigma"]]
  # A fit with a loss of its own had no noise.
  if (!has_density(fit)) sigma <- matrix(NA_real_, fit$network$outputs, 1)
  fit$family_parameters <- rbind(sigma^-2, fit[["df"]])
  if (!is.null(fit$chains)) {
    fit$chains$states <- lapply(fit$chains$states, function(state) {
      state$family_parameters <- c(state$noise_precisions, if (!is.null(fit[["df"]])) state$df)
      state[setdiff(names(state), c("noise_precisions", "df"))]
    })
  }
  fit$design$codes <- term_codes(fit$design$terms)
  attr(fit$design$terms, "factors") <- NULL
  columns <- seq_along(fit$response$means)
  fit$rows$observed$targets <- fit$rows$observed$targets[, columns, drop = FALSE]
  fit$scaling$targets <- lapply(fit$scaling$targets, `[`, columns)
  fit
}

# Format 2 knew of no rounding but to whole numbers, and had one block of donors, which knew nothing of groups.
from_format_2 <- function(fit) {
  scale <- fit$response$scale
  if (!is.null(scale)) {
    scale[c("rounding", "continuous", "asymptote")] <- list(
      replace(no_rounding, "step", scale$whole + 0), FALSE, scale$lower
    )
    if (scale$whole && is.finite(scale$lower)) {
      scale$atoms <- atoms_of(scale$lower:min(scale$upper, scale$lower + 23), scale)
    }
    scale$whole <- NULL
    fit$response$scale <- scale
  }
  if (!is.null(fit$gaps)) {
    shared <- c("columns", "products", "scaling")
    block <- c(list(columns = seq_along(fit$gaps$columns)), fit$gaps[setdiff(names(fit$gaps), shared)])
    fit$gaps <- c(fit$gaps[intersect(shared, names(fit$gaps))], list(blocks = if (length(block) > 1) list(block)))
  }
  fit
}
