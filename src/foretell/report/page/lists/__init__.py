"""Many series on one page: a list to search and sort, in which any series opens its chart."""
