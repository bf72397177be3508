# The values of a gp() term's fields at any places, under each draw.

# places x outputs x `draws`, on the standardised scale. New places are drawn given the training ones, and if `jointly`,
# given one another too. An omitted term is drawn afresh from R's random stream.
field_values <- function(fit, places, draws, jointly = FALSE) {
  gp <- fit$design$gp
  afresh <- gp$label %in% fit$design$omitted
  numbers <- if (afresh) rep(NA, nrow(places)) else place_numbers(gp, places)
  new <- vctrs::vec_unique(places[is.na(numbers), , drop = FALSE])
  # Places that come in no order condition best on one another.
  new <- new[scrambled_sample(seq_len(nrow(new)), Inf), , drop = FALSE]
  index <- vctrs::vec_match(places[is.na(numbers), , drop = FALSE], new)
  values <- array(0, c(nrow(places), term_output_count(fit$network), length(draws)))
  if (nrow(new) > 0) graph <- new_place_graph(gp, new, jointly || afresh, afresh)
  for (output in seq_len(ncol(values))) {
    values[, output, ] <- fit$fields[field_rows(fit, output, 2 + numbers), draws]
    if (nrow(new) == 0) next
    normals <- if (afresh) stats::rnorm(nrow(new) * length(draws)) else place_normals(fit, new, output)[, draws]
    given <- rbind(
      fit$fields[field_rows(fit, output, 2 + graph$known), draws, drop = FALSE],
      matrix(normals * rep(field_scales(fit, 1)[output, draws], each = nrow(new)), nrow(new))
    )
    # Ranges within 2% of one another share their weights.
    ranges <- exp(round(log(field_scales(fit, 2)[output, draws]) * 25) / 25)
    given[, order(ranges)] <- core_field_values(graph, given[, order(ranges), drop = FALSE], sort(ranges))
    values[is.na(numbers), output, ] <- given[length(graph$known) + index, ]
  }
  values
}

# The `known` places that are neighbours of the `new` ones, followed by those.
new_place_graph <- function(gp, new, jointly, afresh) {
  # A series has no more use for the places on one side, so both are needed among the nearest.
  found <- if (!afresh) nearest_places(gp, gp$places, new, 2L * neighbour_count)$numbers
  known <- sort(setdiff(found, 0))
  places <- rbind(gp$places[known, , drop = FALSE], new)
  graph <- place_graph(gp, places, if (jointly) length(known) else nrow(places))
  if (!jointly) {
    graph$neighbours <- matrix(c(integer(ncol(found) * length(known)), match(t(found), known, 0L)), ncol(found))
  }
  c(graph, list(known = known))
}

# places x all draws. Each place has the normal's quantiles in an order of its own, the same in every call.
place_normals <- function(fit, places, output) {
  normals <- stats::qnorm((seq_len(ncol(fit$fields)) - 0.5) / ncol(fit$fields))
  shuffled_by_label(normals, sprintf("%d %.14g", output, colSums(t(places) * sqrt(1 + seq_len(ncol(places))))))
}
