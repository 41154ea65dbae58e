"""Regression of y on x."""
