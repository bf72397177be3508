# The suite with missing values filled in, and the Gaussian family for numbers.
source("harness.R")
source("suite-data.R")

record("suite", cases(data = suite$name, split = 1:3), score_suite)
