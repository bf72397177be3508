# A linear model with a process on a map, or in time. Some `pairs` of rows may lie side by side.
field_data <- function(rows = 200, series = FALSE, seed = 1, pairs = 0) {
  local_seed(seed)
  data <- data.frame(x = rnorm(rows), a = runif(rows, 0, 50), b = if (series) 0 else runif(rows, 0, 50))
  partners <- rows / 2 + seq_len(pairs)
  data[seq_len(pairs), c("a", "b")] <- list(data$a[partners] + runif(pairs, 0.01, 0.05), data$b[partners])
  field <- crossprod(chol(exp(-as.matrix(dist(data[c("a", "b")])) / 8)), rnorm(rows))
  cbind(data, y = 3 + data$x + 2 * c(field) + rnorm(rows), site = sample(letters[1:5], rows, TRUE))
}

# The posterior of the dense process with a flat prior on its linear mean, on a grid of its three scales. Their priors
# are the manual's. The grid goes down to little noise, since a process of short range can stand in for it.
# The `new` rows' means come with their SDs.
dense_posterior <- function(data, new, power) {
  all <- rbind(data[c("x", "a", "b")], new)
  own <- seq_len(nrow(data))
  distances <- as.matrix(dist(all[c("a", "b")]))
  least <- quantile(apply(distances[own, own] + diag(Inf, nrow(data)), 1, min), 0.05) / 2
  x <- cbind(1, all$x)
  steps <- function(from, to, count) exp(seq(log(from), log(to), length.out = count))
  found <- do.call(rbind, lapply(steps(1, 300, 18), function(range) {
    kernel <- exp(-distances / range)
    basis <- eigen(kernel[own, own], TRUE)
    turned <- crossprod(basis$vectors, cbind(data$y, x[own, ], kernel[own, -own]))
    t(apply(expand.grid(sd = steps(0.8, 12, 24), sigma = steps(0.03, 2, 48)), 1, function(scales) {
      variances <- scales[["sd"]]^2 * basis$values + scales[["sigma"]]^2
      products <- crossprod(turned / sqrt(variances))
      covariance <- solve(products[2:3, 2:3])
      slopes <- covariance %*% products[2:3, 1]
      left <- x[-own, ] - scales[["sd"]]^2 * products[-(1:3), 2:3]
      rough <- (least / range)^power
      log_prior <- log(scales[["sd"]]) + log(0.05) / 2 * scales[["sd"]] / sd(data$y) + log(rough) + log(0.05) * rough
      precision <- (sd(data$y) / scales[["sigma"]])^2
      log_prior <- log_prior + log(precision) / 2 - 0.002 * precision
      c(
        log_prior - (sum(log(variances)) - log(det(covariance)) + products[1, 1] - sum(slopes * products[2:3, 1])) / 2,
        slopes[2], left %*% slopes + scales[["sd"]]^2 * products[-(1:3), 1], log(c(scales[["sd"]], range)),
        covariance[2, 2],
        scales[["sd"]]^2 - scales[["sd"]]^4 * diag(products)[-(1:3)] + rowSums(left %*% covariance * left), 0, 0
      )
    }))
  }))
  weights <- prop.table(exp(found[, 1] - max(found[, 1])))
  means <- found[, 1 + seq_len(nrow(new) + 3)]
  moments <- colSums(weights * (means^2 + found[, -seq_len(nrow(new) + 4)]))
  list(mean = colSums(weights * means), sd = sqrt(moments - colSums(weights * means)^2))
}

