# Terms made from dates and times, which must mean for new rows what they meant for the training rows.

is_time <- function(value) {
  inherits(value, c("POSIXct", "Date"))
}

# R picks the units of a difference of times by the smallest among the rows at hand. So each such difference within a
# call is held to the units that it has in the training `data`.
with_training_units <- function(call, data, home) {
  columns <- if (is.call(call)) data[intersect(all.vars(call), names(data))]
  if (all(vapply(columns, is.numeric, NA))) {
    return(call)
  }
  value <- trial_value(call, columns, home)
  for (i in which(vapply(as.list(call), is.call, NA))) call[[i]] <- with_training_units(call[[i]], data, home)
  if (inherits(value, "difftime")) as.call(list(quote(base::`units<-`), call, units(value))) else call
}

# Inside a user's function they cannot be held. That shows in rows whose times are far apart, or all the same.
check_time_units <- function(call, label, data, home) {
  columns <- data[intersect(all.vars(call), names(data))]
  times <- names(Filter(is_time, columns))
  opaque <- function(name) name == "function" || is_own_function(name, home)
  if (length(times) == 0 || !any(vapply(setdiff(all.names(call), all.vars(call)), opaque, NA))) {
    return()
  }
  columns <- columns[!lacks_any(columns), , drop = FALSE]
  row <- utils::head(columns, 1)
  far <- lapply(times, function(name) replace(row, name, list(row[[name]] + .difftime(400, "days"))))
  level <- row
  level[times] <- row[times[1]]
  for (probe in c(far, list(level))) {
    values <- lapply(list(columns, probe, rbind(columns, probe)), function(rows) {
      value <- trial_value(call, rows, home)
      if (!is.null(value)) as.matrix(if (is_categorical(value)) as.character(value) else unclass(value))
    })
    if (all(lengths(values) > 0) && !same_values(rbind(values[[1]], values[[2]]), values[[3]])) {
      refuse(c(
        "{.code {label}} gives a row a value that depends on the other rows, as a difference of times does once its
         units are dropped: R picks them to suit the rows at hand.",
        i = "Name the units, as in {.code as.numeric(end - start, units = \"hours\")}."
      ))
    }
  }
}

# A time with no zone is shown in the session's, which need not be that of the session that predicts.
with_time_zone <- function(value) {
  if (inherits(value, "POSIXct") && !nzchar(attr(value, "tzone")[1] %||% "")) {
    zone <- suppressWarnings(Sys.timezone())
    if (!is.na(zone)) attr(value, "tzone") <- zone
  }
  value
}

# The same instants or durations, in the zone or the units of the training `prototype`.
in_training_units <- function(value, prototype) {
  has_units <- function(x) inherits(x, c("difftime", "units"))
  if (has_units(value) && has_units(prototype)) units(value) <- units(prototype)
  if (inherits(value, "POSIXct") && inherits(prototype, "POSIXct")) attr(value, "tzone") <- attr(prototype, "tzone")
  value
}
