new_method <- function(name, ...) {
  structure(list(name = name, ...), class = "bayesmlp_method")
}

# A fit stores only a method's name and settings. Its behaviour is a list of these:
#   settings()               the method_*() function
#   check_prior(prior)       the prior to use
#   default_hidden(model)
#   fit(fit, run)            adds `parameters` (weights x networks), `sigma` (outputs x networks, on
#                            the standardised scale), `default_network`, and results of its own
#   outputs(fit, cores, joint, components)  a function from inputs to a standardised mixture
#   draw_count(fit)          how many joint draws it gives
#   describe(fit)            one line for print()
#   verdict(fit)             whether the fit can be trusted, in words
#   details(fit), print_details(details, digits)  its own part of summary()
# `samples` says whether its networks are draws from the posterior.
method_definitions <- function() {
  list(mcmc = mcmc_definition())
}

method_definition <- function(method) {
  method_definitions()[[method$name]]
}

as_method <- function(method) {
  if (is.function(method)) method <- method()
  if (inherits(method, "bayesmlp_method")) {
    return(method)
  }
  definitions <- method_definitions()
  definitions[[check_choice(method, names(definitions))]]$settings()
}

#' @export
print.bayesmlp_method <- function(x, ...) {
  settings <- vapply(x[-1], function(value) rlang::as_label(value), "")
  cat("method_", x$name, "(", paste(names(settings), "=", settings, collapse = ", "), ")\n", sep = "")
  invisible(x)
}
