#' @rdname families
#' @export
family_student <- function(df = NULL) {
  new_family("student", df = if (!is.null(df)) check_positive(df))
}

student_definition <- function() {
  utils::modifyList(gaussian_definition(), list(
    encode = function(y, response, rows) list(targets = numeric_targets(y, response, "student")),
    marginalise = as_points,
    exact_mean = function(mixture) mixture$mean,
    log_density = function(mixture, observed) {
      sigma <- noise_array(mixture)
      standard <- (c(observed$targets) - mixture$mean) / sigma
      df <- df_array(mixture)
      peaks <- rep(stats::dt(0, mixture$df, log = TRUE), each = length(df) / length(mixture$df))
      sum_outputs(peaks - (df + 1) / 2 * log1p(standard^2 / df) - log(sigma))
    },
    simulate = function(mixture, response, trials) {
      noise <- stats::rt(length(mixture$mean), df_array(mixture)) * noise_array(mixture)
      split_components(mixture$mean + noise, response)
    },
    quantiles = student_quantiles,
    error_constant = function(targets, df) array(-stats::dt(0, df, log = TRUE), dim(targets))
  ))
}

df_array <- function(mixture) {
  rep(mixture$df, each = prod(dim(mixture$mean)[1:2]))
}

# A t is a normal with a gamma precision. Each component is split into normals, whose precisions
# lie at evenly spaced probabilities that no two components share.
student_quantiles <- function(mixture, probs, cores) {
  count <- length(mixture$df)
  index <- rep(seq_len(count), ceiling(4096 / count))
  # Neighbouring draws are alike, so they get distant probabilities.
  slot <- rank(golden_sequence(count))[index] + (seq_along(index) - index)
  df <- mixture$df[index]
  precisions <- stats::qgamma((slot - 0.5) / length(index), df / 2, df / 2)
  variances <- output_variances(mixture)
  mixture_quantiles(
    mixture$mean[, , index, drop = FALSE], if (is.array(variances)) variances[, , index] else 0,
    probs, cores, mixture$sigma[, index]^2 / rep(precisions, each = nrow(mixture$sigma))
  )
}
