"""Candidates for an ensemble, and their weights."""
