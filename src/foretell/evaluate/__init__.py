"""Backtests, metrics and the calibration of intervals."""
