"""Stage 2: a table of any shape to one with a row for each time. `outlines` comes first, and then `wide`."""
