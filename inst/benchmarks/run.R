# Runs the benchmarks on the installed package, and rewrites their files in results/.
# Usage: Rscript inst/benchmarks/run.R DATA_FOLDER [name ...]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) == 0) stop("Give the data folder; see README.md beside this script.")
data_folder <- normalizePath(arguments[1], mustWork = TRUE)
setwd(dirname(gsub("~+~", " ", script, fixed = TRUE)))

# OpenBLAS's idle threads spin, which would count as CPU time against a peer such as mgcv.
Sys.setenv(OPENBLAS_NUM_THREADS = 1)

shared <- c("run", "harness", "suite-data", "boosting", "survival-score")
# Others use what the first leaves.
known <- union("plain-call", setdiff(sub("[.]R$", "", dir(pattern = "[.]R$")), shared))
chosen <- if (length(arguments) > 1) match.arg(arguments[-1], known, several.ok = TRUE) else known
failed <- Filter(x = chosen, function(name) {
  message("== ", name)
  system2(file.path(R.home("bin"), "Rscript"), shQuote(c(paste0(name, ".R"), data_folder))) != 0
})
if (length(failed) > 0) stop("These did not finish: ", toString(failed))
