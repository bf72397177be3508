# A sigmoid for each output: one output for the binomial family, several for multilabel.

binomial_definition <- function() {
  list(
    outputs = list(family_output("mean", "logit")),
    support = "trials",
    describe = describe_binomial,
    encode = encode_binomial,
    marginalise = moderate_logits,
    log_density = binomial_log_density,
    variance = function(mixture, mean) mean * (1 - mean),
    tails = function(mixture, observed) {
      trials <- observed$trials
      above <- function(count) {
        array(stats::pbinom(count, trials, stats::plogis(mixture$mean), lower.tail = FALSE), dim(mixture$mean))
      }
      successes <- c(round(observed$targets * trials))
      if (any(trials > 1)) list(from = above(successes - 1), beyond = above(successes))
    },
    simulate = simulate_binomial
  )
}

multilabel_definition <- function() {
  utils::modifyList(binomial_definition(), list(
    support = "binary", describe = NULL, encode = NULL,
    simulate = function(mixture, response, trials) {
      split_components((stats::rlogis(length(mixture$mean)) < mixture$mean) + 0L, response)
    }
  ))
}

describe_binomial <- function(y, name) {
  if (is.matrix(y)) {
    outcomes <- describe_columns(y, name)
    classes <- rev(outcomes$outputs)
    return(list(
      outputs = classes[2], means = classes[2], classes = classes, levels = classes,
      ordered = FALSE, type = "counts", named = outcomes$named
    ))
  }
  if (is.numeric(y) && !all(y %in% 0:1)) {
    check_rows(
      !y %in% 0:1, name,
      "must be 0 or 1 for the binomial family, or else a factor, cbind(successes, failures), or
       proportions with their trials as `weights`"
    )
  }
  response <- describe_classes(y, name)
  if (length(response$classes) > 2) {
    refuse("{.var {name}} has {length(response$classes)} classes; use the categorical family.")
  }
  event <- class_names(response$classes)[2]
  c(list(outputs = event, means = event), response)
}

encode_binomial <- function(y, response, rows) {
  if (response$type != "counts") {
    return(list(targets = cbind(class_numbers(y, response, rows) - 1)))
  }
  if (NCOL(y) != 2) {
    refuse("A binomial {.var {response$name}} needs two columns: successes and failures.")
  }
  outcomes <- utils::modifyList(response, list(means = rev(response$classes)))
  counts <- numeric_targets(y, outcomes, "binomial")
  check_counts(counts, response, rows)
  trials <- rowSums(counts)
  list(targets = cbind(counts[, 1] / pmax(trials, 1)), trials = trials)
}

# Successes and failures from proportions, which may have been rounded to two decimals.
outcome_counts <- function(y, trials, name, rows) {
  check_rows(y < 0 | y > 1, name, "must lie between 0 and 1", rows)
  check_rows(trials != round(trials), "weights", "must be whole numbers, since they are the proportions' trials", rows)
  successes <- round(y * trials)
  check_rows(
    abs(y * trials - successes) > 0.00501 * trials, name, "times `weights` must be a whole number of successes", rows
  )
  cbind(successes, failures = trials - successes)
}

# The certain logits that give the same probabilities. By the moderated sigmoid of MacKay (1992), a variance acts as a
# shrinking. Its tails are too heavy, so but for the textbook method it takes only what a grid of points leaves.
moderate_logits <- function(mixture) {
  if (is.null(mixture$covariance)) {
    return(mixture)
  }
  variances <- output_variances(mixture)
  if (mixture$textbook) {
    return(list(mean = mixture$mean / sqrt(1 + pi * variances / 8)))
  }
  left <- 0.02 * variances / (9 + variances)
  gain <- 1 / sqrt(1 + pi * left * variances / 8)
  sds <- sqrt((1 - left) * variances)
  points <- seq(-6, 6, by = 0.3)
  shares <- prop.table(stats::dnorm(points))
  rarer <- 0
  for (i in seq_along(points)) rarer <- rarer + shares[i] / (1 + exp(gain * (abs(mixture$mean) + sds * points[i])))
  list(mean = sign(mixture$mean) * pmin(-stats::qlogis(rarer), abs(mixture$mean)))
}

binomial_log_density <- function(mixture, observed) {
  trials <- observed$trials %||% 1
  successes <- c(round(observed$targets * trials))
  log_p <- stats::plogis(mixture$mean, log.p = TRUE)
  log_q <- stats::plogis(-mixture$mean, log.p = TRUE)
  sum_outputs(lchoose(trials, successes) + successes * log_p + (trials - successes) * log_q)
}

simulate_binomial <- function(mixture, response, trials) {
  lapply(seq_len(dim(mixture$mean)[3]), function(s) {
    p <- stats::plogis(mixture$mean[, 1, s])
    if (response$type != "counts") {
      return(class_values(1 + (stats::runif(length(p)) < p), response))
    }
    successes <- stats::qbinom(stats::runif(length(p)), trials, p)
    count_matrix(successes, trials, response)
  })
}

# Whether a binomial response `y` is proportions, whose trials are the weights.
weights_are_trials <- function(training, y) {
  "weights" %in% training$design$arguments && !is_survey(training) && is.numeric(y) && !is.matrix(y) && !all(y %in% 0:1)
}
