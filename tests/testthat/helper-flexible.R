# The flexible and ordinal families, slowly and from their descriptions.

# h, by the integral of the reciprocal of a broken line. `own` are the core's parameters.
plain_transformation <- function(scale, own) {
  knots <- scale$knots
  count <- length(knots)
  constants <- split(
    scale$constants, rep(c("mean", "sd", "shares", "lengths", "logs"), c(1, 1, count, count - 1, count - 1))
  )
  widths <- cumprod(c(1, own[-(1:6)] * own[6]^(8 * constants$logs)))
  width_at <- function(y) {
    inner <- stats::approx(knots, widths, y, rule = 2)$y
    if (scale$approaches_lower) inner * pmin((y - scale$asymptote) / (knots[1] - scale$asymptote), 1) else inner
  }
  raw <- Vectorize(function(y) {
    if (is.infinite(y)) {
      return(y)
    }
    stops <- c(knots[1], knots[knots < y], y)
    pieces <- Map(utils::head(stops, -1), stops[-1], f = function(from, to) {
      stats::integrate(function(at) 1 / width_at(at), from, to, rel.tol = 1e-11)$value
    })
    sum(unlist(pieces))
  })
  at_knots <- stats::cov.wt(cbind(raw(knots)), constants$shares, method = "ML")
  gain <- constants$sd / sqrt(c(at_knots$cov))
  list(value = function(y) constants$mean + gain * (raw(y) - at_knots$center), slope = function(y) gain / width_at(y))
}

# The two normals' shares, and their means and standard deviations on h's scale as rows x 2.
plain_normals <- function(link, own) {
  change <- 3 * tanh(link[, 2] / 3)
  sd <- own[1]^-0.5 * cbind(exp(change), exp(own[3] + change / (1 + own[5])))
  shift <- sd[, 2] * (1 - exp(-own[3])) * log(own[4])
  list(shares = c(1, own[2]) / (1 + own[2]), sd = sd, mean = link[, 1] + cbind(0, shift))
}

# `latent` has each row's interval, whose ends are equal for a density.
plain_flexible_likelihood <- function(link, latent, scale, own) {
  h <- plain_transformation(scale, own)
  normals <- plain_normals(link, own)
  a <- (h$value(latent[, 1]) - normals$mean) / normals$sd
  b <- (h$value(latent[, 2]) - normals$mean) / normals$sd
  between <- ifelse(a > 0, stats::pnorm(-a) - stats::pnorm(-b), stats::pnorm(b) - stats::pnorm(a))
  density <- stats::dnorm(a) / normals$sd * h$slope(latent[, 1])
  ifelse(latent[, 1] == latent[, 2], density %*% normals$shares, between %*% normals$shares)
}

# Responses of each kind that the flexible family takes, from a normal `z`.
flexible_responses <- list(
  plain = function(z) z,
  positive = function(z) exp(z),
  clipped = function(z) pmin(pmax(z, -0.5), 0.8),
  counts = function(z) floor(exp(z + 1)),
  ratings = function(z) pmin(pmax(round(2.5 * z + 3), 1), 5),
  prices = function(z) round(1e7 * exp(z / 2)),
  right = function(z) survival::Surv(pmin(exp(z), 2), exp(z) < 2 & seq_along(z) %% 7 > 0),
  left = function(z) survival::Surv(pmax(z, -0.6), z > -0.6, type = "left"),
  intervals = function(z) {
    kind <- seq_along(z) %% 4
    # Mostly negative, so that those values do not look like slips.
    z <- z - 1
    lower <- ifelse(kind == 0, NA, z - 0.3 * (kind == 1))
    survival::Surv(lower, ifelse(kind == 2, NA, z + 0.01 * (kind == 1)), type = "interval2")
  },
  halves = function(z) round(9 * z) / 2
)

flexible_data <- function(kind, rows = 120, seed = 1) {
  local_seed(seed)
  data <- data.frame(x = stats::runif(rows, -2, 2), z = stats::rnorm(rows))
  data$y <- flexible_responses[[kind]](sin(2 * data$x) + stats::rnorm(rows, sd = 0.5))
  data
}

# The fit's problem, at other family parameters.
problem_at <- function(fit, own) {
  problem <- core_problem(fit)
  problem$family_parameters$start <- own
  problem
}

# nolint start: object_usage_linter.

# The core's derivatives by the weights and the moving parameters, and its Hessian, against numerical ones.
expect_core_derivatives <- function(fit, own, w) {
  problem <- problem_at(fit, own)
  moves <- problem$family_parameters$moves
  gradient <- numerical_derivative(function(at) core_gradient(problem, at, FALSE)$error, w)
  by_moving <- numerical_derivative(at = log(own[moves]), function(at) {
    core_gradient(problem_at(fit, replace(own, moves, exp(at))), w, FALSE)$error
  })
  for_each_instruction_set(function() {
    for (single in c(FALSE, TRUE)) {
      tolerance <- if (single) 2e-3 else 1e-5
      testthat::expect_equal(core_gradient(problem, w, single)$gradient, gradient, tolerance = tolerance)
      if (!any(moves)) next
      testthat::expect_equal(core_gradient(problem, w, single)$by_moving, by_moving, tolerance = tolerance)
    }
  })
  hessian <- numerical_derivative(function(at) core_gradient(problem, at, FALSE)$gradient, w)
  testthat::expect_equal(unname(core_hessian(problem, w, "exact")), hessian, tolerance = 1e-5)
}

# nolint end
