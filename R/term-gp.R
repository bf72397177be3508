#' Rows that are near one another
#'
#' Rows that are close in time or space often share their errors. A model that takes them to be independent then finds
#' trends that are not there, and gives intervals that are too narrow. `gp()` in a formula allows for this with a
#' Gaussian process, which is added to the network's output.
#'
#' | Term | Rows share their errors if they are |
#' | --- | --- |
#' | `gp(t)` | close in time; `t` may be a number, a date or a time |
#' | `gp(t, by = id)` | close in time and have the same `id` |
#' | `gp(lon, lat)` | close on a map |
#' | `gp(.)`, or `gp()` | alike in all of the model's inputs, as near-duplicates are |
#'
#' The variables of `gp()` are not inputs of the network, and a dot in the formula leaves them out. To estimate a trend
#' as well, name the variable twice, as in `y ~ t + gp(t)`. Rows may share a place or a date, but none may lack one. A
#' model takes one such term, with any family, by MCMC or by the Laplace method. The [check of fit][misfit] warns when
#' one is needed.
#'
#' Two rows at a distance `d` have the covariance `sd^2 * exp(-d / range)`, beside the family's own noise. `summary()`
#' shows `sd` in the units of a continuous response, and otherwise on the link scale. `range` is in the variables'
#' units, which are days for dates and seconds for times. `vignette("model")` gives their priors. Time and memory grow
#' in proportion to the rows.
#'
#' Distances are Euclidean, so the variables should share their units. Far from the equator, project longitude and
#' latitude first. Remove any accidental copies of rows, since equal responses at one place suggest that there is no
#' noise. Frequency weights count as copies.
#'
#' @section Predictions:
#' `predict()` adds the value of the process given the training rows, so its intervals widen away from them.
#' `re.form = NA` leaves the process out. Effects hold it fixed at each training row. Draws and simulations at new
#' places are correlated, so each depends on which other rows are in `newdata`.
#'
#' `loo()` and `waic()` refuse such a fit, because the process has learned from each row's own response. Use `kfold()`.
#' [slim()] refuses it too, because predictions need the training places.
#'
#' @examples
#' lake <- data.frame(level = c(LakeHuron), year = c(time(LakeHuron)))
#' fit <- bayesmlp(level ~ linear(year) + gp(year), lake, seed = 1)
#' summary(fit)
#' predict(fit, data.frame(year = c(1973, 1980)), interval = "prediction")
#' @name gp
NULL

# A design's `gp` has the term's `label`, the `coordinates` and any `by` as expressions, and what learn_places() adds. A
# fit's `fields` have a column for each network: for each output, the logs of the SD and range, and each place's value.
gp_term <- function() {
  list(
    used = has_gp,
    learn = learn_places,
    check = check_gp,
    core = core_gp,
    read = function(fit, rows, new) {
      needed <- !fit$design$gp$label %in% fit$design$omitted || isTRUE(fit$design$redraws_omitted)
      if (needed) {
        rows$gp <- row_places(fit$design, rows$frame, conform_variables(new$data, fit, gp_variables(fit$design)))
      }
      rows
    },
    join = function(fit, rows, draws, cores) {
      if (!is.null(rows$gp) && anyNA(place_numbers(fit$design$gp, rows$gp))) {
        rows$gp_draws <- matrix(field_values(with_drawn_terms(fit, cores), rows$gp, unique(draws), TRUE), nrow(rows$gp))
      }
      rows
    },
    add = add_gp,
    shares = function(fit) list(gp_share(with_drawn_terms(fit))),
    watched = function(fit) list(values = gp_scales(fit), disagreement = sd_disagreement(fit, field_scales(fit, 1))),
    words = c("^gp_" = "the Gaussian process"),
    table = function(fit) {
      values <- gp_scales(with_drawn_terms(fit))
      rownames(values) <- sub("^gp_", "", rownames(values))
      with_mcse(interval_table(fit, values), fit, values)
    },
    title = "Gaussian process"
  )
}

has_gp <- function(fit) {
  !is.null(fit$design$gp)
}

refuse_gp <- function(fit, what, advice) {
  if (has_gp(fit)) refuse(c("{what} is not available for a model with {.code {fit$design$gp$label}}.", i = advice))
}

