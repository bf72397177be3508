# Builds the package and runs its tests. Those of optional packages skip where these are missing.
# Usage: Rscript tools/test.R [pattern of test file names]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
tools_folder <- dirname(gsub("~+~", " ", script, fixed = TRUE))
source(file.path(tools_folder, "setup.R"))
install_bayesmlp(c("testthat", "callr", "MASS", "nnet"))

# The second lets the parallel package see its forks end, although processx is loaded.
Sys.setenv(NOT_CRAN = "true", PROCESSX_NOTIFY_OLD_SIGCHLD = "true")
# The processes that run the tests start with a larger heap, which saves a tenth of their time in collecting garbage.
Sys.setenv(R_NSIZE = "6M", R_VSIZE = "400M")
pattern <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir(
  file.path(package_root, "tests", "testthat"),
  filter = if (length(pattern) > 0) pattern[1], package = "bayesmlp", load_package = "installed",
  reporter = "check", stop_on_failure = FALSE
))
failed <- sum(results$failed) + sum(results$error)
cat(sum(results$passed), "passed,", failed, "failed,", sum(results$skipped), "skipped\n")
quit(status = as.integer(failed > 0))
