# The part of the check of fit that looks for rows that share their errors, and so for the gp() term that a model lacks.

# Columns that the formula leaves out are looked at only if they are dates, or have such names. Any other may be a
# predictor that was left out, or the number of a row in a table that was sorted.
time_words <- c("time", "date", "hour", "day", "week", "month", "quarter", "year", "period")
time_names <- c("t", time_words, paste0(time_words, "s"))
map_names <- list(
  c("lon", "lat"), c("long", "lat"), c("lng", "lat"), c("longitude", "latitude"), c("east", "north"),
  c("easting", "northing"), c("x", "y")
)

names_position <- function(names) {
  tolower(valid_text(as.character(names))) %in% c(time_names, unlist(map_names))
}

# With fewer distinct places, shared errors cannot be told from a poor fit of the mean.
fewest_places <- 20

# The `term` that is called for, with its `variables` and the `correlation` of neighbours' errors; or NULL. `unused` are
# the other columns of the data.
shared_errors <- function(fit, unused) {
  counted <- which(case_weights(fit$rows) > 0)
  if (has_gp(fit) || !has_uncertainty(fit) || !can_check(fit) || length(counted) < fewest_places) {
    return(NULL)
  }
  # In no order, so that ties are broken at random. More rows would take too much memory.
  index <- counted[with_fixed_stream(sample.int(length(counted), min(length(counted), 1e5)))]
  rows <- slice_rows(fit$rows, index)
  unused <- unused[vapply(unused, is_time, NA) | names_position(names(unused))]
  candidates <- candidate_terms(fit, rows, unused[rows$index, , drop = FALSE])
  if (length(candidates) == 0) {
    return(NULL)
  }
  # Draw by draw, since the residuals from their average would be a little correlated the other way.
  networks <- evenly_spaced(ncol(fit$parameters), 7)
  scores <- scale(scale = FALSE, over_blocks(fit, rows, function(mixture, block) {
    matrix(normal_scores(fit, mixture, block$observed, length(networks))$scores, nrow(block$frame))
  }, 1L, components = networks, outputs = network_outputs))
  found <- vctrs::vec_rbind(!!!lapply(candidates, neighbour_correlations, scores), .names_to = "candidate")
  size <- found$correlation * sqrt(found$share)
  # Under 0.14, a standard error is hardly wrong and a prediction gains under 1%.
  clear <- which(size > 0.14 & found$errors > stats::qnorm(0.005 / max(1, nrow(found)), lower.tail = FALSE))
  if (length(clear) > 0) {
    # The simplest of those that are about the best.
    best <- found[clear[size[clear] > 0.85 * max(size[clear])][1], ]
    c(candidates[[best$candidate]][c("term", "variables")], list(correlation = min(best$correlation, 1)))
  }
}

# Each has its `term`, its `variables`, the rows' `places`, and whether only `local` correlation counts. That is so
# for inputs, whose mean may be poorly fitted, and for `x` and `y`, which may be anything.
candidate_terms <- function(fit, rows, unused) {
  is_position <- function(values) {
    is.null(dim(values)) && !inherits(values, "integer64") && (is.numeric(values) || is_time(values))
  }
  columns <- Filter(function(values) is_position(values) && all(is.finite(values)), c(rows$data, unused))
  columns <- columns[setdiff(names(columns), latent_variables(fit$design))]
  words <- tolower(valid_text(as.character(names(columns))))
  timed <- vapply(columns, is_time, NA) | words %in% time_names
  # Along a variable whose effect may not take any shape, correlation is more likely a curve that was missed.
  is_free <- column_marks(fit$design) == "" & length(fit$network$hidden) > 0 & fit$network$activation != "identity"
  inputs <- utils::head(intersect(names(columns), unlist(column_sources(fit$design)[is_free])), 30)
  candidate <- function(variables, by = NULL) {
    places <- vapply(columns[variables], as.numeric, rows$weights)
    # Within 1 of zero, so that no distance overflows.
    places <- places / max(abs(places), .Machine$double.xmin)
    if (!is.null(by)) places <- cbind(places, 4 * vctrs::vec_group_id(labels[[by]]))
    term <- as.call(c(quote(gp), rlang::syms(variables), by = if (!is.null(by)) label_calls[[by]]))
    list(
      term = deparse1(term), variables = variables, places = places,
      local = all(variables %in% c(names(rows$data), "x", "y"))
    )
  }
  # Series may run side by side in the model's groups, or in the factor that has the most levels.
  factors <- Filter(is_categorical, rows$data[setdiff(names(rows$data), latent_variables(fit$design))])
  factors <- factors[which.max(vapply(factors, vctrs::vec_unique_count, 1))]
  labels <- c(as.data.frame(rows$groups), factors)
  crossed <- function(a, b) call(":", a, b)
  label_calls <- c(lapply(fit$design$groupings, Reduce, f = crossed), rlang::syms(names(factors)))
  serial <- utils::head(if (any(timed)) names(columns)[timed] else inputs, 3)
  # Coordinates stand next to one another, and share their units.
  spreads <- vapply(columns[inputs], function(values) stats::sd(as.numeric(values)), 1)
  pairs <- lapply(which(abs(diff(log(spreads))) < log(10)), function(first) inputs[first + 0:1])
  maps <- Filter(Negate(anyNA), lapply(map_names, function(pair) names(columns)[match(pair, words)]))
  pairs <- c(maps, pairs)
  x <- design_matrix(fit$design, rows$frame)[, utils::head(which(is_free), 30), drop = FALSE]
  unname(c(
    lapply(union(names(columns)[timed], inputs), candidate),
    unlist(lapply(seq_along(labels), function(by) lapply(serial, candidate, by)), recursive = FALSE),
    lapply(pairs[!duplicated(lapply(pairs, sort))], candidate),
    if (ncol(x) > 1 && !has_monotone(fit)) {
      list(list(term = "gp(.)", variables = NULL, places = apply(x, 2, rank), local = TRUE))
    }
  ))
}

