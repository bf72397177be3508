# The probability that each term matters and its marks in summary(), by the plain call on simulated data.
source("harness.R")

kinds <- c("line", "curve", "interaction", "interaction", "factor", rep("useless", 7))

simulated <- function(rows, response) {
  data <- data.frame(matrix(stats::rnorm(rows * 12), rows))
  data[c(5, 12)] <- replicate(2, factor(sample(letters[1:3], rows, TRUE)), simplify = FALSE)
  # One useless input correlates with a real one.
  data$X6 <- 0.6 * data$X1 + 0.8 * data$X6
  link <- data$X1 + 1.3 * cos(1.5 * data$X2) + data$X3 * data$X4 + 1.8 * (data$X5 == "b")
  data$y <- if (response == "number") stats::rnorm(rows, link) else stats::runif(rows) < stats::plogis(2 * link - 2)
  data
}

runs <- rbind(
  cases(seed = 11:20, rows = 100, response = "number"), cases(seed = 11:13, rows = c(300, 1000), response = "number"),
  cases(seed = 11:13, rows = c(300, 1000), response = "class")
)
record("term-tests", runs, function(seed, rows, response) {
  set.seed(seed)
  fit <- fit_noting_warnings(y ~ ., simulated(rows, response), seed = seed)
  effects <- summary(fit)$effects
  notes <- effects$note[!duplicated(effects$term)]
  table <- relevance(fit)
  table <- table[match(paste0("X", 1:12), table$term), ]
  data.frame(
    kind = kinds, probability = table$probability, reaches_zero = table$lower == 0, curved = grepl("curved", notes),
    interacts = grepl("interacts", notes)
  )
})
