#' @keywords internal
#' @useDynLib bayesmlp, .registration = TRUE
#' @importFrom Rcpp sourceCpp
#' @importFrom rlang .data %||%
#' @importFrom stats coef fitted formula logLik nobs predict residuals sigma simulate update
#' @aliases bayesmlp-package NULL
"_PACKAGE"
