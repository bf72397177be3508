skip_if_not_installed("lme4")
sleep <- lme4::sleepstudy
formula <- Reaction ~ Days + (Days | Subject)
peer <- lme4::lmer(formula, sleep)
fits <- list(
  mcmc = quick_fit(formula, sleep, hidden = 0, method = method_mcmc(2, 80, 500)),
  laplace = quick_fit(formula, sleep, hidden = 0, method = "laplace")
)

for (method in some_of(names(fits), 2)) {
  fit <- fits[[method]]

  test_that(paste("simulate() draws new effects for the groups that re.form leaves out, by", method), {
    local_seed(1)
    # Across simulations, the SD of a subject's mean less the others', and of its slope; then the SD between subjects.
    spreads <- function(model, ...) {
      y <- array(as.matrix(simulate(model, 1000, ...)), c(10, 18, 1000))
      centred <- function(values) values - rep(colMeans(values), each = 18)
      means <- centred(colMeans(y))
      c(mean(apply(means, 1, sd)), mean(apply(centred(colSums(y * (0:9 - 4.5))), 1, sd)), mean(apply(means, 2, sd)))
    }
    expected <- spreads(peer, re.form = NA)
    # A posterior's SDs are a little larger than lme4's estimates.
    for (model in list(fit, slim(fit, 1000))) {
      expect_lt(max(abs(log(spreads(model, re.form = NA, newdata = sleep) / expected) - 0.05)), 0.12)
    }
    expect_lt(spreads(fit)[1], expected[1] / 2)
    expect_identical(simulate(fit, 2, shifted(1), use.u = FALSE), simulate(fit, 2, shifted(1), re.form = NA))
    expect_identical(simulate(fit, 2, shifted(1), use.u = TRUE), simulate(fit, 2, shifted(1)))

    # Rows that name no group are each a new one.
    apart <- simulate(fit, 1000, newdata = data.frame(Days = c(9, 9)), re.form = NA)
    together <- simulate(fit, 1000, newdata = data.frame(Days = c(9, 9), Subject = "308"), re.form = NA)
    expect_lt(cor(t(apart))[1, 2], 0.25)
    expect_gt(cor(t(together))[1, 2], 0.7)
  })

  test_that(paste("fixef(), VarCorr() and ranef() are read as lme4's are, by", method), {
    errors <- sqrt(diag(as.matrix(vcov(peer))))
    expect_identical(fixef(fit)$term, names(fixef(peer)))
    expect_lt(max(abs(fixef(fit)$estimate - fixef(peer)) / errors), 0.5)
    ours <- as.data.frame(VarCorr(fit))
    expect_equal(ours[c("grp", "var1", "var2")], as.data.frame(VarCorr(peer))[c("grp", "var1", "var2")])
    expect_equal(c(ours$sdcor[4], sqrt(ours$vcov[4]), attr(VarCorr(fit), "sc")), rep(sigma(peer), 3), tolerance = 0.03)
    expect_output(print(VarCorr(fit)), "Residual SD")

    effects <- ranef(fit)$Subject
    expect_identical(effects["309", ]$term, c("(Intercept)", "Days"))
    expect_lt(max(abs(effects["309", "estimate"] - unlist(ranef(peer)$Subject["309", ])) / c(12, 2.3)), 0.7)
    expect_identical(effects[c("309", "308"), ]$group, rep(c("309", "308"), each = 2))
    expect_identical(effects["estimate"][[1]], effects$estimate)
    expect_error(effects["30", ], "no group")
  })
}