for (series in c(TRUE, FALSE)) {
  for (method in c("mcmc", "laplace")) {
    test_that(paste("the posterior is the dense process's,", if (series) "in time," else "on a map,", "by", method), {
      # Laplace takes one value of the noise, which on a map only close pairs can tell from the process.
      data <- field_data(series = series, pairs = if (method == "laplace" && !series) 50 else 0)
      # Training places, places between them and one far off.
      new <- rbind(data[1:10, c("x", "a", "b")], field_data(10, series, 2)[c("x", "a", "b")], list(0, 500, 0))
      exact <- dense_posterior(data, new, if (series) 0.5 else 1)
      fit <- quick_fit(
        if (series) y ~ x + gp(a) else y ~ x + gp(a, b), data, hidden = 0, family = "gaussian",
        method = if (method == "mcmc") method_mcmc(2, 100, 3000, 4) else method
      )
      draws <- cbind(
        c(diff(t(predict(fit, data.frame(x = 0:1), summary = FALSE, re.form = NA)))),
        predict_far(fit, new, summary = FALSE), t(log(gp_scales(with_drawn_terms(fit))))
      )
      errors <- abs(colMeans(draws) - exact$mean) / exact$sd
      ratios <- abs(log(apply(draws, 2, sd) / exact$sd))
      # The scales' posterior is skewed, which Laplace cannot follow, and the place far off rests on them.
      settled <- 1:21
      expect_lt(max(errors[settled]), 0.5)
      expect_lt(mean(errors[settled]), 0.15)
      expect_lt(max(ratios[settled]), 0.2)
      expect_lt(max(errors[-settled]), if (method == "mcmc") 0.4 else 1)
      expect_lt(max(ratios[-settled]), if (method == "mcmc") 0.4 else 0.8)
      expect_equal(summary(fit)$gp$estimate, exp(unname(apply(draws[, 23:24], 2, median))), tolerance = 0.01)
    })
  }
}

test_that("the neighbours are the nearest earlier places, and the core's root is Vecchia's", {
  fit <- quick_fit(y ~ gp(a, b), field_data(60), hidden = 0, family = "gaussian")
  graph <- place_graph(fit$design$gp, fit$design$gp$places)
  distances <- as.matrix(dist(t(graph$coordinates)))
  nearest <- vapply(11:60, function(place) {
    mean(head(order(distances[place, 1:(place - 1)]), 10) %in% graph$neighbours[, place])
  }, 1)
  expect_gt(mean(nearest), 0.99)
  expect_equal(core_field_values(graph, diag(60), rep(3, 60)), solve(plain_root(graph, 3)), tolerance = 1e-6)
})

test_that("intervals widen away from the training rows, and new places are drawn together", {
  fit <- quick_fit(y ~ x + gp(a), field_data(100, TRUE), hidden = 0, family = "gaussian", method = "laplace")
  rows <- data.frame(x = 0, a = c(25, 52, 500, 500.01, 5000))
  draws <- predict(fit, rows, summary = FALSE)
  expect_false(is.unsorted(predict(fit, rows[1:3, ], se.fit = TRUE)$se.fit))
  expect_gt(cor(draws[, 3], draws[, 4]), 0.98)
  expect_lt(cor(draws[, 3], draws[, 5]), 0.7)
  expect_equal(predict(fit, rows[5, ]), predict(fit, rows["x"], re.form = NA)[5], tolerance = 0.02)
})

test_that("each level of `by` has a process of its own", {
  local_seed(1)
  data <- expand.grid(t = 1:40, id = c("up", "down"))
  data$y <- ifelse(data$id == "up", 1, -1) * sin(data$t / 4) + rnorm(80, sd = 0.1)
  fit <- quick_fit(y ~ gp(t, by = id), data, hidden = 0, family = "gaussian", method = "laplace")
  rows <- data.frame(t = 6.5, id = c("up", "down", "other"))
  found <- predict(fit, rows, se.fit = TRUE)
  expect_equal(unname(found$fit), c(1, -1, 0), tolerance = 0.3)
  expect_gt(found$se.fit[3], 2 * found$se.fit[1])
})

test_that("dates, their order and their units change nothing but the range's units", {
  data <- transform(field_data(80, TRUE), a = round(a))
  fit_to <- function(values, order = 1:80) {
    quick_fit(y ~ x + gp(a), transform(data, a = values)[order, ], hidden = 0, family = "gaussian", method = "laplace")
  }
  plain <- fit_to(data$a)
  dates <- as.Date("2020-01-01") + data$a
  expect_lt(nrow(plain$design$gp$places), 52)
  expect_equal(summary(fit_to(dates))$gp, summary(plain)$gp, tolerance = 1e-3)
  expect_equal(summary(fit_to(as.POSIXct(dates)))$gp / c(1, 86400), summary(plain)$gp, tolerance = 1e-3)
  expect_equal(fitted(fit_to(data$a, 80:1))[80:1], fitted(plain), tolerance = 1e-3)
})

