"""Measures of sums: accuracy on two hierarchies, coverage, speed beside an oracle, and memory.

The hierarchies are `tourism.parquet` and `labour.parquet` under `hierarchies/` in FORETELL_DATA: long tables of the
lowest level of those two sets in rshyamsundar/gluonts-hierarchical-ICML-2021.
"""
