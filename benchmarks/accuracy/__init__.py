"""Scores any model on the six sets: `python -m benchmarks.accuracy --model auto`."""
