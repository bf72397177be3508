# Builds the package, fits the motorcycle data, prints the summary and saves the plot.
# Usage: Rscript tools/demo.R

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
tools_folder <- dirname(gsub("~+~", " ", script, fixed = TRUE))
source(file.path(tools_folder, "setup.R"))
install_bayesmlp("MASS")

library(bayesmlp)
fit <- bayesmlp(accel ~ times, MASS::mcycle, seed = 1)
print(summary(fit))
ggplot2::ggsave("bayesmlp-demo.png", plot(fit), width = 7, height = 4.5, dpi = 120, bg = "white")
cat("\nThe plot is in", normalizePath("bayesmlp-demo.png"), "\n")
