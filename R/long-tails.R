# Scaling for columns whose mean and standard deviation belong to a few values: stray ones, or a long tail.
#
# A column's bulk is judged by its distinct values, so that neither a pile at zero nor many copies of a
# code such as -999 can pass for it.

# In spreads of the bulk, how far from its centre a value may lie. Normal, uniform and exponential samples
# stay well within the first. The second holds if the standard deviation also squeezes the bulk, and there are
# values enough to tell.
furthest_value <- 30
furthest_if_squeezed <- 10
squeezing_ratio <- 2.5
few_values <- 10

# The `center` and `scale` of the bulk, if the standard deviation `spread` does not describe it.
hidden_bulk <- function(distinct, spread) {
  center <- stats::median(distinct)
  scale <- stats::mad(distinct, center)
  squeezed <- spread > squeezing_ratio * scale && length(distinct) > few_values
  if (max(abs(distinct - center)) > scale * if (squeezed) furthest_if_squeezed else furthest_value) {
    if (scale > 0 && !is_constant(center + c(0, scale))) list(center = center, scale = scale)
  }
}

# As weighted_moments(), but those of the bulk where they differ widely.
robust_moments <- function(x, weights) {
  moments <- weighted_moments(x, weights)
  for (j in seq_len(ncol(x))) {
    bulk <- hidden_bulk(unique(x[weights > 0, j]), moments$scale[j])
    if (is.null(bulk)) next
    moments$center[j] <- bulk$center
    moments$scale[j] <- bulk$scale
  }
  moments
}

# A straight line within `width` of the origin, and a logarithm beyond.
compress <- function(values, origin, width) {
  asinh((values - origin) / width)
}

# As weighted_moments(). If any of the columns that are `eligible` need compressing first, it also has
# each column's `origin` and `width`; a width of zero leaves a column as it is.
input_scaling <- function(x, weights, eligible = rep(TRUE, ncol(x))) {
  scaling <- c(weighted_moments(x, weights), list(origin = numeric(ncol(x)), width = numeric(ncol(x))))
  for (j in which(eligible)) {
    distinct <- unique(x[weights > 0, j])
    bulk <- hidden_bulk(distinct, scaling$scale[j])
    if (is.null(bulk)) next
    marks <- unique(stats::quantile(distinct, 1:19 / 20, type = 1, names = FALSE))
    shape <- evenest_compression(marks, bulk$scale)
    # Even compressed, stray values should not set the scale.
    within <- pmin.int(pmax.int(x[, j], min(marks)), max(marks))
    found <- c(shape, weighted_moments(cbind(compress(within, shape$origin, shape$width)), weights))
    for (part in names(found)) scaling[[part]][j] <- found[[part]]
  }
  if (any(scaling$width > 0)) scaling else scaling[c("center", "scale")]
}

# The compression that spreads the sorted `marks` most evenly, by the mean logarithm of their gaps. For a
# symmetric bulk that is about 2 asinh(z / 2), and for a skewed one about a logarithm.
evenest_compression <- function(marks, spread) {
  candidates <- expand.grid(origin = marks, width = spread * 2^(1:-20))
  compressed <- compress(matrix(marks, nrow(candidates), length(marks), byrow = TRUE), candidates$origin, candidates$width)
  gaps <- compressed[, -1, drop = FALSE] - compressed[, -length(marks), drop = FALSE]
  evenness <- rowMeans(log(gaps / rowSums(gaps)))
  # The first of those that tie, so that rounding does not decide.
  as.list(candidates[which(evenness >= max(evenness) - 1e-6)[1], ])
}
