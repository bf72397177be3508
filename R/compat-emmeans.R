# nolint start: object_name_linter.

#' Use with emmeans
#'
#' `emmeans::emmeans()`, `emtrends()` and their contrasts take a fit directly, and summarise its posterior draws. They
#' need the coda package.
#'
#' As for any model, emmeans sets the other numeric variables to their means, here over the complete training rows and
#' without their weights. In a network all terms may interact, so that is a prediction at those values. For an average
#' over the data, use `marginaleffects::avg_predictions()`; emmeans' `counterfactuals` is not supported.
#' `ggeffects::ggemmeans()` draws the same means, with their intervals, which `ggpredict()` lacks.
#'
#' Results are on the link scale until you ask for `type = "response"`. Groups' intercepts and slopes are zero, and
#' emmeans adds any offset. The flexible family gives the response's mean, and the categorical family each class's
#' probability. The ordinal family gives its latent scale, or probabilities with `mode = "prob"`. Classes, or several
#' outputs, are the levels of a factor that is named after the response, or else `output`. A MAP fit is refused.
#'
#' @examplesIf rlang::is_installed(c("emmeans", "coda"))
#' fit <- bayesmlp(
#'   breaks ~ wool + tension, warpbreaks, family = "negative_binomial", hidden = 5, seed = 1
#' )
#' means <- emmeans::emmeans(fit, ~ tension | wool, type = "response")
#' pairs(means)
#' @name emmeans-methods
NULL

#' @exportS3Method emmeans::recover_data
recover_data.bayesmlp <- function(object, data = NULL, ...) {
  object <- open_fit(object)
  terms <- stats::delete.response(full_terms(object$design))
  counted <- case_weights(object$rows) > 0
  weights <- if (is.null(data)) object$rows$weights[counted]
  data <- data %||% object$rows$data[counted, , drop = FALSE]
  if ("offset" %in% object$design$arguments) {
    # emmeans knows the formula's own offsets, so the argument's mean joins them.
    written <- stats::model.offset(stats::model.frame(terms, object$rows$data, na.action = stats::na.pass))
    data$.offset_argument <- stats::weighted.mean(object$rows$offset[, 1] - (written %||% 0), object$rows$weights)
    terms <- with_offset_term(terms, quote(offset(.offset_argument)))
  }
  # Given both a link and a function of the response, emmeans would undo the link twice for draws.
  plain <- family_definition(object$family)$link %in% c("identity", "learned") && is.null(object$response$censoring)
  formula <- stats::formula(object$design$terms)
  if (!plain) formula[[2]] <- quote(response)
  used <- intersect(all.vars(terms), names(data))
  complete <- stats::complete.cases(data[used], seq_len(nrow(data)))
  if (!any(complete)) {
    # emmeans shows a string as its error, but would hide an error.
    return("No row is complete, so there are none from which to make a grid. Give some as `data`.")
  }
  result <- emmeans::recover_data(
    call("bayesmlp", formula = formula), terms, NULL, data = data[complete, , drop = FALSE],
    params = setdiff(all.vars(terms), used)
  )
  if (length(used) > 0) result[["(weights)"]] <- weights[complete]
  result
}

with_offset_term <- function(terms, offset) {
  formula <- stats::formula(terms)
  formula[[2]] <- call("+", formula[[2]], offset)
  structure(stats::terms(formula), predvars = as.call(c(as.list(attr(terms, "predvars")), offset)))
}

# emmeans turns dates and times into plain numbers.
with_training_classes <- function(grid, prototypes) {
  for (name in intersect(names(grid), names(prototypes))) {
    if (inherits(prototypes[[name]], c("Date", "POSIXct", "difftime")) && !is.object(grid[[name]])) {
      attributes(grid[[name]]) <- attributes(prototypes[[name]])
    }
  }
  grid
}

check_plain_offset <- function(fit) {
  offsets <- fit$rows$offset[, seq_len(min(fit$network$outputs, length(fit$response$means))), drop = FALSE]
  if (has_support(fit, c("nominal", "ordered")) || any(offsets != offsets[, 1])) {
    refuse("emmeans cannot add this model's offset. Use {.fn predict} or the marginaleffects package.")
  }
}

# Each point of the grid is its own coefficient.
#' @exportS3Method emmeans::emm_basis
emm_basis.bayesmlp <- function(object, trms, xlev, grid, mode = "latent", ..., re.form = NA) {
  if (!all(latent_labels(open_fit(object)) %in% with_re_form(open_fit(object), re.form)$design$omitted)) {
    refuse("emmeans' grid has no groups, so it takes only {.code re.form = NA}. For given groups, use {.fn predict}.")
  }
  # emmeans would average such a factor's effect as if it only added, and does not pass the argument on.
  if (length(dynGet("nuisance", NULL)) > 0) {
    refuse(c(
      "In a network any factor may interact with the rest, so none can be a {.arg nuisance}.",
      i = "Keep the grid small by {.arg at}, or average over the data with {.fn marginaleffects::avg_predictions}."
    ))
  }
  fit <- with_re_form(open_fit(object), NA)
  require_uncertainty(fit)
  if (!is.null(fit$rows$offset)) check_plain_offset(fit)
  link <- family_definition(fit$family)$link
  latent <- has_support(fit, "ordered") && check_choice(mode, c("latent", "prob")) == "latent"
  linked <- link %in% c("identity", "log", "logit") && !has_support(fit, "ordered")
  outputs <- if (latent) fit$response$outputs else fit$response$means
  size <- nrow(grid) * length(outputs)
  check_memory(
    4 * size^2, "The reference grid",
    "Give emmeans fewer values by `at`, or average over the data with `marginaleffects::avg_predictions()`"
  )

  fit$design[c("arguments", "row_expressions")] <- NULL
  rows <- read_rows(fit, with_training_classes(grid, fit$design$prototypes))
  rows$offset <- NULL
  # A mean that depends on further outputs has a link of its own.
  on_link <- latent || linked && is.null(family_definition(fit$family)$component_means)
  request <- list(type = if (on_link) "link" else "response", cores = parallelly::availableCores())
  draws <- matrix(predict_draws(fit, rows, request, NULL), draw_count(fit))[, seq_len(size), drop = FALSE]
  if (linked && !on_link) draws[] <- stats::make.link(link)$linkfun(draws)
  # emmeans names the means by the family's name, and takes any that holds "binomial" for probabilities.
  named_as <- if (link == "logit") "binomial" else if (is_overdispersed(fit)) "counts" else fit$family$name
  misc <- if (linked) emmeans::.std.link.labels(list(family = named_as, link = link), list())
  if (length(outputs) > 1) {
    name <- fit$response$name
    misc$ylevs <- stats::setNames(list(outputs), if (name == make.names(name)) name else "output")
  }
  list(
    X = diag(size), bhat = colMeans(draws), nbasis = matrix(NA), V = stats::cov(draws), misc = as.list(misc),
    dffun = function(k, dfargs) Inf, dfargs = list(), post.beta = draws
  )
}

# nolint end
