# Eigenvalues of the error's curvature at one network, beside the prior's.
plot_spectrum <- function(fit, which = NULL, ...) {
  require_method(fit, c("laplace", "map"), "The spectrum")
  check_hessian_memory(fit$network, 4)
  mode <- stored_mode(fit, network_index(fit, which))
  problem <- energy_problem(fit)
  problem$family_parameters$start <- mode$family_parameters
  free <- is.finite(mode$weight_precisions)
  # In units of the prior, whose own curvature is then 1 in every direction.
  penalised <- all(mode$weight_precisions > 0)
  deviations <- if (penalised) mode$weight_precisions[free]^-0.5 else rep(1, sum(free))
  spectra <- lapply(c("exact", "outer_product"), function(type) {
    hessian <- core_hessian(problem, mode$weights, type)[free, free, drop = FALSE]
    values <- rev(core_eigenvalues(hessian * tcrossprod(deviations)))
    data.frame(rank = seq_along(values), value = values, hessian = sub("_", " ", type))
  })
  spectra <- do.call(rbind, spectra)
  breaks <- c(-10^(9:0), 0, 10^(0:18))
  ggplot2::ggplot(spectra, ggplot2::aes(.data$rank, asinh(2 * .data$value), colour = .data$hessian)) +
    list(if (penalised) ggplot2::geom_hline(yintercept = asinh(2), linetype = "dashed")) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$hessian), size = 1.5) +
    ggplot2::scale_y_continuous(breaks = asinh(2 * breaks), labels = sprintf("%g", breaks)) +
    ggplot2::scale_colour_manual(values = c(contrast, accent)) +
    ggplot2::scale_shape_manual(values = c(16, 3)) +
    ggplot2::labs(
      x = "Rank", y = paste0("Eigenvalue", if (penalised) ", in units of the prior's"),
      colour = "Hessian", shape = "Hessian",
      caption = if (penalised) "Above the dashed line, the data constrain a direction more than the prior does."
    )
}
