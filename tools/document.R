# Rewrites the Rcpp exports, NAMESPACE and man/ from the sources, without compiling.
# Usage, from the package's folder: Rscript tools/document.R

Rcpp::compileAttributes()
roxygen2::roxygenise(load_code = "source")
