"""Files and tables in memory to named columns."""