check_gp <- function(model, run) {
  if (!has_uncertainty(model) || !identical(model$method$hessian %||% "outer_product", "outer_product")) {
    refuse_gp(model, "This method", "Use {.code method = \"mcmc\"}, or {.code \"laplace\"} with its usual Hessian.")
  }
  gp <- model$design$gp
  spreads <- apply(gp$places[, seq_along(gp$coordinates), drop = FALSE], 2, stats::sd)
  if (length(spreads) > 1 && max(spreads) > 100 * min(spreads)) {
    caution(c(
      "The variables of {.code {gp$label}} differ over 100-fold in their spread, so only the widest decides which rows
       are near.", i = "Give them the same units, as in {.code gp(x / 1000, y)}."
    ), "bayesmlp_gp_units")
  }
}

# The core holds each field in an offset's column.
core_gp <- function(fit, rows, x) {
  gp <- fit$design$gp
  outputs <- term_output_count(fit$network)
  power <- max(1, length(gp$coordinates)) / 2
  field <- c(place_graph(gp, gp$places), list(
    # A row that does not count may be at no place.
    places = pmax(place_numbers(gp, rows$gp), 1L, na.rm = TRUE), outputs = outputs,
    start = log(c(0.3, sqrt(gp$extent))),
    sd_rate = -log(0.05) / 2, range_rate = -log(0.05) * gp$least_range^power, range_power = power
  ))
  list(core_term("offset", NULL, outputs, x = matrix(0, nrow(x), outputs), field = field))
}

add_gp <- function(fit, link, rows, draws, inputs) {
  omitted <- fit$design$gp$label %in% fit$design$omitted
  if (omitted && !isTRUE(fit$design$redraws_omitted)) {
    return(link)
  }
  outputs <- seq_len(term_output_count(fit$network))
  distinct <- unique(draws)
  values <- rows[["gp_draws"]] %||% field_values(fit, rows$gp, distinct)
  dim(values) <- c(nrow(link), length(outputs), length(distinct))
  scales <- rep(fit$scaling$link$scale[outputs], each = nrow(link))
  link[, outputs, ] <- link[, outputs, , drop = FALSE] + scales * values[, , match(draws, distinct), drop = FALSE]
  link
}

# The difference from the training rows' average.
gp_share <- function(fit) {
  draws <- seq_len(ncol(fit$parameters))
  added <- function(rows) {
    zeros <- array(0, c(nrow(rows$frame), fit$network$outputs, length(draws)))
    add_gp(fit, zeros, rows, draws) / rep(fit$scaling$link$scale, each = nrow(zeros))
  }
  counted <- case_weights(fit$rows) > 0
  numbers <- place_numbers(fit$design$gp, fit$rows$gp)[counted]
  shares <- prop.table(rowsum(case_weights(fit$rows)[counted], numbers))
  averages <- matrix(0, fit$network$outputs, length(draws))
  for (output in seq_len(term_output_count(fit$network))) {
    averages[output, ] <- crossprod(shares, fit$fields[field_rows(fit, output, 2 + sort(unique(numbers))), ])
  }
  added_share(fit$design$gp$label, added, averages)
}

# Where some entries of each `output`'s field lie among the fit's `fields`.
field_rows <- function(fit, output, entries) {
  (output - 1) * (2 + nrow(fit$design$gp$places)) + entries
}

# outputs x networks: the SD for `which` 1, or the range for 2, as the core has it.
field_scales <- function(fit, which) {
  exp(fit$fields[field_rows(fit, seq_len(term_output_count(fit$network)), which), , drop = FALSE])
}

# Both, in the data's units.
gp_scales <- function(fit) {
  outputs <- seq_len(term_output_count(fit$network))
  units <- outer(fit$scaling$link$scale[outputs], family_definition(fit$family)$link_slopes(fit))
  values <- rbind(field_scales(fit, 1) * units, field_scales(fit, 2) * fit$design$gp$unit)
  suffix <- if (length(outputs) > 1) sprintf("[%s]", fit$response$outputs[outputs]) else ""
  structure(values, dimnames = list(paste0(rep(c("gp_sd", "gp_range"), each = length(outputs)), suffix), NULL))
}
