# Parallel workers read the helpers before R has attached its default packages.
library(datasets)
library(stats)
library(utils)
