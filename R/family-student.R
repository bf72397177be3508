#' @rdname families
#' @export
family_student <- function(df = NULL) {
  new_family("student", df = if (!is.null(df)) check_positive(df))
}

student_definition <- function() {
  utils::modifyList(gaussian_definition(), list(
    robust = TRUE,
    # The prior is on the degrees of freedom less one, so that the mean always exists.
    parameters = list(
      sigma = noise_scale(), df = family_parameter(start = 4, shape = 2, rate = 0.1, least = 1, each_output = FALSE)
    ),
    least_squares = NULL,
    marginalise = NULL,
    log_density = function(mixture, observed) {
      sigma <- parameter_array(mixture, "sigma")
      standard <- (c(observed$targets) - mixture$mean) / sigma
      df <- parameter_array(mixture, "df")
      peaks <- rep(stats::dt(0, mixture$parameters$df, log = TRUE), each = prod(dim(df)[1:2]))
      sum_outputs(peaks - (df + 1) / 2 * log1p(standard^2 / df) - log(sigma))
    },
    simulate = function(mixture, response, trials) {
      noise <- stats::rt(length(mixture$mean), parameter_array(mixture, "df")) * parameter_array(mixture, "sigma")
      split_components(mixture$mean + noise, response)
    },
    survival = function(mixture, values) {
      stats::pt((mixture$mean - c(values)) / parameter_array(mixture, "sigma"), parameter_array(mixture, "df"))
    },
    quantiles = student_quantiles
  ))
}

# A t is a normal with a gamma precision. Each component is split into normals, whose precisions
# lie at evenly spaced probabilities that no two components share.
student_quantiles <- function(mixture, probs, cores) {
  count <- length(mixture$parameters$df)
  index <- rep(seq_len(count), ceiling(4096 / count))
  # Neighbouring draws are alike, so they get distant probabilities.
  slot <- rank(golden_sequence(count))[index] + (seq_along(index) - index)
  df <- mixture$parameters$df[index]
  precisions <- stats::qgamma((slot - 0.5) / length(index), df / 2, df / 2)
  variances <- output_variances(mixture)
  mixture_quantiles(
    mixture$mean[, , index, drop = FALSE], if (is.array(variances)) variances[, , index] else 0,
    probs, cores, mixture$parameters$sigma[, index]^2 / rep(precisions, each = ncol(mixture$mean))
  )
}
