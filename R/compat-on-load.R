.onLoad <- function(libname, pkgname) {
  register_marginaleffects()
  # parsnip is slow to load, so the engine waits until something else loads it.
  setHook(packageEvent("parsnip", "onLoad"), register_parsnip)
  if (isNamespaceLoaded("parsnip")) register_parsnip()
  setHook(packageEvent("mlr3", "onLoad"), register_mlr3)
  if (isNamespaceLoaded("mlr3")) register_mlr3()
  setHook(packageEvent("DHARMa", "onLoad"), register_dharma)
  if (isNamespaceLoaded("DHARMa")) register_dharma()
}
