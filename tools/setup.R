# Shared by the scripts in this folder: installs what is missing, then this package.

package_root <- normalizePath(file.path(tools_folder, ".."))

# The first library that can be written to, else the user's own, which is created.
writable_library <- function() {
  writable <- Filter(function(path) file.access(path, 2) == 0, .libPaths())
  if (length(writable) > 0) {
    return(writable[1])
  }
  personal <- path.expand(strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1])
  if (!dir.create(personal, recursive = TRUE, showWarnings = FALSE)) {
    stop("No library can be written to. Set R_LIBS_USER to a folder of yours.", call. = FALSE)
  }
  use_library(personal)
}

# Puts a library first, here and in the R processes that this one starts.
use_library <- function(path) {
  .libPaths(c(path, .libPaths()))
  Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  path
}

cran_repositories <- function() {
  repositories <- getOption("repos")
  if (length(repositories) == 0) repositories <- c(CRAN = "@CRAN@")
  replace(repositories, repositories == "@CRAN@", utils::getCRANmirrors(local.only = TRUE)$URL[1])
}

# Least versions, named by package, from fields of DESCRIPTION.
declared_packages <- function(fields) {
  text <- read.dcf(file.path(package_root, "DESCRIPTION"), fields)
  entries <- trimws(unlist(strsplit(text[!is.na(text)], ",")))
  versions <- ifelse(grepl(">=", entries), gsub(".*>=|[ )]", "", entries), "0")
  stats::setNames(versions, sub("[ (].*", "", entries))
}

missing_packages <- function(versions) {
  present <- mapply(function(name, version) {
    nzchar(system.file(package = name)) && utils::packageVersion(name) >= version
  }, names(versions), versions)
  unique(names(versions)[!present])
}

install_missing <- function(versions) {
  needed <- missing_packages(versions)
  if (length(needed) == 0) {
    return(invisible())
  }
  # fs, which testthat and rmarkdown need, takes the system's libuv unless told to build its own with cmake.
  if (nzchar(Sys.which("cmake"))) Sys.setenv(USE_BUNDLED_LIBUV = "1")
  utils::install.packages(needed, writable_library(), repos = cran_repositories(), Ncpus = build_jobs)
  failed <- missing_packages(versions)
  if (length(failed) > 0) {
    stop("Could not install ", toString(failed), "; the cause is shown above.", call. = FALSE)
  }
}

build_jobs <- min(4, parallel::detectCores(), na.rm = TRUE)

# `suggested` names the packages from Suggests that the caller needs.
install_bayesmlp <- function(suggested) {
  install_missing(c(
    declared_packages(c("Imports", "LinkingTo")), declared_packages("Suggests")[suggested]
  ))
  if (Sys.getenv("MAKEFLAGS") == "") Sys.setenv(MAKEFLAGS = paste0("-j", build_jobs))
  # --preclean discards objects that pkgload::load_all() compiled without optimisation.
  arguments <- c("CMD", "INSTALL", "--preclean", "-l", shQuote(c(writable_library(), package_root)))
  if (system2(file.path(R.home("bin"), "R"), arguments) != 0) {
    stop("bayesmlp did not build; the cause is shown above.", call. = FALSE)
  }
}