# The `correlation` of the nearest rows' `scores`, and by how many standard `errors` it exceeds that of other rows. For
# a local candidate, those are only a little further off. The errors are those under random signs of the scores.
# Near-duplicates may be a small `share` of the rows.
neighbour_correlations <- function(candidate, scores) {
  pairs <- neighbour_pairs(candidate)
  shares <- if (!is.null(pairs)) c(1, if (is.null(candidate$variables)) 1 / c(4, 16))
  products <- pairs$weight * rowSums(scores[pairs$own, , drop = FALSE] * scores[pairs$other, , drop = FALSE])
  keys <- pmin(pairs$own, pairs$other) * as.numeric(nrow(scores)) + pmax(pairs$own, pairs$other)
  found <- vapply(shares, function(share) {
    kept <- pairs$closeness <= share
    variance <- sum(scores[unique(pairs$own[kept]), ]^2)
    shared <- sum(products[kept]) / max(1 + sum(products[kept & pairs$weight < 0]) / variance, 0.01)
    error <- sqrt(sum(rowsum(products[kept], keys[kept], reorder = FALSE)^2))
    c(sum(products[kept & pairs$weight > 0]) / variance, shared / error)
  }, c(1, 1))
  data.frame(share = as.numeric(shares), correlation = found[1, ], errors = found[2, ])
}

# Some rows, each as `own` with some `other` rows. The `weight` of the nearest sums to 1, and that of the rest to
# -1. `closeness` is the share of the rows that have so near a neighbour.
neighbour_pairs <- function(candidate) {
  place <- vctrs::vec_group_id(candidate$places)
  sizes <- tabulate(place)
  if (length(sizes) < fewest_places) {
    return(NULL)
  }
  # The many candidates that only might be times or maps must be quick.
  is_named <- any(names_position(candidate$variables)) || !candidate$local
  own <- seq_len(min(length(place), if (is_named) 5000 else 1500))
  members <- order(place)
  starts <- cumsum(sizes) - sizes
  distinct <- candidate$places[members[starts + 1], , drop = FALSE]
  found <- RANN::nn2(distinct, distinct[place[own], , drop = FALSE], 11, eps = as.numeric(ncol(distinct) > 2))
  # Another row of the same place is nearer than any other. A series has a neighbour on each side.
  repeated <- sizes[place[own]] > 1
  nearest <- found$nn.idx[, 1 + seq_len(1 + (length(candidate$variables) == 1)), drop = FALSE]
  nearest[repeated, ] <- place[own][repeated]
  others <- if (candidate$local) found$nn.idx[, 6:11] else place[outer(own, 0:5, `+`) %% length(place) + 1]
  turns <- order(members)[own] - starts[place[own]]
  pairs <- vctrs::data_frame(
    own = rep(own, ncol(nearest) + 6),
    other = members[starts[c(nearest, others)] + turns %% sizes[c(nearest, others)] + 1],
    weight = rep(c(rep(1 / ncol(nearest), ncol(nearest)), rep(-1 / 6, 6)), each = length(own)),
    closeness = rep(order(order(found$nn.dists[, 2] * (1 - repeated))) / length(own), ncol(nearest) + 6)
  )
  vctrs::vec_slice(pairs, pairs$own != pairs$other)
}

dependence_sentences <- function(found) {
  if (!is.null(found)) {
    variables <- paste0("`", valid_text(as.character(found$variables)), "`", collapse = " and ")
    c(
      sprintf(
        "Rows that are %s share their errors, with a correlation of about %.1f, so intervals may be too narrow.",
        if (is.null(found$variables)) "alike in all of the predictors" else paste("close in", variables),
        found$correlation
      ),
      paste0("Add `", valid_text(found$term), "` to the formula.")
    )
  }
}
