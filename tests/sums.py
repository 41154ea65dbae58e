"""Made-up tables for the tests of sums."""

import numpy as np
import pandas as pd

ALL = "(all)"
IDS = ["state", "shop", "product"]
SHOPS = {"a1": "A", "a2": "A", "b1": "B"}


def sales(periods=56, freq="MS", seed=0, start="2020-01-01"):
    """Whole counts of two products in three shops, which lie in two states. By default it ends in August."""
    rng = np.random.default_rng(seed)
    times = pd.date_range(start, periods=periods, freq=freq)
    together = rng.normal(1, 0.1, periods)
    parts = [
        pd.DataFrame(
            {"state": state, "shop": shop, "product": product, "time": times, "units": rng.poisson(size * together)}
        )
        for shop, state in SHOPS.items()
        for product, size in (("tea", 200), ("urn", 0.6))
    ]
    return pd.concat(parts, ignore_index=True).astype({"units": float})


def assert_adds_up(frame, value="forecast", by=("time",), ids=IDS):
    """Every subtotal is the sum of the rows that it stands for."""
    summed = frame[ids] == ALL
    leaves = frame[~summed.any(axis=1)]
    assert 0 < len(leaves) < len(frame)
    for pattern, rows in frame.groupby([summed[name] for name in ids]):
        keys = [*by, *(name for name, is_summed in zip(ids, pattern, strict=True) if not is_summed)]
        expected = leaves.groupby(keys)[value].sum()
        np.testing.assert_allclose(rows.set_index(keys)[value].sort_index(), expected, rtol=1e-12, atol=1e-9)
