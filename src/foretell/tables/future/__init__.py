"""Stage 7: the rows of a future table, joined to the panel. Starts at `joining.with_future`."""
