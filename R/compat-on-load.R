.onLoad <- function(libname, pkgname) {
  use_default_instruction_set()
  options(marginaleffects_model_classes = union(getOption("marginaleffects_model_classes"), "bayesmlp"))
  # Some of these are slow to load, so each waits until something else loads it.
  registers <- list(
    parsnip = register_parsnip, mlr3 = register_mlr3, DHARMa = register_dharma,
    marginaleffects = register_marginaleffects
  )
  for (package in names(registers)) {
    setHook(packageEvent(package, "onLoad"), registers[[package]])
    if (isNamespaceLoaded(package)) registers[[package]]()
  }
}

# The widest that the processor has, unless BAYESMLP_INSTRUCTION_SET names another.
use_default_instruction_set <- function() {
  named <- Sys.getenv("BAYESMLP_INSTRUCTION_SET")
  core_use_instruction_set(if (nzchar(named)) named else utils::tail(core_instruction_sets(), 1))
}
