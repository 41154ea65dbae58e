"""The network for short series: dense layers over a fixed summary of the trend, the seasons and the noise.

A window passes through `seasons`, `decomposition`, `summary` and `features` on its way to `network`. In all of them
time runs backwards: column 0 is the latest value, and a column's index is its age.

Saved models hold weights that were trained on these very features, so no number that shapes one can change.
"""
