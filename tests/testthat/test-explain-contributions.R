data <- mixed_data()

# nolint start: object_usage_linter.
expect_adds_up <- function(fit, rows, ...) {
  shares <- contributions(fit, rows, ..., type = "link")
  link <- as.matrix(predict(fit, rows, type = "link", ...))
  totals <- tapply(shares$estimate, list(shares$row, shares$output %||% rep(1, nrow(shares))), sum)
  expect_lt(max(abs(sweep(totals, 2, attr(shares, "baseline"), `+`) - link)), 1e-6)
  if (has_uncertainty(fit)) {
    expect_true(all(shares$lower <= shares$upper) && any(shares$lower < shares$upper))
  } else {
    expect_true(all(is.na(c(shares$lower, shares$upper))))
  }
  invisible(shares)
}
# nolint end

# By the definition: every set of terms, over every background row. Gives terms x outputs.
exact_shapley <- function(f, row, background, owners) {
  terms <- max(owners)
  sets <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), terms)))
  worth <- do.call(rbind, lapply(asplit(sets, 1), function(set) {
    background[, set[owners]] <- rep(row[set[owners]], each = nrow(background))
    colMeans(as.matrix(f(background)))
  }))
  do.call(rbind, lapply(seq_len(terms), function(term) {
    gains <- worth[sets[, term], , drop = FALSE] - worth[!sets[, term], , drop = FALSE]
    colSums(gains / terms / choose(terms - 1, rowSums(sets)[!sets[, term]]))
  }))
}

test_that("walks in every order give the exact Shapley values of random networks", {
  for (seed in seq_len(if (slow_tests()) 300 else 30)) {
    case <- random_case(seed)
    local_seed(seed)
    owners <- as.integer(factor(sample(3, ncol(case$x), TRUE)))
    orders <- as.matrix(expand.grid(rep(list(seq_len(max(owners))), max(owners))))
    orders <- t(orders[apply(orders, 1, anyDuplicated) == 0, , drop = FALSE])
    background <- matrix(rnorm(2 * ncol(case$x)), 2)
    walks <- list(
      starts = t(background[rep(1:2, each = ncol(orders)), , drop = FALSE]), orders = cbind(orders, orders),
      owners = owners, start_rows = integer()
    )
    skips <- weight_table(case$net)$kind == "skip"
    networks <- list(
      weights = cbind(coef(case$net)), first = 1, last = 2 * ncol(orders), parameters = matrix(0, 0, 1),
      direct = cbind(if (any(skips)) coef(case$net)[skips] else numeric(ncol(case$x) * case$net$outputs)),
      added = matrix(0, nrow(case$x), 0), added_at_starts = matrix(0, 1, 0)
    )
    checked <- unique(c(1, sample(nrow(case$x), 1), nrow(case$x)))
    expected <- do.call(rbind, lapply(checked, function(i) {
      c(exact_shapley(function(x) plain_link(case$net, x), case$x[i, ], background, owners))
    }))
    for_each_instruction_set(function() {
      values <- core_shapley(case$net, networks, case$x, walks, 2L)[, -1, , ]
      expect_equal(matrix(values, nrow(case$x))[checked, , drop = FALSE], expected)
    })
  }
})

for (family in some_of(names(family_responses), 2, 1)) {
  test_that(paste("shares add up under every method, with missing values and unseen levels:", family), {
    formula <- reformulate(c("gappy", "splines::ns(z, 2)", "kind"), family_responses[[family]])
    rows <- transform(data[1:8, ], kind = replace(as.character(kind), 2:3, "new"))
    for (method in methods_for(family)) {
      fit <- suppressWarnings(quick_fit(formula, data, family = family, method = method, na.action = na.pass))
      shares <- expect_adds_up(fit, rows, new_levels = "average")
      expect_named(shares, c("row", "term", "estimate", "lower", "upper", if (fit$network$outputs > 1) "output"))
      expect_identical(unique(shares$term), c("gappy", "splines::ns(z, 2)", "kind"))
    }
  })
}

test_that("a linear model's shares are its coefficients times the centred columns", {
  formula <- number ~ x + poly(z, 2) + kind
  fit <- bayesmlp(formula, data, weights = copies, hidden = 0, method = method_map(1e-12))
  expected <- predict(lm(formula, data[rep(seq_len(nrow(data)), data$copies), ]), data, type = "terms")
  shares <- contributions(fit)
  expect_equal(shares$estimate, c(t(expected)), tolerance = 1e-5)
  expect_equal(attr(shares, "baseline"), attr(expected, "constant"), tolerance = 1e-6)

  for (method in c("mcmc", "laplace")) {
    fit <- quick_fit(number ~ x + kind, data, hidden = 0, method = method)
    ends <- predict(fit, data.frame(x = c(mean(data$x), 2), kind = "a"), summary = FALSE)
    share <- contributions(fit, data.frame(x = 2, kind = "c"), level = 0.8)[1, ]
    expect_equal(share$estimate, unname(diff(predict(fit, data.frame(x = c(mean(data$x), 2), kind = "a")))))
    change <- ends[, 2] - ends[, 1]
    expect_equal(
      c(share$lower, share$upper) - share$estimate, quantile(change - mean(change), c(0.1, 0.9), names = FALSE),
      tolerance = 1e-5
    )
  }
})

