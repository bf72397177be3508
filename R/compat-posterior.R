#' Draws for the posterior and bayesplot packages
#'
#' For trace plots and diagnostics of your own. Weights cannot be compared between chains, so this gives the quantities
#' that can: for MCMC, `log_likelihood`, the noise, any groups' SDs and the prior's scales; and for MCMC and Laplace
#' fits, the mean prediction `mu` at some rows. A Laplace fit's draws form one chain.
#'
#' @param x (bayesmlp) A model fitted by MCMC or the Laplace approximation.
#' @param newdata (data frame) The rows at which to give `mu`; by default five training rows.
#' @param weights (flag) Whether to add an MCMC fit's weights. Without a hidden layer they are added by default, and
#'   are the coefficients of [coef()][accessors], in the data's units. A hidden layer's are for the standardised data.
#' @param ... Must be empty.
#' @return A `draws_array`, or from `as.array()` a plain array, of draws by chains by variables.
#' @examples
#' fit <- bayesmlp(dist ~ speed, cars, hidden = 10, seed = 1)
#' posterior::summarise_draws(as_draws(fit))
#' @export
as_draws.bayesmlp <- function(x, newdata = NULL, weights = NULL, ...) {
  rlang::check_dots_empty()
  x <- open_fit(x)
  require_uncertainty(x)
  sampled <- x$method$name == "mcmc"
  weights <- check_flag(weights %||% (sampled && length(x$network$hidden) == 0), "weights")
  if (weights) require_method(x, "mcmc", "Draws of the weights")
  rows <- if (is.null(newdata)) plotted_rows(x, most = 5) else read_rows(x, newdata)
  labels <- row.names(rows$frame)
  outputs <- x$response$means
  request <- list(type = "response", cores = parallelly::availableCores())
  means <- matrix(predict_draws(x, rows, request, labels), draw_count(x))
  if (length(outputs) > 1) labels <- outer(labels, outputs, paste, sep = ",")
  colnames(means) <- sprintf("mu[%s]", labels)

  values <- cbind(if (sampled) t(rbind(scalar_draws(x), scale_draws(x))), means)
  colnames(values)[colnames(values) == "log-likelihood"] <- "log_likelihood"
  if (weights) values <- cbind(values, t(if (has_identified_weights(x)) coefficient_draws(x) else coef_draws(x)))
  chains <- if (sampled) x$method$chains else 1
  posterior::as_draws_array(array(
    values, c(nrow(values) / chains, chains, ncol(values)), list(NULL, NULL, make.unique(colnames(values)))
  ))
}

#' @rdname as_draws.bayesmlp
#' @export
as.array.bayesmlp <- function(x, ...) {
  unclass(as_draws(x, ...))
}

#' @importFrom posterior as_draws
#' @export
posterior::as_draws
