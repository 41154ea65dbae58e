"""Stage 3: `finding` chooses the columns that hold the time, and `stamping` gives each row its own."""
