# Chooses the few draws that best stand for all.

# Responses are simulated for so many rows in all, but fewer if there are several outputs.
simulated_responses <- 6000

# Each draw in turn is swapped for the best of so many candidates.
swap_candidates <- 40
swap_passes <- 2

# It lowers the Kullback-Leibler divergence of their predictive distribution from that of all draws. With r the ratio of
# the two densities at a simulated response, that is the mean of r - 1 - log(r). The first part has the mean zero, but
# takes away most of the simulation's noise.
representative_draws <- function(fit, size, cores) {
  ratios <- density_ratios(fit, cores) / size
  chosen <- thinned_draws(fit, size)
  total <- rowSums(ratios[, chosen])
  for (place in rep(seq_len(size), swap_passes)) {
    rest <- pmax(total - ratios[, chosen[place]], 1e-6)
    slopes <- crossprod(ratios, 1 / (rest + 2 / size) - size / (size + 1))
    candidates <- setdiff(c(chosen[place], utils::head(order(-slopes), swap_candidates)), chosen[-place])
    totals <- rest + ratios[, candidates, drop = FALSE]
    chosen[place] <- candidates[which.min(colSums(totals - log(totals)))]
    total <- rest + ratios[, chosen[place]]
  }
  sort(chosen)
}

# responses x draws: each draw's density over their mean.
density_ratios <- function(fit, cores) {
  definition <- family_definition(fit$family)
  count <- max(500, min(simulated_responses, 2 * simulated_responses %/% fit$network$outputs, 6e6 %/% draw_count(fit)))
  rows <- filled_rows(fit, probe_rows(fit, min(count, 1000)), 1)
  mixture <- mixture_source(fit, cores, joint = TRUE)(rows)
  index <- rep_len(seq_len(nrow(rows$frame)), count)
  with_fixed_stream({
    sources <- sample(rep_len(seq_len(draw_count(fit)), count))
    simulated <- vctrs::list_unchop(unname(definition$simulate(mixture, fit$response, rows$observed$trials)))
    others <- sample.int(draw_count(fit), count, replace = TRUE)
  })
  y <- vctrs::vec_slice(simulated, index + nrow(rows$frame) * (sources - 1))
  observed <- suppressWarnings(definition$encode(y, fit$response, seq_len(count)), classes = "bayesmlp_outside_range")
  mixture$mean <- mixture$mean[index, , , drop = FALSE]
  densities <- log_likelihoods(mixture, observed, definition)
  # A response would favour the draw that gave it.
  densities[cbind(seq_len(count), sources)] <- densities[cbind(seq_len(count), others)]
  ratios <- exp(densities - log_mean_exp(densities))
  ratios[is.finite(rowSums(ratios)), , drop = FALSE]
}
