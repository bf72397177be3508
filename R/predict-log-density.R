#' Log posterior predictive density
#'
#' The log of each row's density, or probability, averaged over the posterior. Its mean over
#' held-out rows is the log score; higher is better.
#'
#' @param fit (bayesmlp) A fitted model.
#' @param newdata (data frame or matrix) The rows to score, with their response; by default, the
#'   training rows.
#' @param y (vector, factor or matrix) The response, for a model fitted to `x` and `y`.
#' @inheritParams predict.bayesmlp
#' @return A numeric vector, in the units of the response as the formula gives it. Rows that lack a value
#'   which the fit needs get `NA`. Case weights play no part.
#' @examples
#' fit <- bayesmlp(dist ~ speed, cars[-(1:5), ], hidden = 10, seed = 1)
#' log_predictive(fit, cars[1:5, ])
#' @export
log_predictive <- function(fit, newdata = NULL, y = NULL, offset = NULL,
                           cores = parallelly::availableCores(), new_levels = "error") {
  fit <- open_fit(fit, slim = TRUE)
  require_density(fit)
  rows <- read_rows(fit, newdata, offset, y, response = TRUE, new_levels = new_levels)
  values <- stats::setNames(score_rows(fit, rows, check_cores(cores)), row.names(rows$frame))
  if (is.null(newdata)) stats::naresid(fit$na.action, values) else values
}
