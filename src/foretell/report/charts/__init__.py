"""Findings as charts."""
