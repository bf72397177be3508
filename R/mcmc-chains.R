# Starts chains in the core, and joins and thins what they return. A chain is a list with its `state`, its `draws`, each
# quantity's as one vector, and its length of `warmup`.

# In draws.
warmup_range <- c(80L, 240L)

chain_problem <- function(model) {
  with_sparse_start(core_problem(model), model)
}

# The steps of the descent on many rows, were it to last all of warm-up. Precise data gain much from more of them, and
# on fewer rows each is cheaper.
long_descent <- function(rows) {
  9000 * max(1, 10000 / rows)
}

# What the core needs to run new chains. A kept draw takes `pace` times the steps of one in warm-up.
chain_settings <- function(model, problem) {
  method <- model$method
  rows <- sum(problem$weights > 0)
  rotated <- is_rotated(model)
  descent <- if (rotated) long_descent(rows) / descent_warmup(rows) else has_won_depth(model) * descent_steps(rows)
  list(
    warmup = method$warmup %||% if (rotated) descent_warmup(rows) else warmup_range, draws = method$draws,
    steps = method$steps %||% 0L, pace = 1, descent = as.integer(descent), rotated = rotated,
    seed = model$seed, stage = 0L, open_ended = "draws" %in% method$chosen
  )
}

# Whether the moves take their metric from a long descent.
is_rotated <- function(model) {
  length(model$network$hidden) > 0 && sum(case_weights(model$rows) > 0) >= many_rows
}

# The descent cools on a fixed schedule, so it cannot wait for stationarity. Each draw costs a pass over the rows, but
# useless inputs fade only from one draw to the next.
descent_warmup <- function(rows) {
  as.integer(min(max(5e5 / rows, 30), 120))
}

# For each draw of a short descent. More rows can tell of more, and cost no more for each step.
descent_steps <- function(rows) {
  as.integer(1.5 * sqrt(max(rows, many_rows)))
}

# Tasks that carry chains on from their `states`.
resumed_tasks <- function(states) {
  Map(function(task, state) c(task, list(state = state)), numbered_tasks(length(states)), states)
}

# A `later` turn of a chain, with the `earlier` draws before its own.
after_draws <- function(earlier, later) {
  later$draws[names(earlier)] <- Map(c, earlier, later$draws[names(earlier)])
  later
}

# So many of a chain's draws, evenly spaced up to the last. The `first` is the earliest that may be kept.
thinned <- function(draws, count, first = 1) {
  size <- length(draws$log_likelihood)
  kept <- first - 1 + ceiling(seq_len(count) * (size - first + 1) / count)
  lapply(draws, function(values) c(matrix(values, ncol = size)[, kept]))
}
