# The family for a response, when none is named.

# `sampled_network` says whether the fit is by MCMC, with a hidden layer.
infer_family <- function(y, name, rows, design, sampled_network) {
  if (is_surv(y)) {
    return("flexible")
  }
  binary <- is.logical(y) || is.numeric(y) && all(y %in% 0:1)
  if (is.matrix(y) && (binary || !is.numeric(y) || ncol(y) == 2 && is_whole(y, 0))) {
    refuse(c(
      "The response {.var {name}} could mean several things, so give {.arg family}.",
      i = "Use {.val binomial} for successes and failures, {.val multilabel} for several yes/no
           outcomes, or {.val gaussian} for several numbers."
    ))
  }
  if (is.numeric(y) && !binary) {
    return(infer_numeric_family(y, name, rows, design, sampled_network))
  }
  if (length(used_levels(y)) <= 2) "binomial" else if (is.ordered(y)) "ordinal" else "categorical"
}

infer_numeric_family <- function(y, name, rows, design, sampled_network) {
  if (!is.null(rows$offset)) check_adds_to_mean(y, name, design)
  # A constant has no distribution to learn.
  plain <- !is.matrix(y) && is.null(rows$offset) && !is_constant(y[rows$weights > 0])
  if (sampled_network && plain) "flexible" else "gaussian"
}

# The Gaussian family adds an offset to the mean, which is wrong for the log of an exposure. That may be what was meant
# if the response is a count or an amount with zeros, or if only the offset is named as a logarithm.
check_adds_to_mean <- function(y, name, design) {
  offsets <- c(term_variables(design$terms)[attr(design$terms, "offset")], design$row_expressions$offset)
  is_logged <- function(code) any(grepl("^(log|ln)|[._]log$", unlist(lapply(code, all.names)), ignore.case = TRUE))
  exposed <- is_logged(offsets) && !is_logged(list(design$terms[[2]]))
  if (min(y) < 0 || !(is_whole(y, 0) || any(y == 0) || exposed)) {
    return()
  }
  refuse(c(
    "{.var {name}} may be {if (is_whole(y, 0)) 'a count' else 'an amount'}, and its offset the log of an exposure, so
     give {.arg family}.",
    i = if (is_whole(y, 0)) "Use {.val negative_binomial} or {.val poisson} for counts.",
    i = if (min(y) > 0) "Use {.val gamma} for positive amounts." else "Use {.val tweedie} for amounts with zeros.",
    i = "Use {.val gaussian} to add the offset to the mean."
  ))
}
