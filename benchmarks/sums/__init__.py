"""Measures of sums: accuracy on two hierarchies, coverage, speed beside an oracle, and memory. See docs/sums.md."""
