#' @keywords internal
#' @useDynLib bayesmlp, .registration = TRUE
#' @importFrom Rcpp sourceCpp
#' @importFrom rlang .data %||%
#' @importFrom stats coef df.residual family fitted formula logLik nobs predict residuals sigma simulate update weights
#' @aliases bayesmlp-package NULL
"_PACKAGE"
