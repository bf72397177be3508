# The suite's regression sets with the flexible family.
source("harness.R")
source("suite-data.R")

runs <- cases(family = "flexible", data = suite$name[suite$task == "regression"], split = 1:3)
record("suite-flexible", runs, score_suite)
