data <- sine_data(200)

test_that("a response of numbers read as text is refused, with a value that is not one", {
  few <- rep_len(1:9, 200)
  cases <- list(
    "$1,200" = paste0("$", format(1200 * few, big.mark = ",", trim = TRUE)), "<LOD" = replace(few, 50, "<LOD"),
    "1,5" = paste0(few, ",5"), "10%" = paste0(10 * few, "%"), "n/a" = replace(rep(0:1, 100), 3, "n/a"),
    "1 000" = paste(few, "000"), "01/03/2020" = sprintf("%02d/03/2020", few)
  )
  for (shown in names(cases)) {
    for (y in list(cases[[shown]], factor(cases[[shown]]))) {
      error <- expect_error(bayesmlp(data["x"], y), "looks like (numbers|dates)")
      expect_match(gsub("\\s+", " ", conditionMessage(error)), paste0("has \"", shown, "\""), fixed = TRUE)
    }
    expect_identical(ncol(predict(quick_fit(data["x"], y, family = "categorical"))), nlevels(y))
  }
  expect_error(bayesmlp(data["x"], as.character(few / 2)), "looks like numbers")
})

test_that("labels that only hold digits are classes", {
  sets <- list(
    c("1st", "2nd", "3rd"), c("18-24", "25-34", "35+"), c("<5", "5-10", ">10"), c("A", "B", "1"), c("0", "1")
  )
  for (labels in c(sets, list(factor(1:3), ordered(c("0", "1", "2+"))))) {
    expect_silent(quick_fit(data["x"], rep_len(labels, 200)))
    expect_silent(quick_fit(y ~ f, cbind(data, f = rep_len(labels, 200))))
  }
})

test_that("a few codes of digits and a capital are classes, with a message", {
  grades <- rep_len(c("1", "2", "3", "5", "U"), 200)
  expect_message(fit <- quick_fit(data["x"], grades), "taken as 5 classes")
  expect_identical(fit$response$classes, sort(unique(grades)))
})

test_that("a predictor with many labels is refused as what it looks like", {
  refusal <- function(f) gsub("\\s+", " ", conditionMessage(expect_error(bayesmlp(y ~ f, cbind(data, f)))))
  expect_match(refusal(format(1001:1200, big.mark = ",")), "numbers read as text: row 1 has \"1,001\"")
  expect_match(
    refusal(format(as.Date("2020-01-12") + 1:200, "%d/%m/%Y")), "dates read as text: row 1 has \"13/01/2020\""
  )
  expect_match(refusal(c(1:199, "Total")), "row 200 has \"Total\".*row of totals")
  expect_match(refusal(paste(1:200, "kg")), "numbers read as text")
  expect_match(refusal(paste0("patient", 1:200)), "If it is an id")
  expect_warning(
    quick_fit(y ~ f, cbind(data, f = c("1,5", "2,5", "4", "8"))), "decimal comma", class = "bayesmlp_labels"
  )
})

test_that("a file gives the clean result, or a message that names the cause, however it was saved", {
  clean <- transform(data[1:40, ], x = round(1500 * x, 1), z = NULL, y = round(y, 2), shop = c("caf\u00e9", "bar"))
  lines <- function(rows = clean, ...) {
    utils::capture.output(utils::write.table(rows, row.names = FALSE, quote = FALSE, ...))
  }
  plain <- lines(sep = ",")
  fitted_to <- function(text, ..., end = "\n") {
    path <- withr::local_tempfile()
    writeLines(enc2utf8(text), path, sep = end, useBytes = TRUE)
    rows <- utils::read.csv(path, encoding = "UTF-8", ...)
    unname(stats::na.omit(predict(quick_fit(y ~ x + shop, rows, hidden = 0, method = "laplace"), rows))[1:40])
  }
  skip_if_not(l10n_info()$`UTF-8`)
  expected <- fitted_to(plain)
  expect_equal(fitted_to(plain, end = "\r\n"), expected)
  expect_equal(fitted_to(c(plain, ",,", ",,")), expected)
  expect_equal(fitted_to(c(plain, ",,"), stringsAsFactors = TRUE), expected)
  expect_equal(fitted_to(paste0(plain, ",")), expected)
  expect_equal(fitted_to(replace(plain, 2, sub("\u00e9", "e\u0301", plain[2]))), expected)
  expect_error(fitted_to(lines(sep = ";")), "Its only column is \"x.y.shop\"")
  expect_error(fitted_to(c("Sales by shop,,", plain)), "Its 3 columns include \"Sales.by.shop\"")
  expect_error(fitted_to(lines(sep = ";", dec = ","), sep = ";"), "decimal comma")
  expect_error(fitted_to(c(plain, plain[1:3])), "row 41 has \"y\"")
  expect_error(fitted_to(c(plain, "Total,3.2,")), "row of\\s+totals")
})
