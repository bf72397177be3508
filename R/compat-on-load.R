.onLoad <- function(libname, pkgname) {
  use_default_instruction_set()
  register_marginaleffects()
  # parsnip is slow to load, so the engine waits until something else loads it.
  setHook(packageEvent("parsnip", "onLoad"), register_parsnip)
  if (isNamespaceLoaded("parsnip")) register_parsnip()
  setHook(packageEvent("mlr3", "onLoad"), register_mlr3)
  if (isNamespaceLoaded("mlr3")) register_mlr3()
  setHook(packageEvent("DHARMa", "onLoad"), register_dharma)
  if (isNamespaceLoaded("DHARMa")) register_dharma()
}

# The widest that the processor has, unless BAYESMLP_INSTRUCTION_SET names another.
use_default_instruction_set <- function() {
  core_use_instruction_set(Sys.getenv("BAYESMLP_INSTRUCTION_SET", utils::tail(core_instruction_sets(), 1)))
}
