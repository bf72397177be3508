# Checks that no file of R/ uses anything from a later layer. Usage: Rscript tools/check-layers.R

# By the files' names. Any other file is in the last layer, which uses fits.
layers <- c(
  base = "^(run|numeric)-", model = "^(data|family|term|prior|missing|model)(?!.*-report)",
  fitting = "^(bayesmlp|fit|mcmc|laplace|map|check)"
)

# A registry holds functions of any layer, so that an earlier one can call them without naming them.
registries <- c("method_definitions", "method_definition", "linear_term", "groups_term", "gp_term")

layer_of <- function(file) {
  which(c(vapply(layers, grepl, NA, file, perl = TRUE), TRUE))[1]
}

homes <- character()
uses <- list()
for (file in setdiff(dir("R"), "RcppExports.R")) {
  for (code in Filter(function(code) rlang::is_call(code, "<-"), parse(file.path("R", file)))) {
    name <- as.character(code[[2]])
    homes[name] <- file
    uses[[name]] <- suppressWarnings(codetools::findGlobals(rlang::new_function(NULL, code[[3]])))
  }
}
ranks <- vapply(homes, layer_of, 1L)
faults <- unlist(lapply(setdiff(names(homes), registries), function(name) {
  later <- intersect(uses[[name]], names(which(ranks > ranks[[name]])))
  sprintf("%s() in %s uses %s from %s", name, homes[[name]], later, homes[later])
}))
writeLines(as.character(faults))
quit(status = length(faults) > 0)
