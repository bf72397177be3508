library(testthat)
library(bayesmlp)

test_check("bayesmlp")
