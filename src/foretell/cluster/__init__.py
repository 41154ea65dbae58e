"""Beyond one machine: an Executor on Ray, and folders larger than memory on Ray Data. Ray loads when first used."""
