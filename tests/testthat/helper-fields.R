# Gaussian processes, worked out slowly and plainly, and their part in the joint test of helper-calibration.R.

# The root L of Vecchia's precision, from each place's regression on its neighbours. `graph` is like place_graph()'s.
plain_root <- function(graph, range) {
  correlations <- exp(-as.matrix(stats::dist(t(graph$coordinates))) / range)
  root <- diag(ncol(correlations))
  for (place in seq_len(ncol(root))) {
    near <- setdiff(graph$neighbours[, place], 0)
    slopes <- if (length(near) > 0) solve(correlations[near, near], correlations[near, place])
    root[place, c(near, place)] <- c(-as.numeric(slopes), 1) / sqrt(1 - sum(slopes * correlations[near, place]))
  }
  root
}

# Six rows at five places. On a map, so few neighbours leave the sampler's own factor inexact.
with_field <- function(problem, series = FALSE) {
  outputs <- term_output_count(problem$network)
  field <- list(
    coordinates = rbind(c(0, 0.5, 2, 2.2, 3), if (!series) c(1, 0, 0.5, 2, 1)), manhattan = FALSE,
    neighbours = if (series) rbind(0:4) else rbind(c(0L, 1L, 1L, 1L, 2L), c(0L, 0L, 2L, 3L, 4L)),
    places = c(1:5, 2L), outputs = outputs, start = c(0, 0), sd_rate = 2, range_rate = 1.5, range_power = 1
  )
  with_terms(problem, list(core_term("offset", NULL, outputs, x = matrix(0, 6, outputs), field = field)))
}

field_state <- function(state, output, name) {
  state[[paste("field", output - 1, name, sep = "_")]]
}

by_field <- function(field, entries) {
  unlist(recursive = FALSE, lapply(seq_len(field$outputs %||% 0), function(output) {
    own <- entries()
    stats::setNames(own, paste("field", output - 1, names(own), sep = "_"))
  }))
}

draw_fields <- function(field) {
  by_field(field, function() {
    sd <- stats::rexp(1, field$sd_rate)
    range <- stats::rexp(1, field$range_rate)^(-1 / field$range_power)
    list(sd = log(sd), range = log(range), values = sd * solve(plain_root(field, range), stats::rnorm(5)))
  })
}

# They are uniform under the prior.
field_scores <- function(field, state) {
  unlist(lapply(seq_len(field$outputs %||% 0), function(output) {
    sd <- exp(field_state(state, output, "sd"))
    range <- exp(field_state(state, output, "range"))
    innovations <- plain_root(field, range) %*% field_state(state, output, "values") / sd
    c(
      stats::pexp(sd, field$sd_rate), stats::pexp(range^-field$range_power, field$range_rate),
      stats::pchisq(sum(innovations^2), 5), stats::pnorm(innovations[5])
    )
  }))
}

# Any approximation is valid, so this one has nothing to do with the posterior.
arbitrary_field_tuning <- function(problem) {
  if (!is.null(problem$field)) {
    size <- 6 * problem$network$outputs
    c(
      list(field_tuned = 1L, field_outputs = sin(1:size) / 2, field_curvatures = 0.3 + 1:size %% 3 / 4),
      by_field(problem$field, function() list(reference = cos(1:5) / 4, log_angle = -0.5, log_steps = rep(-0.5, 4)))
    )
  }
}
