"""Sums over steps and over series, with intervals from joint sample paths.

`marginals` turns each step's quantiles into a distribution to draw from. `dependence` learns how errors move together,
and `scores` draws normal scores that move so. `spans` says which steps are added up, `reconciliation` makes the means
of subtotals agree, and a `block` puts these together. `summing` is the way in, and `past` adds up the history alike.

Each step of a path keeps its calibrated quantiles, and a Gaussian copula ties the steps and the series together. With
subtotals, each series is moved to its reconciled mean, and those of a group are tied more or less closely, so that the
spread of their sum nears that of the group's own forecast.
"""
