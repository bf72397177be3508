counts <- with_seed(1, {
  rows <- data.frame(x = rnorm(600), exposure = runif(600, 0.5, 2), site = gl(12, 50))
  transform(rows, y = rnbinom(600, 3, mu = exposure * exp(1.7 + x / 2)) * (rlogis(600) > x - 1))
})
formula <- y ~ x + offset(log(exposure))

test_that("with no hidden layer it has the maximum likelihood, with the offset on the count alone", {
  loss <- function(b) {
    extra <- plogis(b[3] + b[4] * counts$x)
    plain <- with(counts, dnbinom(y, exp(b[5]), mu = exposure * exp(b[1] + b[2] * x)))
    -sum(log(extra * (counts$y == 0) + (1 - extra) * plain))
  }
  peer <- optim(c(1, 0, 0, 0, 0), loss, method = "BFGS", hessian = TRUE)
  errors <- sqrt(diag(solve(peer$hessian)))[1:4]
  for (method in some_of(list(method_mcmc(2, 80, 200), "laplace", method_map(0)), 3)) {
    fit <- quick_fit(formula, counts, hidden = 0, family = "zero_inflated", method = method)
    expect_lt(max(abs(coef(fit) - peer$par[1:4]) / errors), 0.6)
    expect_lt(max(abs(log(sqrt(diag(vcov(fit))) / errors))), 0.25)
    means <- with(counts, exposure * exp(peer$par[1] + peer$par[2] * x) * plogis(-peer$par[3] - peer$par[4] * x))
    expect_equal(fitted(fit), means, tolerance = 0.03, ignore_attr = TRUE)
  }
})

test_that("linear terms and groups add to both outputs", {
  fit <- quick_fit(y ~ linear(x) + exposure + (1 | site), counts, family = "zero_inflated")
  expect_identical(fixef(fit)$output, c("y", "zero"))
  expect_lt(max(abs(fixef(fit)$estimate - c(0.5, 1)) / c(0.05, 0.16)), 4)
  expect_setequal(ranef(fit)$site$output, c("y", "zero"))
})

test_that("it agrees with glmmTMB on the salamanders", {
  skip_if_not_installed("glmmTMB")
  rows <- glmmTMB::Salamanders
  peer <- glmmTMB::glmmTMB(count ~ mined + cover, rows, glmmTMB::nbinom2, ziformula = ~ mined + cover)
  fit <- quick_fit(count ~ mined + cover, rows, hidden = 0, family = "zero_inflated", method = method_map(0))
  expect_equal(c(coef(fit)), unlist(glmmTMB::fixef(peer)[1:2]), tolerance = 0.05, ignore_attr = TRUE)
})

test_that("the check of fit advises it for zeros that a dispersion would hide, and not for plain counts", {
  local_seed(1)
  plain <- transform(counts, y = rnbinom(600, 3, mu = exposure * exp(1.7 + x / 2)))
  misfit <- function(rows) {
    misfit_sentences(quick_fit(formula, rows, hidden = 0, family = "negative_binomial", diagnosed = TRUE))
  }
  expect_null(misfit(plain))
  expect_match(misfit(transform(plain, y = y * (runif(600) > 0.2)))[2], "zero_inflated")
  expect_error(bayesmlp(I(y / 2) ~ x, counts, family = "zero_inflated"), "y/2.*whole")
})
