# Builds the package and knits a vignette into the working folder. Needs pandoc.
# Usage: Rscript tools/vignette.R [name], by default laplace-or-mcmc

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
tools_folder <- dirname(gsub("~+~", " ", script, fixed = TRUE))
source(file.path(tools_folder, "setup.R"))
name <- c(commandArgs(trailingOnly = TRUE), "laplace-or-mcmc")[1]
install_bayesmlp(c("MASS", "knitr", "rmarkdown", if (name == "worked-analyses") c("modeldata", "survival")))

page <- rmarkdown::render(
  file.path(package_root, "vignettes", paste0(name, ".Rmd")), output_dir = getwd(), quiet = TRUE
)
cat("The vignette is in", page, "\n")
