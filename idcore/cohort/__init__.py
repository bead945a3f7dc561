"""From tables to a cohort: matching samples, the outcome, covariates and cleaning."""
