# The calls in `code` whose seed BAYESMLP_SEED_SHIFT would not move. `own` are the tests' functions, which shift theirs.
unshifted_calls <- function(code, own) {
  if (!is.call(code)) {
    return(character())
  }
  name <- deparse1(code[[1]])
  seed <- as.list(if (name == "simulate") match.call(stats::simulate, code) else code)[["seed"]]
  fixed <- name %in% c("set.seed", "withr::local_seed", "withr::with_seed") ||
    !name %in% own && (is.numeric(seed) || identical(seed, quote(seed)))
  c(if (fixed) deparse1(code), unlist(lapply(Filter(is.call, as.list(code)), unshifted_calls, own)))
}

test_that("the shift reaches every seed", {
  files <- setdiff(dir(test_path(), "[.]R$"), c("helper-seeds.R", "test-seeds.R"))
  code <- unlist(lapply(test_path(files), function(path) as.list(parse(path))))
  text <- unlist(lapply(test_path(files), readLines))
  own <- sub(" *([a-z_]+) <- function.*", "\\1", grep("^ *[a-z_]+ <- function", text, value = TRUE))
  expect_identical(as.character(unlist(lapply(code, unshifted_calls, own))), character())
  expect_length(unshifted_calls(quote(c(set.seed(1), simulate(fit, 2, 1), bayesmlp(y ~ x, seed = 1))), own), 3)

  withr::local_envvar(BAYESMLP_SEED_SHIFT = "2")
  expect_identical(with_seed(1, runif(1)), withr::with_seed(20001, runif(1)))
})
