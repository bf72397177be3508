# The full form is slow: set BAYESMLP_SLOW_TESTS=true.
runs <- if (slow_tests()) 10000 else 150

# Low ceilings, so that they matter.
sparse <- modifyList(prior_sparse(4), list(ceilings = c(input = 0.7, hidden = 0.5)))

problems <- list(
  "gaussian, ARD" = calibration_problem("gaussian", prior_normal(), 8),
  "two outputs, two layers, skips" =
    calibration_problem("gaussian", prior_normal(ard = FALSE), c(3, 4), 2, skip = TRUE),
  "binomial, isotropic" = calibration_problem("binomial", prior_isotropic(), 3),
  "multilabel, no hidden layer" = calibration_problem("multilabel", prior_normal(), 0, 4),
  "categorical, a fixed scale" =
    calibration_problem("categorical", prior_normal(scales = c(output = 3), fixed = "output"), 4, 3),
  "student noise" = calibration_problem("student", prior_normal(), 4),
  "heteroscedastic" =
    calibration_problem("heteroscedastic", prior_normal(scales = c(output = 0.5, output_bias = 0.5)), 4, 2),
  "poisson" = calibration_problem("poisson", prior_normal(), 4),
  "negative binomial" = calibration_problem("negative_binomial", prior_normal(), 4, 2),
  "gamma" = calibration_problem("gamma", prior_normal(), 4, 2),
  "tweedie" = calibration_problem("tweedie", prior_normal(), 4),
  "zero-inflated, with groups" =
    with_nested_groups(calibration_problem("zero_inflated", prior_normal(), 4, 2), prior_normal()),
  "delayed entry" = with_entries(calibration_problem("flexible", prior_normal(), 8, 2)),
  "ordinal" = calibration_problem("ordinal", prior_normal(), 4),
  "flexible, with censored rows" = calibration_problem("flexible", prior_normal(), 4, 2),
  "student prior" = calibration_problem("gaussian", prior_student(), 4),
  "shared student prior" = calibration_problem("multilabel", prior_student(3, shared = TRUE), 2, 8),
  "heavy-tailed hyperpriors" = calibration_problem("gaussian", prior_normal(), 8, shape = 0.5),
  "groups" = with_nested_groups(calibration_problem("gaussian", prior_normal(), 4, 2, skip = TRUE), prior_normal()),
  "groups of classes" = with_nested_groups(calibration_problem("categorical", prior_normal(), 0, 3), prior_normal()),
  "groups, with censored rows" = with_nested_groups(
    calibration_problem("flexible", prior_normal(), 4, 2), prior_normal()
  ),
  "group slopes" = with_nested_groups(
    calibration_problem("gaussian", prior_normal(), 0), prior_normal(), 2, 2:3, 3, FALSE
  ),
  "group slopes of classes, whose scales move" = with_nested_groups(
    calibration_problem("categorical", prior_normal(), 3, 3, skip = TRUE), prior_normal(),
    a = NULL, b = 2:3, terms = 2, correlated = FALSE
  ),
  "group slopes of missing inputs" =
    with_nested_groups(with_missing(calibration_problem("gaussian", sparse, 4, 2)), sparse, 2, 2),
  "group slopes of a missing input that also skips, in groups that show no slope" =
    with_nested_groups(with_missing(calibration_problem("gaussian", sparse, 4, skip = TRUE)), sparse, 2, 2),
  "monotone, two layers and skips" = with_signs(calibration_problem("binomial", sparse, c(4, 3), skip = TRUE), sparse),
  "monotone, with censored rows" = with_signs(calibration_problem("flexible", prior_normal(), 8, 2), prior_normal()),
  "monotone, with groups" =
    with_nested_groups(
      with_signs(calibration_problem("poisson", prior_normal(), 0), prior_normal()), prior_normal(), 2
    ),
  "missing inputs" = with_missing(calibration_problem("gaussian", prior_normal(), 4)),
  "missing inputs, groups and trials" =
    with_missing(with_nested_groups(calibration_problem("binomial", prior_normal(), 3), prior_normal())),
  "sparse prior, two layers" = calibration_problem("binomial", sparse, c(4, 3)),
  "sparse prior" = calibration_problem("gaussian", sparse, 8),
  "classes, student prior" = calibration_problem("categorical", prior_student(), 4, 3),
  "missing inputs, groups and skips" =
    with_missing(with_nested_groups(calibration_problem("gaussian", sparse, 4, 2, skip = TRUE), sparse)),
  "rotated, two layers and censored rows" = rotating(calibration_problem("flexible", sparse, c(4, 3), 2)),
  "rotated, missing inputs, group slopes and skips" = rotating(
    with_nested_groups(with_missing(calibration_problem("gaussian", sparse, 4, 2, skip = TRUE)), sparse, 2, 2)
  ),
  "a field in time" = with_field(calibration_problem("gaussian", prior_normal(), 4), series = TRUE),
  "a field on a map, with censored rows" = with_field(calibration_problem("flexible", prior_normal(), 4, 2)),
  "fields of classes, with groups" =
    with_field(with_nested_groups(calibration_problem("categorical", prior_normal(), 0, 3), prior_normal())),
  "rotated, with two fields and missing inputs" =
    rotating(with_field(with_missing(calibration_problem("negative_binomial", sparse, c(4, 3), 2)))),
  "rotated, monotone" = rotating(with_signs(calibration_problem("binomial", sparse, c(4, 3)), sparse))
)

