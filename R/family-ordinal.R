# Ordered classes: one output, which thresholds cut into a probability for each.

# Each has a threshold, and time and memory go with rows times thresholds.
most_ordered_classes <- 100

ordinal_definition <- function() {
  list(
    outputs = list(family_output("level", "logit", label = "the log odds of a higher {subject}")),
    support = "ordered",
    # Each multiplies the gap between two thresholds that the classes' shares alone would give.
    parameters = list(gap = family_parameter(
      start = 1, shape = 1, rate = 0.25, moves = TRUE, count = function(response) length(response$classes) - 2
    )),
    report = function(fit) {
      classes <- fit$response$means
      no_rows <- array(0, c(0, 1, ncol(fit$parameters)))
      thresholds <- ordinal_thresholds(
        list(mean = no_rows, parameters = named_parameters(fit), response = fit$response)
      )
      structure(thresholds, dimnames = list(paste0(classes[-length(classes)], "|", classes[-1]), NULL))
    },
    report_title = "Thresholds, on the link scale",
    describe = function(y, name) {
      if (is.character(y)) {
        refuse("{.var {name}} is text, which has no order. Make it a factor with its levels in order.")
      }
      response <- describe_classes(y, name)
      if (anyNA(response$classes)) refuse("{.var {name}} has NA as a level, which has no place in an order.")
      if (length(response$classes) > most_ordered_classes) {
        refuse(c(
          "{.var {name}} has {length(response$classes)} different values, but the ordinal family takes up to
           {most_ordered_classes}.", i = "For a numeric response, use {.code family = \"flexible\"}."
        ))
      }
      if (is.factor(y) && !is.ordered(y)) warn_of_alphabetical_order(response$classes, name)
      c(list(outputs = name, means = class_names(response$classes)), response)
    },
    encode = categorical_definition()$encode,
    learn = function(model, pilot) {
      # Each class gets half a row more, or enough to outlast rounding, so that no two thresholds meet.
      counts <- colSums(model$rows$weights * model$rows$observed$targets) + max(0.5, 1e-12 * sum(model$rows$weights))
      c(model$response, list(thresholds = stats::qlogis(utils::head(cumsum(counts), -1) / sum(counts))))
    },
    constants = function(response, scaling) response$thresholds,
    scaling = function(rows, moments) unscaled_outputs(rows, outputs = 1),
    component_means = function(mixture) inside_unit_interval(exp(ordinal_log_probabilities(mixture))),
    log_density = function(mixture, observed) sum_outputs(c(observed$targets) * ordinal_log_probabilities(mixture)),
    tails = function(mixture, observed) {
      ends <- rbind(-Inf, ordinal_thresholds(mixture), Inf)
      class <- max.col(observed$targets, "first")
      above <- function(index) stats::plogis(mixture$mean - c(ends[index, ]))
      list(from = above(class), beyond = above(class + 1))
    },
    simulate = function(mixture, response, trials) {
      latent <- matrix(mixture$mean + stats::rlogis(length(mixture$mean)), ncol = dim(mixture$mean)[3])
      thresholds <- ordinal_thresholds(mixture)
      lapply(seq_len(ncol(latent)), function(s) class_values(1 + findInterval(latent[, s], thresholds[, s]), response))
    },
    alternative = "categorical"
  )
}

# factor() sorts labels by the alphabet, which is their true order only by luck, or if they count upwards.
warn_of_alphabetical_order <- function(classes, name) {
  classes <- valid_text(classes)
  numbers <- as.numeric(
    regmatches(classes, regexpr("(?<![[:alnum:]])-[0-9]+([.][0-9]+)?|[0-9]+([.][0-9]+)?", classes, perl = TRUE))
  )
  counts_up <- length(numbers) == length(classes) && !is.unsorted(numbers, strictly = TRUE)
  sorted <- !is.unsorted(classes) || identical(order(enc2utf8(classes), method = "radix"), seq_along(classes))
  if (length(classes) > 2 && sorted && !counts_up) {
    caution(c(
      "{.var {name}} is taken in the order {paste(classes, collapse = ' < ')}, which is merely alphabetical.",
      i = "Give the order, as by {.code ordered({name}, levels = )}."
    ), "bayesmlp_class_order")
  }
}

# thresholds x components
ordinal_thresholds <- function(mixture) {
  gaps <- mixture$parameters$gap %||% matrix(0, 0, dim(mixture$mean)[3])
  core_derived("ordinal", mixture$response$thresholds, gaps)
}

# rows x classes x components, by F(u) - F(l) = F(u) (1 - F(l)) (1 - exp(l - u)).
ordinal_log_probabilities <- function(mixture) {
  shape <- dim(mixture$mean)
  ends <- rbind(-Inf, ordinal_thresholds(mixture), Inf)
  result <- array(0, c(shape[1], nrow(ends) - 1, shape[3]))
  for (k in seq_len(nrow(ends) - 1)) {
    by_row <- function(values) rep(values, each = shape[1])
    result[, k, ] <- stats::plogis(by_row(ends[k + 1, ]) - mixture$mean, log.p = TRUE) +
      stats::plogis(mixture$mean - by_row(ends[k, ]), log.p = TRUE) + by_row(log(-expm1(ends[k, ] - ends[k + 1, ])))
  }
  result
}