test_that("estimates and intervals are close to those of each draw's exact values", {
  for (method in list(method_mcmc(2, 100, 250), method_laplace(modes = 2))) {
    fit <- quick_fit(number ~ x + z + exposure, data, method = method)
    x <- as.matrix(data[c("x", "z", "exposure")])
    row <- c(2, 0.9, 1.2)
    exact <- exact_shapley(function(x) t(predict(fit, as.data.frame(x), summary = FALSE)), row, x, 1:3)
    shares <- contributions(fit, data.frame(x = 2, z = 0.9, exposure = 1.2), level = 0.9)
    ends <- apply(exact, 1, quantile, c(0.05, 0.95))
    expect_lt(max(abs(shares$estimate - rowMeans(exact)) / diff(ends)), 0.05)
    expect_lt(max(abs(log((shares$upper - shares$lower) / diff(ends)))), 0.15)
  }
})

test_that("groups and offsets are terms, and the baseline is the training rows' mean", {
  fit <- quick_fit(count ~ x + (1 | site) + offset(log(exposure)), data, family = "poisson")
  rows <- transform(data[1:3, ], site = c("A", "B", "elsewhere"))
  shares <- expect_adds_up(fit, rows)
  own <- split(shares, shares$term)
  expect_setequal(names(own), c("x", "(1 | site)", "offset(log(exposure))"))
  expect_equal(own$`offset(log(exposure))`$upper, log(rows$exposure) - mean(log(data$exposure)))
  expect_equal(diff(own$`(1 | site)`$estimate)[1], diff(ranef(fit)$site[c("A", "B"), 1]))
  widths <- with(own$`(1 | site)`, upper - lower)
  expect_gt(widths[3], max(widths[1:2]))
  expect_equal(attr(shares, "baseline"), mean(predict(fit, type = "link")), tolerance = 0.02)
  expect_adds_up(quick_fit(grade ~ (1 | site) + (1 | kind), data, family = "categorical"), data[1:3, ])
  expect_adds_up(quick_fit(as.matrix(data[1:2]), data$number, offset = data$z), data[1:3, 1:2], offset = 1:3)
})

test_that("a missing value's share is unsure, and a row that cannot be predicted has none", {
  rows <- data.frame(gappy = c(0, NA), z = 0.9)
  # So strong an effect that its own uncertainty hardly counts.
  strong <- transform(mixed_data(400), number = number + 10 * x)
  fit <- quick_fit(number ~ gappy + z, strong, hidden = 0, method = "laplace", na.action = na.pass)
  widths <- with(subset(contributions(fit, rows, level = 0.8), term == "gappy"), upper - lower)
  slope <- unname(diff(predict(fit, data.frame(gappy = 0:1, z = 0.9))))
  # From 61 imputations, a width is good to a tenth.
  expect_lt(abs(log(widths[2] / slope / diff(quantile(strong$x, c(0.1, 0.9), names = FALSE)))), 0.45)
  expect_lt(widths[1], widths[2] / 10)
  strict <- suppressMessages(quick_fit(number ~ gappy + z, data, na.action = na.exclude))
  expect_identical(is.na(contributions(strict, rows)$estimate), rep(c(FALSE, TRUE), each = 2))
  expect_identical(is.na(contributions(strict)$estimate), rep(is.na(data$gappy), each = 2))
  expect_identical(nrow(contributions(strict, rows[0, ])), 0L)
  expect_message(
    contributions(suppressMessages(quick_fit(number ~ gappy, data, na.action = na.omit))), "only the 75 rows"
  )
})

test_that("a row's shares depend on no other row, thread or random stream", {
  fit <- quick_fit(number ~ gappy * z + kind, data, na.action = na.pass)
  local_seed(1)
  stream <- .Random.seed
  all <- contributions(fit, data[1:20, ], cores = 2)
  expect_identical(.Random.seed, stream)
  for (i in 1:2) expect_equal(contributions(fit, data[i, ], cores = 1)[3:5], all[all$row == i, 3:5], ignore_attr = TRUE)
})

test_that("on Friedman's function the shares follow the true function's own", {
  rows <- friedman_data(1000)
  shares <- contributions(quick_fit(y ~ ., rows, hidden = 20), rows[1:30, ])
  x <- as.matrix(rows[1:5])
  truth <- apply(x[1:30, ], 1, function(row) c(exact_shapley(friedman_mean, row, x, 1:5), numeric(5)))
  expect_gt(cor(shares$estimate, c(truth)), 0.95)
})

test_that("the plots draw the table's own numbers, and labels stay text", {
  names(data)[1] <- "dose {mg}"
  shares <- contributions(quick_fit(number ~ `dose {mg}` + log(z) + kind + (1 | site), data), data[11:40, ])
  one <- plot(shares, row = "12")
  expect_equal(ggplot2::layer_data(one, 2)$xmax, shares$upper[shares$row == 2])
  labels <- ggplot2::layer_scales(one)$y$get_labels()
  expect_true(all(paste0(c("kind = ", "(1 | site) = "), c(as.character(data$kind[12]), data$site[12])) %in% labels))
  expect_match(labels, "dose {mg}", fixed = TRUE, all = FALSE)
  points <- ggplot2::layer_data(plot(subset(shares, term != "kind")), 2)
  expect_equal(points$x, shares$estimate[shares$term != "kind"])
  expect_identical(points$alpha > 0.5, with(shares[shares$term != "kind", ], lower > 0 | upper < 0))
  expect_identical(class(shares[c("term", "estimate")]), "data.frame")
  expect_error(plot(shares, row = 31), "from 1 to 30")
  expect_error(plot(rbind(shares, shares)), "twice")
  expect_error(plot(setNames(shares, toupper(names(shares)))), "needs the table's columns")
  expect_identical(distinct_numbers(c(2000.312, 2000.468)), c("2000.31", "2000.47"))

  classes <- contributions(quick_fit(Species ~ ., iris, method = "map"), iris[1:3, ])
  for (row in list(NULL, 2)) expect_identical(nlevels(ggplot2::layer_data(plot(classes, row))$PANEL), 3L)
})
