# The exact Hessian beside nnetHess(), and a Hessian-vector product beside a gradient, at 927 x 8 x 50.
source("harness.R")

rows <- standardised(uci_split("concrete", 1))$train
x <- as.matrix(rows[1:8])
set.seed(1)
peer <- nnet::nnet(x, rows$y, size = 50, linout = TRUE, maxit = 1, trace = FALSE)
net <- mlp_network(8, 50, activation = "logistic", parameters = peer$wts)
problem <- bayesmlp:::network_problem(net, x, rows$y)

record("curvature", cases(shape = "927 x 8 x 50"), function(shape) {
  ms <- as.list(1e3 * seconds_each(rounds = 5, list(
    nnet = function() nnet::nnetHess(peer, x, rows$y),
    hessian = function() mlp_hessian(net, x, rows$y),
    gradient = function() mlp_gradient(net, x, rows$y),
    product = function() mlp_hessian_times(net, x, rows$y, peer$wts),
    gradient_kernel = function() bayesmlp:::core_gradient(problem, peer$wts, FALSE, 100),
    product_kernel = function() bayesmlp:::core_hessian_times(problem, peer$wts, peer$wts, 100)
  )))
  data.frame(
    nnet_ms = ms$nnet, hessian_ms = ms$hessian, times_nnet = ms$nnet / ms$hessian,
    product_in_gradients = ms$product / ms$gradient,
    product_in_gradients_kernel = ms$product_kernel / ms$gradient_kernel
  )
})
