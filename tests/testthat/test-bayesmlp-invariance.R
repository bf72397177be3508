# Rewrites a random data frame in ways that should not matter, and compares the fits.

random_table <- function(family) {
  rows <- sample(60:120, 1)
  data <- data.frame(
    a = round(1000 * rnorm(rows)), b = round(exp(6 + 2 * rnorm(rows))), day = as.Date("2020-01-01") + sample(900, rows),
    group = factor(sample(c("p", "q", "r"), rows, TRUE)), flag = runif(rows) < 0.4, times = sample(3, rows, TRUE)
  )
  link <- data$a / 1500 + (data$group == "q") - data$flag / 2
  data$y <- switch(family,
    binomial = factor(runif(rows) < plogis(link)),
    gamma = exp(link + rnorm(rows)),
    flexible = pmax(exp(link + rnorm(rows)) - 1, 0),
    ordinal = ,
    categorical = cut(link + rnorm(rows), c(-Inf, -0.5, 0.5, Inf)),
    tweedie = draw_tweedie(exp(link)), # nolint: object_usage_linter.
    zero_inflated = rpois(rows, exp(2 + link / 2)) * (runif(rows) < 0.6),
    poisson = ,
    negative_binomial = rpois(rows, exp(1 + link)),
    link + rnorm(rows)
  )
  data
}

# Each gives the same inputs to the network, up to rounding.
rewrites <- list(
  units = function(data) transform(data, a = 1e-7 * a + 3e-3, b = 1e6 * b - 5e9),
  integers = function(data) transform(data, a = as.integer(a), b = I(b), times = as.numeric(times)),
  text = function(data) transform(data, group = as.character(group), flag = ifelse(flag, "yes", "no")),
  ordered = function(data) transform(data, group = ordered(group, c("none", levels(group), "other"))),
  times = function(data) transform(data, day = as.POSIXct(day), a = as.difftime(a, units = "days")),
  columns = function(data) cbind(note = NA, rev(data)),
  tibble = tibble::as_tibble,
  data.table = function(data) if (rlang::is_installed("data.table")) data.table::as.data.table(data) else data,
  integer64 = function(data) if (rlang::is_installed("bit64")) transform(data, b = bit64::as.integer64(b)) else data
)

formula <- y ~ a + b + day + group + flag
families <- setdiff(names(family_definitions()), "multilabel")

for (seed in if (slow_tests()) 1:100 else some_of(1:12, 3)) {
  family <- families[seed %% length(families) + 1]

  test_that(paste("units, classes and containers give the network the same problem:", family, seed), {
    local_seed(seed)
    data <- random_table(family)
    fit_to <- function(rows) quick_fit(formula, rows, weights = times, family = family, method = method_mcmc(1, 5, 5))
    expected <- core_problem(fit_to(data))
    for (rewrite in rewrites) {
      fit <- fit_to(rewrite(data))
      expect_equal(core_problem(fit), expected, ignore_attr = TRUE, tolerance = 1e-6)
      # Five draws can be too wide for a mean.
      suppressWarnings(classes = "bayesmlp_wide_posterior", {
        expect_equal(unname(predict(fit, rewrite(data))), unname(predict(fit)))
      })
    }
    # The hidden layer's compression, too, is the same for weights as for copies in any order.
    copies <- transform(data[sample(rep(seq_len(nrow(data)), data$times)), ], times = 1)
    expect_equal(fit_to(copies)$scaling, fit_to(data)$scaling)
  })

  test_that(paste("row order, level order and copies for weights give the same posterior:", family, seed), {
    local_seed(seed)
    data <- random_table(family)
    copies <- transform(data[rep(seq_len(nrow(data)), data$times), ], times = 1)
    # A linear model has one mode, so its fits can be compared closely. But with outliers and a noise that varies, it
    # has several, so there the errors at the same weights are compared.
    if (family == "heteroscedastic") {
      errors <- lapply(list(data, data[sample(nrow(data)), ], copies), function(rows) {
        fit <- quick_fit(formula, rows, weights = times, family = family, hidden = 0, method = method_mcmc(1, 1, 1, 1))
        core_gradient(core_problem(fit), sin(seq_len(nrow(fit$parameters))) / 2, FALSE)
      })
      return(expect_equal(errors[2:3], errors[c(1, 1)]))
    }
    for (method in list(method_laplace(modes = 1), method_map(0.01, starts = 1))[c(TRUE, family != "flexible")]) {
      scores <- function(rows) {
        log_predictive(quick_fit(formula, rows, weights = times, family = family, hidden = 0, method = method), data)
      }
      expected <- scores(data)
      expect_equal(scores(data[sample(nrow(data)), ]), expected, tolerance = 1e-3)
      expect_equal(scores(copies), expected, tolerance = 1e-3)
      if (is.factor(data$y)) {
        expect_equal(scores(transform(data, y = factor(y, rev(levels(y))))), expected, tolerance = 1e-3)
      }
    }
  })

  test_that(paste("which level comes first does not matter:", family, seed), {
    local_seed(seed)
    data <- random_table(family)
    # Where a level lacks a class, no prior is wide enough not to matter.
    if (is.factor(data$y)) {
      pairs <- expand.grid(group = levels(data$group), y = levels(data$y))
      data[seq_len(nrow(pairs)), names(pairs)] <- pairs
    }
    relevelled <- lapply(levels(data$group), function(first) transform(data, group = relevel(group, first)))
    # Under the default prior, the network's sums have a covariance that depends on the inputs by their products alone.
    products <- lapply(relevelled, function(rows) {
      fit <- quick_fit(formula, rows, weights = times, family = family, method = method_mcmc(1, 5, 5))
      tcrossprod(core_problem(fit)$x)
    })
    # Other priors treat the first level apart, so they must be wide.
    links <- lapply(relevelled, function(rows) {
      predict(type = "link", se.fit = TRUE, quick_fit(
        formula, rows, weights = times, family = family, hidden = 0, method = "laplace", prior = prior_isotropic(1e-3)
      ))
    })
    for (other in 2:3) {
      expect_equal(products[[other]], products[[1]])
      # With a second output for the noise, two searches may end at different modes, or on different scales.
      if (family %in% c("flexible", "heteroscedastic")) next
      expect_lt(max(abs(links[[other]]$fit - links[[1]]$fit) / links[[1]]$se.fit), 0.01)
    }
  })
}
