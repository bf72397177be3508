cars_x <- as.matrix(mtcars[c("wt", "hp", "qsec", "drat", "carb")])

# Minimises mean squared error + decay * |w|^2, over the coefficients that are `free`.
ridge <- function(x, y, decay, free = rep(TRUE, ncol(x) + 1)) {
  x <- cbind(1, x)[, free, drop = FALSE]
  replace(numeric(length(free)), free, solve(crossprod(x) + diag(nrow(x) * decay, ncol(x)), crossprod(x, y)))
}
