"""Stage 1: a file, or a table in memory, to named columns of cells. Starts at `sources.open_cells`."""
