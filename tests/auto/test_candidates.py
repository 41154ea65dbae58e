"""Which members join on which shapes of data."""

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.auto.candidates import candidates
from foretell.core.history import History


def table(frequency, length=3000, series=1):
    rng = np.random.default_rng(0)
    times = pd.date_range("2010-01-01", periods=length, freq=frequency)
    columns = {name: rng.normal(size=length * series) for name in ("y", "wind")}
    return pd.DataFrame({"id": np.arange(series).repeat(length), "t": np.tile(times, series), **columns})


def members(data, effort="balanced", **roles):
    history = History.of(ft.read(data, id="id", time="t", target="y", **roles).panel)
    return {type(member) for member in candidates(history, 24, effort).members}


@pytest.mark.parametrize(
    ("data", "options", "joins"),
    [
        (table("h"), {}, False),
        (table("h"), {"past": "wind"}, True),
        (table("h"), {"effort": "best"}, True),
        (table("h", 300, series=100), {}, True),
        (table("D"), {}, True),
    ],
)
def test_a_network_is_not_trained_from_scratch_on_a_few_series_at_short_steps(data, options, joins):
    assert (ft.ResidualMLP in members(data, **options)) == joins
