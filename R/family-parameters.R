# A family's own parameters, such as a noise scale. Other code handles them by these declarations.

# The core works with (value / unit)^power. There it begins at `start`, and its excess over `least`
# is Gamma(shape, rate). The unit is 1 or, for a parameter `in_units` of the response, the output's
# scale. `sharpening` is 1 if a larger core value means less noise, -1 if more, and otherwise 0.
# A family's setting of the same name fixes the value. `count(response)` says how many there are, if that
# is neither one nor one for each output, and `shape` and `reach` may be such functions too.
# For those that `moves` or `waits`, and for `reach`, see ParameterPrior in the core.
family_parameter <- function(start, shape, rate, least = 0, reach = Inf, power = 1, sharpening = 0,
                             each_output = TRUE, in_units = FALSE, moves = FALSE, waits = FALSE, count = NULL) {
  as.list(environment())
}

# A list of columns, with an element for each of the core's parameters. `scales` are the outputs'.
parameter_table <- function(family, scales, response = list(outputs = seq_along(scales))) {
  declared <- family_definition(family)$parameters
  parts <- Map(declared, names(declared), f = function(parameter, name) {
    count <- if (parameter$each_output) length(scales) else 1
    if (!is.null(parameter$count)) count <- parameter$count(response)
    members <- if (is.null(parameter$count)) response$outputs else seq_len(count)
    parameter$count <- NULL
    parameter <- lapply(parameter, function(setting) if (is.function(setting)) setting(response) else setting)
    fixed <- family[[name]]
    if (!length(fixed) %in% c(0, 1, count)) {
      refuse("{.arg {name}} must have one value, or one for each of the {count} output{?s}.")
    }
    parameter$name <- name
    parameter$label <- if (count == 1) name else sprintf("%s[%s]", name, members)
    parameter$unit <- if (parameter$in_units) scales else 1
    if (!is.null(fixed)) parameter[c("start", "shape")] <- list((fixed / parameter$unit)^parameter$power, 0)
    lapply(parameter, rep_len, count)
  })
  columns <- c("name", "label", "unit", setdiff(names(formals(family_parameter)), "count"))
  lapply(rlang::set_names(columns), function(column) unname(field_of(parts, column)) %||% numeric())
}

fit_parameter_table <- function(fit) {
  parameter_table(fit$family, fit$scaling$link$scale, fit$response)
}

# In the data's units: a labelled row for each parameter, and a column for each network.
parameter_values <- function(fit, table = fit_parameter_table(fit)) {
  structure(table$unit * fit$family_parameters^(1 / table$power), dimnames = list(table$label, NULL))
}

learned_count <- function(fit) {
  sum(fit_parameter_table(fit)$shape > 0)
}

# What summaries show of them, in the same form: the values, unless the family has plainer ones to report.
reported_parameters <- function(fit) {
  report <- family_definition(fit$family)[["report"]]
  if (is.null(report)) parameter_values(fit) else report(fit)
}

# Those that vary from draw to draw.
learned_parameters <- function(fit) {
  if (!is.null(family_definition(fit$family)[["report"]])) {
    values <- reported_parameters(fit)
    return(values[!apply(values, 1, is_constant), , drop = FALSE])
  }
  table <- fit_parameter_table(fit)
  parameter_values(fit, table)[table$shape > 0, , drop = FALSE]
}

# The same as a matrix for each declared name, as a mixture holds them.
named_parameters <- function(fit, components = seq_len(ncol(fit$parameters))) {
  table <- fit_parameter_table(fit)
  values <- unname(parameter_values(fit, table))
  lapply(split(seq_along(table$name), table$name), function(rows) values[rows, components, drop = FALSE])
}

# One of a mixture's parameters, shaped like its means.
parameter_array <- function(mixture, name) {
  values <- mixture$parameters[[name]]
  shape <- dim(mixture$mean)
  array(rep(values, each = shape[1] * shape[2] / nrow(values)), shape)
}

# A setting that fixes a parameter, once or for each output.
check_fixed_parameter <- function(value, name = deparse(substitute(value))) {
  if (!is.null(value) && (!is.numeric(value) || length(value) == 0 || !all(is.finite(value) & value > 0))) {
    refuse("{.arg {name}} must be positive, or NULL to learn it.")
  }
  value
}

has_sigma <- function(fit) {
  has_density(fit) && "sigma" %in% names(family_definition(fit$family)$parameters)
}

# For each of the family's parameters, whether it is a learned precision of the noise.
is_noise_precision <- function(fit) {
  table <- fit_parameter_table(fit)
  table$sharpening == 1 & table$shape > 0
}

learns_noise <- function(fit) {
  learned_count(fit) > 0 || has_noise_output(fit)
}

# Whether summaries have a sigma, which a family may report without having it as a parameter.
has_noise_scale <- function(fit) {
  definition <- family_definition(fit$family)
  has_sigma(fit) || !is.null(definition[["noise"]]) && !is.null(definition[["report"]])
}

# What sigma() gives, or NULL.
noise_scales <- function(fit) {
  own <- family_definition(fit$family)[["noise"]]
  if (!is.null(own)) {
    own(fit)
  } else if (has_sigma(fit)) {
    values <- rowMeans(named_parameters(fit)$sigma)
    if (length(values) == 1) values else stats::setNames(values, fit$response$outputs)
  }
}
