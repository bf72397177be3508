# For very many rows, each draw's mean is interpolated in a table over its two outputs, which is far quicker than
# integrating at every row.

# Nodes for the first output, and for the second's change of the log scale.
table_nodes <- c(96L, 16L)

# Of the means' SD. That is well below their Monte Carlo error.
table_tolerance <- 5e-4

# A function like the family's component_means(). It makes the table from the first mixture that it is given, and
# integrates after all if that does not reproduce it.
tabulated_flexible_means <- function() {
  table <- NULL
  function(mixture) {
    exact <- function(mixture) flexible_moments(mixture)$mean
    if (is.null(table)) {
      means <- exact(mixture)
      table <<- flexible_mean_table(mixture)
      errors <- rowMeans(interpolated_means(table, mixture) - means)
      table$usable <<- isTRUE(max(abs(errors)) <= table_tolerance * stats::sd(means))
      return(means)
    }
    if (!table$usable || dim(mixture$mean)[3] != dim(table$means)[3]) {
      return(exact(mixture))
    }
    interpolated_means(table, mixture)
  }
}

flexible_mean_table <- function(mixture) {
  ends <- function(values) range(values) + c(-1, 1) * (diff(range(values)) + 1) / 16
  centres <- ends(mixture$mean[, 1, ])
  changes <- pmin(pmax(tanh(ends(mixture$mean[, 2, ]) / scale_reach), -0.9999), 0.9999)
  nodes <- Map(function(ends, count) seq(ends[1], ends[2], length.out = count), list(centres, changes), table_nodes)
  grid <- expand.grid(nodes[[1]], scale_reach * atanh(nodes[[2]]))
  mixture$mean <- array(as.matrix(grid), c(nrow(grid), dim(mixture$mean)[-1]))
  means <- array(flexible_moments(mixture)$mean, c(table_nodes, dim(mixture$mean)[3]))
  list(means = means, centres = centres, changes = changes)
}

# Rows that lie outside the table under any draw are integrated.
interpolated_means <- function(table, mixture) {
  means <- core_interpolate_means(table$means, table$centres, table$changes, scale_reach, mixture$mean, mixture$cores)
  outside <- if (anyNA(means)) which(is.na(rowSums(means)))
  if (length(outside) > 0) {
    mixture$mean <- mixture$mean[outside, , , drop = FALSE]
    means[outside, , ] <- flexible_moments(mixture)$mean
  }
  means
}
