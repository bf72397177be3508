# The suite at the defaults.
source("harness.R")
source("suite-data.R")

record("suite", cases(data = suite$name, split = 1:3), score_suite)
