# The integrated Brier score as Burk and others define it: Graf's, with censoring weights from the training rows, by
# trapezoids over the test rows' times until 80% of them have left.

scored_times <- function(test) {
  times <- sort(unique(test$time))
  left <- vapply(times, function(time) mean(test$time < time), 1)
  times[seq_len(c(which(left > 0.8), length(times))[1])]
}

# `predicted` has the test rows' survival probabilities at those `times`.
integrated_brier <- function(predicted, times, train, test) {
  censoring <- survival::survfit(survival::Surv(time, 1 - status) ~ 1, train)
  followed <- function(at) pmax(c(1, censoring$surv)[1 + findInterval(at, censoring$time)], 0.001)
  alive <- outer(test$time, times, ">")
  weights <- ifelse(alive, rep(1 / followed(times), each = nrow(test)), test$status / followed(test$time))
  scores <- colMeans(weights * (alive - predicted)^2)
  sum(diff(times) * (scores[-1] + scores[-length(scores)]) / 2) / diff(range(times))
}

cox_survival <- function(train, test, times) {
  model <- survival::coxph(survival::Surv(time, status) ~ ., train, model = TRUE)
  baseline <- survival::basehaz(model)
  hazards <- c(0, baseline$hazard)[1 + findInterval(times, baseline$time)]
  exp(-outer(exp(stats::predict(model, test, type = "lp", reference = "sample")), hazards))
}
