# A slow, obvious network, and random cases on which to compare the engine with it.

plain_activations <- list(
  tanh = tanh, logistic = stats::plogis, softplus = function(a) -stats::plogis(-a, log.p = TRUE),
  relu = function(a) pmax(a, 0), identity = identity
)

plain_link <- function(net, x, w = coef(net)) {
  sizes <- c(net$hidden, net$outputs)
  z <- x
  for (layer in seq_along(sizes)) {
    last <- layer == length(sizes)
    sources <- cbind(1, z, if (last && net$skip) x)
    count <- ncol(sources) * sizes[layer]
    z <- sources %*% matrix(w[seq_len(count)], ncol(sources))
    w <- w[-seq_len(count)]
    if (!last) z[] <- plain_activations[[net$activation]](z)
  }
  z
}

# The compound Poisson sum, term by term.
plain_tweedie <- function(y, mean, power, dispersion) {
  count <- mean^(2 - power) / dispersion / (2 - power)
  shape <- (2 - power) / (power - 1)
  terms <- sapply(1:400, function(j) stats::dpois(j, count) * stats::dgamma(y, j * shape, count * shape / mean))
  ifelse(y == 0, -count, log(rowSums(matrix(terms, length(y)))))
}

draw_tweedie <- function(mean, power = 1.5, dispersion = 1) {
  count <- mean^(2 - power) / dispersion / (2 - power)
  shape <- (2 - power) / (power - 1)
  mean / (count * shape) * stats::rgamma(length(mean), stats::rpois(length(mean), count) * shape)
}

plain_error <- function(case, w = coef(case$net)) {
  o <- plain_link(case$net, case$x, w) + (case$offset %||% 0)
  y <- case$y
  each <- switch(case$net$family,
    gaussian = (o - y)^2 / 2,
    student = -stats::dt(y - o, 4, log = TRUE),
    poisson = -stats::dpois(y, exp(o), log = TRUE),
    negative_binomial = -stats::dnbinom(y, case$net$theta, mu = exp(o), log = TRUE),
    zero_inflated = -log(
      stats::plogis(o[, 2]) * (y == 0) + stats::plogis(-o[, 2]) * stats::dnbinom(y, case$net$theta, mu = exp(o[, 1]))
    ),
    tweedie = -plain_tweedie(y, exp(o), 1 + 1 / (1 + case$net$shape), 1 / case$net$precision),
    gamma = -stats::dgamma(y, case$net$shape, case$net$shape / exp(o), log = TRUE),
    heteroscedastic = -stats::dnorm(y, o[, 1], sqrt(exp(2 * o[, 2]) + 0.003^2), log = TRUE),
    categorical = y * (log(rowSums(exp(o))) - o),
    -y * stats::plogis(o, log.p = TRUE) - (1 - y) * stats::plogis(-o, log.p = TRUE)
  )
  sum((case$weights %||% 1) * each)
}

# Those that have a network by itself.
all_families <- setdiff(names(family_definitions()), c("ordinal", "flexible"))

random_case <- function(seed, family = all_families[seed %% length(all_families) + 1],
                        rows = sample(c(1, 3, 8, 17, 70, 300), 1), smooth = FALSE) {
  local_seed(seed)
  force(rows)
  inputs <- sample(1:6, 1)
  outputs <- switch(
    family, binomial = 1, heteroscedastic = 2, zero_inflated = 2, categorical = sample(2:6, 1), sample(1:5, 1)
  )
  depth <- sample(0:3, 1)
  net <- mlp_network(
    inputs, if (depth == 0) 0 else sample(1:9, depth), outputs,
    if (family == "negative_binomial") family_negative_binomial(exp(stats::rnorm(1, sd = 2))) else family,
    activation = sample(setdiff(names(plain_activations), if (smooth) "relu"), 1),
    skip = stats::runif(1) < 0.5
  )
  draw <- function(columns) matrix(stats::rnorm(rows * columns), rows)
  y <- switch(family,
    gaussian = ,
    student = draw(outputs),
    heteroscedastic = draw(1),
    gamma = exp(draw(outputs)),
    tweedie = pmax(draw(outputs), 0),
    zero_inflated = floor(exp(draw(1))),
    negative_binomial = ,
    poisson = floor(exp(draw(outputs))),
    categorical = diag(outputs)[sample(outputs, rows, TRUE), , drop = FALSE],
    (draw(outputs) > 0) + 0
  )
  list(
    net = net, x = draw(inputs), y = y,
    weights = if (stats::runif(1) < 0.5) stats::rexp(rows),
    offset = if (stats::runif(1) < 0.5) draw(outputs)
  )
}

# Central differences of a function's values, a column per element of `at`.
numerical_derivative <- function(f, at, step = 1e-6) {
  sapply(seq_along(at), function(i) {
    shift <- replace(numeric(length(at)), i, step)
    unname(f(at + shift) - f(at - shift)) / (2 * step)
  })
}

for_each_instruction_set <- function(check) {
  withr::defer(core_use_instruction_set(Sys.getenv("BAYESMLP_INSTRUCTION_SET")))
  for (set in core_use_instruction_set("")) {
    core_use_instruction_set(set)
    check()
  }
}

nnet_targets <- list(
  gaussian = scale(iris[1:2])^2, binomial = cbind(iris$Sepal.Width > 3) + 0,
  categorical = diag(3)[iris$Species, ]
)

fit_nnet <- function(x, y, family, skip) {
  nnet::nnet(
    x, y, size = 3, skip = skip, maxit = 2, trace = FALSE, linout = family == "gaussian",
    entropy = family == "binomial", softmax = family == "categorical"
  )
}
