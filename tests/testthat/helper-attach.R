# Parallel workers read the helpers before R has attached its default packages.
library(datasets)
library(stats)
library(utils)

# Asking the system and its schedulers takes longer than many of the calls that do it.
options(parallelly.availableCores.methods = c("mc.cores", "system"))