test_that("a dot leaves the term's variables out of the network, and update() keeps gp(.)", {
  data <- field_data(40)[c("x", "a", "b", "y")]
  expect_identical(quick_fit(y ~ . + gp(a, b), data)$design$columns, "x")
  expect_setequal(quick_fit(y ~ . + a + gp(a), data)$design$columns, c("x", "a", "b"))
  fit <- without_misfit(bayesmlp(y ~ . + gp(.), data, hidden = 0, method = "laplace", seed = shifted(1)))
  expect_identical(dim(without_misfit(update(fit, . ~ . - b))$design$gp$places), c(40L, 2L))
})

test_that("gp(.) learns from near-duplicates", {
  local_seed(1)
  originals <- data.frame(matrix(runif(500), 100), y = rnorm(100))
  copies <- function() originals + cbind(matrix(rnorm(500, sd = 0.002), 100), rnorm(100, sd = 0.2))
  fit <- quick_fit(y ~ . + gp(.), rbind(copies(), copies()), hidden = 0, family = "gaussian", method = "laplace")
  expect_lt(sd(predict_far(fit, copies()) - originals$y), 0.4)
})

test_that("contributions have the term's share, and add up", {
  data <- field_data(80)
  fit <- quick_fit(y ~ x + gp(a, b), data, family = "gaussian")
  shares <- contributions(fit, data[1:5, ])
  totals <- c(rowsum(shares$estimate, shares$row)) + attr(shares, "baseline")
  expect_equal(totals, unname(fitted(fit)[1:5]), tolerance = 0.01)
  added <- fitted(fit) - predict(fit, re.form = NA)
  expect_equal(shares$estimate[shares$term == "gp(a, b)"], unname(added - mean(added))[1:5])
})

test_that("a saved chain carries on with its field", {
  data <- field_data(60)
  run <- function(draws, ...) {
    quick_fit(y ~ x + gp(a, b), data, family = "gaussian", method = method_mcmc(2, 30, draws, 10, ...))
  }
  fit <- unserialize(serialize(run(20), NULL))
  longer <- suppressWarnings(continue_sampling(fit, 10), classes = "bayesmlp_warning")
  expect_identical(longer$fields[, c(1:20, 31:50)], fit$fields)
  expect_equal(longer$chains$log_likelihood[25], c(logLik(longer, 25)), tolerance = 1e-6)
  expect_identical(run(20, checkpoint = withr::local_tempfile())$fields, fit$fields)
})

test_that("other packages get the term's variables, and estimates that would mislead are refused", {
  data <- field_data(60)
  fit <- quick_fit(y ~ x + gp(a, b), data, family = "gaussian", method = "laplace")
  expect_identical(glance(fit)$log_evidence, NA_real_)
  expect_error(slim(fit), "training rows' places")
  expect_error(evidence(fit), "kfold")
  skip_if_not_installed("loo")
  expect_error(loo::loo(fit), "kfold")
  expect_lt(suppressWarnings(loo::kfold(fit, K = 2))$estimates[1], sum(log_predictive(fit)))
  skip_without_marginaleffects()
  grid <- marginaleffects::predictions(fit, marginaleffects::datagrid(x = 0:1))
  expect_true(all(c("a", "b") %in% names(grid)))
})

test_that("bad terms and places get errors that name the cause", {
  data <- field_data(30)
  fit_with <- function(formula, rows = data, ...) quick_fit(formula, rows, hidden = 0, family = "gaussian", ...)
  expect_error(fit_with(y ~ x + gp(a, b), transform(data, b = replace(b, 3, NA)), na.action = na.pass), "`b`.*row 3")
  expect_error(fit_with(y ~ x + gp(a, b), transform(data, b = replace(b, 3, NA))), "`b`.*row 3")
  expect_error(fit_with(y ~ x + gp(site)), "`site` must be a number")
  expect_error(fit_with(y ~ x + gp(a, k = 5)), "not understood")
  expect_error(fit_with(y ~ gp(a) + gp(b)), "one `gp\\(\\)` term")
  expect_error(fit_with(y ~ x:gp(a)), "stands by itself")
  expect_error(fit_with(y ~ x + gp(y)), "response")
  expect_error(fit_with(y ~ x + gp(a), transform(data, a = 1:2)), "three distinct places")
  expect_error(fit_with(y ~ x + gp(a), method = "map"), "not available")
  expect_warning(fit_with(y ~ x + gp(a, I(1000 * b))), class = "bayesmlp_gp_units")
  expect_error(predict(fit_with(y ~ x + gp(a)), data["x"]), "lacks the column `a`")
})
