# Other packages pass arguments of their own to a generic's dots. Those that ask for what is done anyway are let
# through, and anything else is still caught as a typo.

# The values of each that change nothing here. NULL changes nothing either.
harmless_arguments <- list(
  allow.new.levels = TRUE, allow_new_levels = TRUE, sample_new_levels = "gaussian", # lme4 and brms
  dpar = NULL, resp = NULL, effects = "fixed", parametric = TRUE, # tidybayes and mice
  vcov = NULL, component = c("all", "conditional"), exponentiate = FALSE # modelsummary and parameters
)

# These are about their callers' own work, whatever their values.
ignored_arguments <- c("dfcom", "coef_rename", "gof_function", "gof_map", "vcov_type", "metrics", "verbose")

# `taken` names those that the method reads from its dots.
check_dots <- function(dots, taken = NULL) {
  names <- rlang::names2(dots)
  for (i in which(names %in% setdiff(names(harmless_arguments), taken))) {
    if (!all(dots[[i]] %in% harmless_arguments[[names[i]]])) {
      refuse("{.code {names[i]} = {rlang::as_label(dots[[i]])}} cannot be used with a bayesmlp fit.")
    }
  }
  unknown <- dots[!names %in% c(names(harmless_arguments), ignored_arguments, taken)]
  rlang::exec(function(...) rlang::check_dots_empty(call = NULL), !!!unknown)
}

# The `fit` with the terms of lme4's `re.form`, or of the same under brms's name among the `dots`.
with_asked_terms <- function(fit, re_form, dots, taken = NULL, redraw = FALSE) {
  check_dots(dots, c("re_formula", taken))
  if (!is.null(re_form) && !is.null(dots[["re_formula"]])) refuse("Give {.arg re.form} or {.arg re_formula}, not both.")
  with_re_form(fit, re_form %||% dots[["re_formula"]], redraw)
}

is_requested <- function(value) {
  !is.null(value) && !isFALSE(value)
}
