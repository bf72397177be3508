.onLoad <- function(libname, pkgname) {
  core_use_instruction_set(Sys.getenv("BAYESMLP_INSTRUCTION_SET"))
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
