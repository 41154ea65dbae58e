"""Stage 6: `placing` gives each row a tick, `merging` leaves one row to a tick, and `laying_out` makes the panel."""