for (name in names(problems)) {
  test_that(paste("the sampler leaves the joint distribution alone:", name), {
    expect_exact(problems[[name]], runs)
  })
}

test_that("so does its double-precision path", {
  expect_exact(problems[[1]], runs, single = FALSE)
})

# More runs are added until the fault shows, so that it need not show at once by luck.
expect_caught <- function(problem, sampled) {
  for (count in c(200, 800, 3200)) {
    p <- joint_test(problem, count, sampled = sampled)$p
    if (p < 1e-5) break
  }
  expect_lt(p, 1e-5)
}

# Each is a t statistic with 49 degrees of freedom, which passes 4.5 once in 24,000 times.
test_that("a long chain with many rejections keeps to its distribution", {
  expect_lt(max(abs(long_run_errors(problems[[1]], 0.3))), 4.5)
  expect_lt(max(abs(long_run_errors(calibration_problem("gaussian", prior_isotropic(1), 0), 1.2))), 4.5)
})

test_that("the test fails when a Gibbs step is wrong", {
  # Each is the slip of counting two values too many in one gamma conditional.
  wrong_noise <- wrong_rate <- problem <- problems[[1]]
  wrong_noise$family_parameters$shape <- problem$family_parameters$shape + 1
  wrong_rate$prior$pool_shapes <- problem$prior$pool_shapes + (problem$prior$pool_shapes > 0)
  expect_caught(problem, wrong_noise)
  expect_caught(problem, wrong_rate)
})

test_that("the test fails without the sparse prior's tails or its floors", {
  light <- unbounded <- problem <- problems[["sparse prior"]]
  light$prior$run_shape <- 1000
  unbounded$prior$floors[] <- 0
  expect_caught(problem, light)
  expect_caught(problem, unbounded)
})

# The joint test cannot see a wrong gradient, which only costs acceptance. Its error in a move is in proportion to the
# step, and so is the limit. A right one's falls faster, once the steps are too short to cross a transformation's knots.
test_that("short steps conserve the energy", {
  step <- 4e-6
  for (problem in problems[grep("rotated|sparse|group|missing|monotone|field", names(problems))]) {
    local_seed(1)
    state <- c(draw_from_prior(problem), fixed_tuning(problem, step, 24L))
    # The prior's largest counts would be beyond single precision.
    state$weights <- state$weights / 2
    problem$targets <- draw_targets(problem, state)
    expect_lt(median(abs(chain_from(problem, state, 500L)$draws$energy_error)), step / 40)
  }
})

