# butcher's and vetiver's ways to make a fit small, and to serve it. See slim().

#' @exportS3Method butcher::axe_data
axe_data.bayesmlp <- function(x, verbose = FALSE, ...) { # nolint: object_name_linter.
  structure(slim(x), class = union("butchered_bayesmlp", class(x)))
}

#' @exportS3Method vetiver::vetiver_create_description
vetiver_create_description.bayesmlp <- function(model) { # nolint: object_name_linter, object_length_linter.
  paste("A Bayesian neural network for", model$response$name, "with the", model$family$name, "family")
}

#' @exportS3Method vetiver::vetiver_create_meta
vetiver_create_meta.bayesmlp <- function(model, metadata) { # nolint: object_name_linter.
  vetiver::vetiver_meta(metadata, required_pkgs = "bayesmlp")
}

#' @exportS3Method vetiver::vetiver_prepare_model
vetiver_prepare_model.bayesmlp <- function(model) { # nolint: object_name_linter.
  # R loads a namespace when it reads a reference to one. Nothing else in a fresh API's process would load this.
  structure(slim(model), package = asNamespace("bayesmlp"))
}

#' @exportS3Method vetiver::vetiver_ptype
vetiver_ptype.bayesmlp <- function(model, ...) { # nolint: object_name_linter.
  design <- open_fit(model, slim = TRUE)$design
  used <- c(
    all.vars(attr(stats::delete.response(design$terms), "variables")), latent_variables(design),
    all.vars(design$row_expressions$offset)
  )
  prototypes <- design$prototypes[intersect(names(design$prototypes), used)]
  # vetiver refuses a level that its prototype lacks, but any label may be a new group's.
  open <- names(prototypes) %in% latent_variables(design) & vapply(prototypes, is.factor, NA)
  prototypes[open] <- list(character())
  tibble::as_tibble(prototypes, .name_repair = "minimal")
}

#' @exportS3Method vetiver::handler_predict
handler_predict.bayesmlp <- function(vetiver_model, ...) { # nolint: object_name_linter.
  arguments <- list(...)
  if (isFALSE(arguments$summary)) refuse("An API replies with a row for each row, so it cannot serve draws.")
  function(req) {
    newdata <- req$body
    if (!is.null(vetiver_model$prototype)) newdata <- vetiver::vetiver_type_convert(newdata, vetiver_model$prototype)
    predicted <- rlang::inject(predict(vetiver_model$model, newdata, !!!arguments))
    if (rlang::is_bare_list(predicted)) {
      return(data.frame(reply_columns(predicted$fit, ".pred"), reply_columns(predicted$se.fit, ".se", ".se_"),
                        check.names = FALSE))
    }
    if (is.null(dim(predicted))) list(.pred = unname(predicted)) else reply_columns(predicted)
  }
}

# A data frame with a row for each predicted row. A vector has the `name`, and other columns their own after a `prefix`.
reply_columns <- function(values, name, prefix = "") {
  if (is.null(dim(values))) {
    return(stats::setNames(data.frame(unname(values)), name))
  }
  columns <- data.frame(values, check.names = FALSE, row.names = NULL)
  stats::setNames(columns, paste0(prefix, names(columns)))
}
