# Starts chains in the core, and joins and thins what they return. A chain is a list with its `state`, its `draws`, each
# quantity's as one vector, and its length of `warmup`.

# In draws.
warmup_range <- c(80L, 240L)

chain_problem <- function(model) {
  with_sparse_start(core_problem(model), model)
}

# The steps of the descent on many rows, were it to last all of warm-up. Precise data gain much from more of them, and on
# fewer rows each is cheaper.
long_descent <- function(rows) {
  9000 * max(1, 10000 / rows)
}

# What the core needs to run new chains. A kept draw takes `pace` times the steps of one in warm-up.
chain_settings <- function(model, problem) {
  method <- model$method
  rows <- sum(problem$weights > 0)
  rotated <- is_rotated(model)
  descends <- length(model$network$hidden) > 0 && (rows >= many_rows || has_won_depth(model))
  list(
    warmup = method$warmup %||% if (rotated) descent_warmup(rows) else warmup_range, draws = method$draws,
    steps = method$steps %||% 0L, pace = 1, held = held_count(model),
    descent = if (rotated) as.integer(long_descent(rows) / descent_warmup(rows)) else descends * descent_steps(rows),
    rotated = rotated, seed = model$seed, stage = 0L, open_ended = "draws" %in% method$chosen
  )
}

# Whether the moves take their metric from a long descent.
is_rotated <- function(model) {
  length(model$network$hidden) > 0 && sum(case_weights(model$rows) > 0) >= many_rows && held_count(model) == 0
}

# A field follows the whole network, as held units would have to.
held_count <- function(model) {
  if (has_gp(model)) 0L else held_units(model$network$hidden, nrow(model$rows$frame), monotone_units(model)[1])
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

# The units that each move holds. Few units span too little to be worth it. Very many cost the cube of their number,
# and very many rows too much memory, since each row keeps its units. The `monotone` units are never held.
held_units <- function(units, rows, monotone = 0) {
  if (length(units) != 1 || units - monotone < 16 || as.numeric(units) * rows > 2^24) {
    return(0L)
  }
  as.integer(min(units / 2, 100, 0.75 * (units - monotone)))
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
