data <- transform(sine_data(100), wage = exp(y))[c("wage", "x", "z")]
messages <- function(rows, formula = wage ~ .) {
  told <- capture_messages(quick_fit(formula, rows, hidden = 0, method = method_map(1, starts = 1)))
  gsub("\\s+", " ", toString(told))
}

test_that("under a dot, a row number or an id is named", {
  local_seed(1)
  ids <- list(X = 1:100, row = sort(sample(1000, 100)), key = 5000 + sample(100), customer_id = sample(1e7, 100))
  for (name in names(ids)) expect_match(messages(cbind(data, ids[name])), paste0("`", name, "` looks like a row"))
  expect_identical(messages(cbind(data, income = sample(1e5, 100), age = sample(20:70, 100, TRUE))), "")
  # It was chosen.
  expect_identical(messages(cbind(data, t = 1:100), wage ~ t + x), "")
})

test_that("under a dot, a column that restates the response is named", {
  restated <- "`copy` is almost a copy of the response"
  copies <- with(data, list(log(wage), round(-12 * wage, 1), cut(rank(wage), 4), wage > median(wage)))
  for (copy in copies) expect_match(messages(cbind(data, copy)), restated)
  expect_match(messages(transform(data, copy = wage), log(wage) ~ .), restated)
  classes <- transform(data, wage = ifelse(wage > median(wage), "high", "low"))
  for (copy in list(data$wage, 0 + (classes$wage == "high"))) expect_match(messages(cbind(classes, copy)), restated)

  expect_identical(messages(transform(data, copy = log(wage) + z / 4)), "")
  sorted <- classes[order(classes$wage), ]
  expect_identical(messages(transform(sorted, arm = z > 0, rare = seq_along(z) == 1)), "")
})

test_that("value labels on a number are pointed out, unless the formula converts it", {
  skip_if_not_installed("haven")
  data$region <- haven::labelled(rep_len(1:3, 100), c(North = 1, Centre = 2, South = 3))
  expect_match(messages(data), "`region` has labels for its values.*as_factor")
  expect_match(messages(data, region ~ x), "`region` has labels")
  expect_identical(messages(data, wage ~ haven::as_factor(region)), "")
  expect_identical(messages(transform(data, region = haven::labelled(rep(1:2, 50), c(Man = 1, Woman = 2)))), "")
})

test_that("dates as text are pointed out, however they are written", {
  days <- as.POSIXct("2014-10-13 10:35", tz = "UTC") + 8e6 * rep(1:20, 5)
  formats <- c(
    "%Y-%m-%d", "%Y%m%dT000000", "%Y%m%d %H%M", "%d%b%Y", "%d%b%Y:%H:%M:%S", "%b %Y", "%b-%y", "%Y-%m", "%m/%Y", "%YQ1",
    "%Y-W%U", "%a, %d %b %Y", "%H:%M:%S"
  )
  withr::local_locale(c(LC_TIME = "C"))
  for (format in formats) {
    expect_warning(messages(cbind(data, day = format(days, format))), "looks\\slike\\sdates", label = format)
  }
  expect_silent(messages(cbind(data, kind = c("18-24", "25-34", "Marina 12", "A1", "May"))))
})

test_that("a file that was read with the wrong separator is recognised by its only column", {
  fit <- quick_fit(wage ~ ., data, hidden = 0, method = "laplace")
  for (separator in c(";", "\t", "|")) {
    misread <- read.csv(text = capture.output(write.table(data, sep = separator, row.names = FALSE, quote = FALSE)))
    expect_error(bayesmlp(wage ~ ., misread), "`wage`, which is not in.*another\\sseparator")
    expect_error(predict(fit, misread), "lacks.*another\\sseparator")
  }
})
