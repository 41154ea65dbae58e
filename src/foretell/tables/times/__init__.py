"""Cells to times, and times to ticks on a calendar."""
