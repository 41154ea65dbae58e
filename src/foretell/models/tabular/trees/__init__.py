"""Gradient-boosted quantile trees. `features` makes rows at `origins`; `boosting` grows a `forest` on `examples`."""
