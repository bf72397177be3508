# What some rows would be if variables had other values. Their data are changed, and all that is made from those is read
# again. A missing value keeps one imputation, which would otherwise follow the variable and pass for its effect.

# A function from `rows`, which come from with_drawn_inputs(), to the same with a list of variables' `values`. A row is
# marked `unsure` if an input or an offset that should have changed has no value. Rows stay in their groups, unless the
# `latent` terms are to follow.
what_if <- function(fit, latent = FALSE) {
  changed <- changed_inputs(fit)
  followers <- terms_with(fit, "follow")
  followers <- followers[latent | !names(followers) %in% latent_parts]
  function(rows, values) {
    before <- rows$data[names(values)]
    rows <- changed(rows, values)
    for (follow in followers) rows <- follow(fit, rows, before)
    rows
  }
}

# The same for the inputs alone. Where the `values` are missing, their inputs are as `imputed`.
changed_inputs <- function(fit) {
  terms <- stats::delete.response(fit$design$terms)
  places <- predictor_places(terms)
  named <- lapply(term_variables(terms)[places], all.vars)
  readers <- split(rep(seq_along(named), lengths(named)), unlist(named))
  inputs_of <- partial_design(fit)
  products <- product_columns(fit$design, fit$rows$frame)
  function(rows, values, imputed = rows$inputs) {
    rows$data[names(values)] <- values
    changed <- unique(unlist(readers[names(values)]))
    rows$frame[changed] <- read_predictors(fit, some_variables(terms, places[changed]), rows$data)
    found <- inputs_of(rows$frame, changed)
    rows$inputs[, found$columns] <- ifelse(is.na(found$x), imputed[, found$columns], found$x)
    is_product <- found$columns %in% names(products)
    for (j in which(is_product & is.na(colSums(found$x)))) {
      product <- product_of(found$columns[j], products, fit$scaling$x, function(factor) rows$inputs[, factor])
      rows$inputs[, found$columns[j]] <- ifelse(is.na(found$x[, j]), product, found$x[, j])
    }
    replace(rows, "unsure", list(lacks_value(found$x[, !is_product, drop = FALSE])))
  }
}

# Enough of the `terms` for a model frame of the variables at some `places`.
some_variables <- function(terms, places) {
  for (name in c("variables", "predvars")) attr(terms, name) <- attr(terms, name)[c(1, 1 + places)]
  structure(terms, offset = NULL)
}

read_predictors <- function(fit, terms, data) {
  data <- data[names(data) %in% all.vars(attr(terms, "variables"))]
  # A spline warns of a step past its last knot.
  frame <- suppressWarnings(new_model_frame(terms, data, fit$rows$data))
  code_factors(predictor_columns(frame, terms), fit$design$levels[intersect(names(fit$design$levels), names(frame))])
}

# A function that gives the `columns` of the design that some of a `frame`'s `predictors` are in, and their standardised
# values `x`. Its time does not grow with the other columns.
partial_design <- function(fit) {
  design <- fit$design
  codes <- predictor_codes(design)
  owners <- attr(full_design_matrix(design, fit$rows$frame[1, , drop = FALSE]), "assign")
  function(frame, predictors) {
    terms <- codes[codes[, "variable"] %in% predictors, "term"]
    columns <- which(owners[abs(design$kept)] %in% terms)
    part <- some_columns(design, columns)
    part$codes <- design$codes[codes[, "term"] %in% terms, , drop = FALSE]
    part$kept <- sign(part$kept) * match(abs(part$kept), which(owners %in% terms))
    list(columns = columns, x = design_matrix(part, frame, lapply(fit$scaling$x, `[`, columns)))
  }
}
