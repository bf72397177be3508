test_that("terms, offsets and the prior's scales go to the outputs that a family declares", {
  rows <- mixed_data()
  definitions <- family_definitions()
  for (terms in c(FALSE, TRUE)) {
    local({
      own <- heteroscedastic_definition()
      own$outputs[[2]] <- family_output("noise", "log", terms = terms, offset = FALSE)
      local_binding("family_definitions", function() replace(definitions, "heteroscedastic", list(function() own)))
      for (method in c("mcmc", "laplace")) {
        formula <- number ~ x + linear(z) + (1 | site) + offset(exposure)
        fit <- quick_fit(formula, rows, family = "heteroscedastic", method = method)
        moves <- function(...) {
          change <- predict_far(fit, transform(rows, ...), type = "link") - predict(fit, rows, type = "link")
          unname(colSums(abs(change)) > 1e-8)
        }
        expect_identical(moves(z = z + 1), c(TRUE, terms))
        expect_identical(moves(site = rev(site)), c(TRUE, terms))
        expect_identical(moves(exposure = exposure + 1), c(TRUE, FALSE))
        expect_true("noise_output" %in% row.names(scale_table(fit)))
      }
    })
  }
})
