# BAYESMLP_SEED_SHIFT, a whole number, moves every seed in the tests, and so shows a test that passes by luck.
# test-seeds.R checks that no seed escapes it.

shifted <- function(seed) {
  if (!is.null(seed)) as.integer(seed) + 10000L * as.integer(Sys.getenv("BAYESMLP_SEED_SHIFT", "0"))
}

local_seed <- function(seed, frame = parent.frame()) {
  withr::local_seed(shifted(seed), .local_envir = frame)
}

with_seed <- function(seed, code) {
  withr::with_seed(shifted(seed), code)
}
