#' Simulate new observations
#'
#' Draws from the posterior predictive distribution. Each simulation uses one posterior draw for all
#' its rows, and adds the family's noise.
#'
#' @param nsim (integer) The number of simulations.
#' @param seed (integer) As in [stats::simulate()]: if given, R's random stream is restored
#'   afterwards.
#' @param y (matrix) For a model of successes and failures fitted to `x` and `y`, counts whose row
#'   sums give the trials.
#' @param re.form (formula) Which [groups]' fitted effects to keep: `NULL` for all, `NA` for none, or terms such as
#'   `~ (1 | site)`. As in lme4, the rest are drawn afresh for each group in each simulation, and if `newdata` names no
#'   groups, for each row. lme4's `use.u` works too. Note that its default is `NA`.
#' @inheritParams predict.bayesmlp
#' @return A data frame with a row for each row of `newdata` and a column for each simulation, in
#'   the response's own type. With several outputs, each column is a matrix.
#' @examples
#' fit <- bayesmlp(dist ~ speed, cars, hidden = 10, seed = 1)
#' simulate(fit, nsim = 3, newdata = data.frame(speed = c(10, 20)))
#' @export
simulate.bayesmlp <- function(object, nsim = 1, seed = NULL, newdata = NULL, offset = NULL,
                              y = NULL, cores = parallelly::availableCores(), ...,
                              re.form = NULL) { # nolint: object_name_linter.
  dots <- list(...)
  if (isFALSE(dots[["use.u"]])) re.form <- NA # nolint: object_name_linter.
  object <- with_asked_terms(open_fit(object, slim = TRUE), re.form, dots, "use.u", redraw = TRUE)
  require_density(object)
  nsim <- check_count(nsim)
  if (!is.null(seed)) withr::local_seed(check_count(seed, -.Machine$integer.max))
  if (!exists(".Random.seed", globalenv())) stats::runif(1)
  state <- if (is.null(seed)) globalenv()$.Random.seed else structure(seed, kind = as.list(RNGkind()))

  rows <- read_rows(object, newdata, offset, y, response = !is.null(object$rows$observed$trials))
  check_simulation_memory(object, rows, nsim)
  cores <- check_cores(cores)
  if (!is.null(newdata)) check_means(object, rough_means(object, rows, cores), row.names(rows$frame))
  available <- draw_count(object)
  components <- sample.int(available, nsim, replace = nsim > available)
  result <- structure(
    simulate_rows(object, rows, components, cores),
    names = paste0("sim_", seq_len(nsim)), row.names = row.names(rows$frame), class = "data.frame"
  )
  if (is.null(newdata) && inherits(object$na.action, "exclude")) {
    index <- stats::napredict(object$na.action, rlang::set_names(seq_len(nrow(result)), row.names(result)))
    result <- result[index, , drop = FALSE]
    row.names(result) <- names(index)
  }
  structure(result, seed = state)
}

# A list with one simulated response for each of `components`.
simulate_rows <- function(fit, rows, components, cores) {
  complete <- is_usable(fit, rows)
  check_simulation_memory(fit, rows, length(components))
  known <- slice_rows(rows, complete)
  # Rows that are alike would otherwise have the same missing values.
  if (any(has_missing(known))) known$turns <- sample.int(imputation_count, nrow(known$frame), replace = TRUE)
  mixture <- mixture_source(predictive_fit(fit), cores, joint = TRUE, components)(known)
  simulated <- family_definition(fit$family)$simulate(mixture, fit$response, known$observed$trials)
  slice_rows(simulated, ifelse(complete, cumsum(complete), NA_integer_))
}

# Each simulation is also an R object of its own, and has a copy of its network.
check_simulation_memory <- function(fit, rows, count) {
  each <- 4 * nrow(rows$frame) * fit$network$outputs + 2 * nrow(fit$parameters) + 100
  check_memory(each * count, "The simulations", "Use fewer rows or simulations")
}
