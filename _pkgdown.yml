template:
  bootstrap: 5
  includes:
    # The README links to source files, which suits a clone. On the site, those links lead to the built pages.
    after_body: |
      <script>
      for (const link of document.querySelectorAll('a[href^="vignettes/"], a[href="NEWS.html"]')) {
        link.href = link.getAttribute("href")
          .replace("vignettes/", "articles/").replace(".Rmd", ".html").replace("NEWS.html", "news/index.html");
      }
      </script>

reference:
  - title: Fit a model
    contents: [bayesmlp, families, missing-values, groups, gp, linear, monotone, survey_weights]
  - title: Predict
    contents: [predict.bayesmlp, simulate.bayesmlp, slim]
  - title: Check and compare fits
    contents: [summary.bayesmlp, plot.bayesmlp, misfit, log_predictive, compare_fits, loo-methods, r-squared, evidence]
  - title: Explain a fit
    contents:
      - contributions
      - plot.bayesmlp_contributions
      - interactions
      - plot.bayesmlp_interactions
      - relevance
      - ranef.bayesmlp
  - title: Estimate a treatment's effect
    contents: [treatment_effect, plot.bayesmlp_treatment]
  - title: Choose the method and the prior
    contents: [method_mcmc, method_laplace, method_map, priors, clusters]
  - title: Inspect or change a fit
    contents: [accessors, vcov.bayesmlp, continue_sampling, retrain, prune_weights]
  - title: Use other packages
    contents:
      - tidiers
      - as_draws.bayesmlp
      - bayesplot-methods
      - rstantools-methods
      - tidymodels
      - mlr3
      - emmeans-methods
      - dharma-methods
  - title: Work with one network
    contents: [mlp_network, mlp_forward, mlp_hessian, mlp_prior_draws]

articles:
  - title: Articles
    navbar: ~
    contents: [bayesmlp, worked-analyses, model, data, laplace-or-mcmc, priors, inside-the-network, methods, benchmarks]
