"""Stage 5: the cells of the columns that have a role, to rows of numbers. Starts at `rows.rows_of`."""
