# Intervals for rows that were sampled in clusters, by leaving out each cluster in turn.

cluster_count <- function(fit) {
  length(unique(fit$rows$clusters[case_weights(fit$rows) > 0]))
}

# A linear model's posterior has been stretched already.
needs_jackknife <- function(fit) {
  !is.null(fit$rows$clusters) && has_uncertainty(fit) && !takes_sandwich(fit)
}

# What multiplies the jackknife's deviations. A normal 95% interval is then as wide as Student's.
jackknife_factor <- function(count) {
  sqrt((count - 1) / count) * stats::qt(0.975, count - 1) / stats::qnorm(0.975)
}

# clusters x parameters: the shift that leaving each out would cause, in coordinates where the posterior is standard
# (MacKinnon, Nielsen and Webb 2023). `inverse` takes those coordinates back.
cluster_scores <- function(curvature, inverse) {
  members <- split(seq_along(curvature$clusters), curvature$clusters)
  jackknife_factor(length(members)) * do.call(rbind, lapply(members, function(index) {
    parts <- eigen(crossprod(inverse, curvature$of_rows(index) %*% inverse), symmetric = TRUE)
    score <- colSums(curvature$scores[index, , drop = FALSE]) %*% inverse %*% parts$vectors
    tcrossprod(score / (1 - pmin(pmax(parts$values, 0), most_leverage)), parts$vectors)
  }))
}

# A function from the result of row_averages(), under all the draws, to those `draws` and any `replicates`.
cluster_jackknife <- function(fit, cores) {
  if (!needs_jackknife(fit)) {
    return(function(found) list(draws = found$averages))
  }
  rows <- slice_rows(fit$rows, case_weights(fit$rows) > 0)
  draws <- seq_len(draw_count(fit))
  totals <- lapply(split(draws, draws %/% ceiling(1e7 / length(rows$weights))), function(some) {
    rowsum(rows$power * component_log_likelihoods(fit, rows, cores, TRUE, some), rows$clusters)
  })
  shares <- leave_out_shares(do.call(cbind, totals))
  function(found) {
    replicates <- tcrossprod(matrix(found$averages, ncol = length(draws)), shares) + found$without
    list(draws = found$averages, replicates = array(replicates, c(dim(found$averages)[1:2], nrow(shares))))
  }
}

# Each row of draws, stretched to the mean squared error that its jackknife `replicates` show. Their mean shows what the
# prior has shrunk away, which a likelihood that was divided by a design effect lets it do.
with_design_spread <- function(values, replicates) {
  count <- ncol(replicates)
  variances <- jackknife_factor(count)^2 * rowSums((replicates - rowMeans(replicates))^2)
  biases <- (count - 1) * (rowMeans(replicates) - rowMeans(values))
  deviations <- values - rowMeans(values)
  rowMeans(values) + deviations * sqrt((variances + biases^2) / pmax(rowMeans(deviations^2), .Machine$double.xmin))
}