test_that("a reach holds the moving parameters, and steps against it conserve the energy", {
  local_seed(1)
  problem <- problems[["flexible, with censored rows"]]
  moves <- problem$family_parameters$moves
  problem$family_parameters$reach[moves] <- 0.02
  # So near a wall, steps must be short.
  state <- c(draw_from_prior(problem), fixed_tuning(problem, 0.001, 96L))
  state$family_parameters[moves] <- exp(0.02)
  problem$targets <- draw_targets(problem, state)
  draws <- chain_from(problem, state, 500L)$draws
  expect_lt(median(abs(draws$energy_error)), 0.001)
  # The prior's other factor alone has a standard deviation of 0.1.
  logs <- log(matrix(draws$family_parameters, length(moves))[moves, ])
  expect_true(max(abs(logs)) < 0.05 && sd(logs) > 0.005)
})

test_that("the test fails when moving parameters have the wrong prior", {
  for (problem in some_of(problems[c("ordinal", "flexible, with censored rows")], 2)) {
    wrong <- problem
    wrong$family_parameters$rate <- problem$family_parameters$rate * ifelse(problem$family_parameters$moves, 4, 1)
    expect_caught(problem, wrong)
  }
})

test_that("the test fails when a shift changes the outputs, or imputations ignore the response", {
  wrong <- problem <- problems[["groups"]]
  wrong$shifts[[1]]$amounts[1] <- -1
  expect_caught(problem, wrong)
  wrong <- problem <- problems[["missing inputs"]]
  wrong$missing$trials[] <- 0
  expect_caught(problem, wrong)
})

test_that("the test fails when a field has the wrong prior", {
  wrong <- problem <- problems[["a field in time"]]
  wrong$field$range_rate <- 3
  expect_caught(problem, wrong)
})

test_that("the test fails when a covariance has the wrong degrees of freedom", {
  wrong <- problem <- problems[["group slopes"]]
  wrong$prior$shapes[unlist(problem$correlated_blocks)] <- 1
  expect_caught(problem, wrong)
})

test_that("whole fits pass simulation-based calibration, with warm-up and the default prior", {
  skip_if_not(slow_tests(), "a slow test")
  local_seed(3)
  # The truths come from the noise's usual prior, since that for a few rows would give noises of any size.
  local_binding("with_noise_shape", function(response, rows) response)
  for (case in list(list(prior_normal(), 8), list(prior_sparse(), 16))) {
    prior <- case[[1]]
    problem <- calibration_problem("gaussian", prior, case[[2]])
    prior$shape <- 3
    problem$prior <- prior_blocks(prior, problem$network)
    problem$family_parameters <- parameter_table(new_family("gaussian"), 1)
    # Ranks are uniform only for independent draws, and the inputs' shared scale moves slowly: hence the steps.
    ranks <- replicate(500, {
      truth <- draw_from_prior(problem)
      fit <- suppressWarnings(classes = "bayesmlp_units", quick_fit(
        problem$x[, 1:3], c(draw_targets(problem, truth) - problem$offsets),
        hidden = case[[2]], family = "gaussian", prior = prior, standardize = FALSE, seed = NULL,
        method = method_mcmc(chains = 1, warmup = 50, draws = 19, steps = 2000)
      ))
      c(
        sum(predict(fit, rbind(1:3 / 2), summary = FALSE) <
              c(plain_link(problem$network, rbind(1:3 / 2), truth$weights))),
        sum(fit$family_parameters < truth$family_parameters), rowSums(fit$precisions < truth$precisions)
      )
    })
    p <- apply(ranks, 1, function(rank) chisq.test(tabulate(rank + 1, 20))$p.value)
    expect_gt(min(p) * length(p), 0.0005)
  }
})
