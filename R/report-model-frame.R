# The training rows, given back in the forms that R and other packages expect.

#' @rdname accessors
#' @export
model.frame.bayesmlp <- function(formula, ...) {
  refuse_other_rows(...)
  fit <- open_fit(formula)
  rows <- fit$rows
  terms <- stats::delete.response(fit$design$terms)
  frame <- new_model_frame(terms, rows$data, rows$data)
  frame[predictor_places(terms)] <- rows$frame
  row.names(frame) <- row.names(rows$frame)
  frame[[fit$response$name]] <- given_response(fit)
  frame <- frame[c(ncol(frame), seq_len(ncol(frame) - 1))]
  latent <- setdiff(intersect(latent_variables(fit$design), names(rows$data)), names(frame))
  frame[latent] <- rows$data[latent]
  if ("offset" %in% fit$design$arguments) {
    in_formula <- Reduce(`+`, frame[attr(fit$design$terms, "offset")], 0)
    frame[["(offset)"]] <- drop(rows$offset[, output_field(fit$network, "offset")]) - in_formula
  }
  if ("weights" %in% fit$design$arguments) {
    frame[["(weights)"]] <- if (isTRUE(fit$response$proportions)) rows$observed$trials else rows$weights
  }
  structure(frame, terms = full_terms(fit$design), na.action = fit$na.action)
}

#' @rdname accessors
#' @export
model.matrix.bayesmlp <- function(object, ...) {
  refuse_other_rows(...)
  fit <- open_fit(object)
  design <- some_columns(fit$design, is_common(fit$design))
  x <- cbind("(Intercept)" = 1, design_matrix(design, fit$rows$frame))
  rownames(x) <- row.names(fit$rows$frame)
  structure(x, assign = c(0L, match(design$column_terms, design$term_labels)))
}

# Other packages pass arguments that do not matter here, but these would.
refuse_other_rows <- function(...) {
  given <- intersect(names(Filter(Negate(is.null), list(...))), c("data", "newdata", "subset"))
  if (length(given) > 0) refuse("This gives the training rows, so it takes no {.arg {given}}.")
}
