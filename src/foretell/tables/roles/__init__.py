"""Stage 4: `assigning` gives the other columns their roles, and `series` gives each row its series."""
