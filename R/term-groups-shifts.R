# Directions in which group effects can move against other weights without changing any output. With many rows in each
# group, Hamiltonian moves would hardly travel along them.

# `x` are the inputs, with their missing values.
group_shifts <- function(fit, rows, x) {
  counted <- case_weights(rows) > 0
  numbers <- level_numbers(fit, rows)[counted, , drop = FALSE]
  x <- x[counted, , drop = FALSE]
  blocks <- effect_blocks(fit)
  direct <- direct_weights(fit)
  shifts <- lapply(split(blocks, blocks[c("output", "grouping")]), function(own) {
    levels <- numbers[, own$grouping[1]]
    weights <- direct[direct$to == own$output[1], ]
    c(
      lapply(seq_len(nrow(weights)), function(i) direct_shift(fit, weights[i, ], weights$index[1], own, levels, x)),
      nested_shifts(own, blocks[blocks$output == own$output[1] & blocks$grouping != own$grouping[1], ], numbers)
    )
  })
  Filter(Negate(is.null), do.call(c, unname(shifts)))
}

# A `weight` that reaches the output directly can shift if, within every group, its column is a constant or a line in
# one of the slopes. Without intercepts, the `bias` takes up the column's centring.
direct_shift <- function(fit, weight, bias, own, levels, x) {
  values <- if (weight$from == 0) rep(1, nrow(x)) else x[, weight$from]
  intercept <- own[own$column == 0, ]
  has_intercept <- nrow(intercept) > 0
  centring <- if (has_intercept) 0 else c(0, fit$scaling$x$center / fit$scaling$x$scale)[weight$from + 1]
  originals <- original_columns(fit$design)
  for (k in order(own$column)) {
    source <- if (own$column[k] > 0) x[, own$column[k]]
    # Copies of a column are imputed alike, so the line must hold for any imputation. Two stand for all.
    open <- which(is.na(values) & identical(originals[weight$from], originals[own$column[k]]))
    filled <- function(column) c(replace(column, open, -1), rep(1, length(open)))
    slope <- if (is.null(source)) numeric(nrow(x)) else own$shift[k] + own$gain[k] * filled(source)
    lines <- lines_by_level(filled(values) + centring, slope, c(levels, levels[open]), own$count[k], has_intercept)
    if (is.null(lines)) next
    places <- function(block) block$before + seq_len(block$count)
    return(list(
      indices = c(
        weight$index, if (centring != 0) bias, if (has_intercept) places(intercept),
        if (own$column[k] > 0) places(own[k, ])
      ),
      amounts = c(
        1, centring[centring != 0], if (has_intercept) -lines$intercepts, if (own$column[k] > 0) -lines$slopes
      )
    ))
  }
}

# Each level's line through `y` and `x`, or NULL unless all fit exactly. A level whose rows leave the slope open takes
# that of all the rows.
lines_by_level <- function(y, x, levels, count, has_intercept) {
  if (anyNA(c(y, x))) {
    return(NULL)
  }
  total <- function(values) c(rowsum(c(values, numeric(count)), c(levels, seq_len(count))))
  sizes <- total(rep(1, length(y)))
  centre <- function(values) has_intercept * ifelse(sizes > 0, total(values) / sizes, mean(values))
  centred <- x - centre(x)[levels]
  squares <- total(centred^2)
  common <- if (sum(squares) > negligible_sd^2) sum(centred * y) / sum(squares) else 0
  slopes <- ifelse(squares > negligible_sd^2, total(centred * y) / squares, common)
  intercepts <- centre(y) - slopes * centre(x)
  if (all(abs(y - intercepts[levels] - slopes[levels] * x) < 1e-10)) list(intercepts = intercepts, slopes = slopes)
}

# Each effect of a group that contains others can shift against the same effect of theirs.
nested_shifts <- function(own, others, numbers) {
  levels <- numbers[, own$grouping[1]]
  same <- merge(own, others, by = c("name", "shift", "gain"), suffixes = c("", "_outer"))
  do.call(c, lapply(seq_len(nrow(same)), function(i) {
    outer <- numbers[, same$grouping_outer[i]]
    containers <- outer[match(seq_len(same$count[i]), levels)]
    if (all(outer == containers[levels])) {
      members <- unname(split(same$before[i] + seq_along(containers), containers))
      Map(same$before_outer[i] + seq_along(members), members, f = function(index, inner) {
        list(indices = c(index, inner), amounts = c(1, rep(-1, length(inner))))
      })
    }
  }))
}
