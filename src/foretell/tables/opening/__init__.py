"""Stage 1: files, a query or a table in memory, to named columns of cells. Starts at `sources.open_cells`."""
