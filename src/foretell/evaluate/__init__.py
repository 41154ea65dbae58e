"""Backtests, scores and the verdict; what a forecast is made of; and the anomalies in a history."""
