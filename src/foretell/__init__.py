"""Forecasts with honest intervals from a table of numbers over time."""
