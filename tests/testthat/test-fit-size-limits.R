test_that("a request that could not be met is refused before anything is allocated", {
  wide <- with_seed(1, data.frame(y = rnorm(40), g = 1:4, matrix(rnorm(4000), 40)))
  sum <- paste0("(", paste0("X", 1:100, collapse = " + "), ")")
  terms <- sprintf(c("(%s^4 | g)", "(%s^4 || g)", "(%s | g)", "(1 | %s^4)", "linear(%s^4)", "%s^4 %%in%% g"), sum)
  for (term in terms) expect_error(bayesmlp(reformulate(term, "y"), wide), "the limit is", class = "bayesmlp_error")

  fit <- quick_fit(y ~ X1 + (1 | g), wide, hidden = 0)
  requests <- alist(
    method_laplace(modes = 1e8), method_map(starts = 1e8), method_mcmc(chains = 1e8), evidence(fit, effort = 1e9),
    simulate(fit, 1e9), simulate(fit, 1e12), continue_sampling(fit, 1e9),
    bayesmlp(y ~ X1, wide, method = method_mcmc(draws = 1e9)), predict(fit, re.form = reformulate(terms[1])),
    predict(fit, cores = 1e9), bayesmlp(y ~ X1, wide, hidden = rep(1, 1e4)), method_map(decay = 1:1e5),
    mlp_prior_draws(mlp_network(1, 2), prior_normal(), 1, 4e8)
  )
  for (request in requests) expect_error(eval(request), "limit", class = "bayesmlp_error")
  expect_identical(predict(fit, ndraws = 2e9), predict(fit))
  expect_length(split_rows(fit, 1e9, 1)$held_out, 40)
})
