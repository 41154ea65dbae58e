"""Regressions on a table of lags and covariates."""
