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
        (table("h"), {"effort": "best"}, False),
        (table("h", 300, series=100), {}, True),
        (table("D"), {}, False),
        (table("MS", 100, series=30), {}, True),
    ],
)
def test_a_network_is_not_trained_from_scratch_where_the_long_pretrained_one_outdoes_it(data, options, joins):
    assert (ft.ResidualMLP in members(data, **options)) == joins


@pytest.mark.parametrize("period", [10, 12.42, 100])
def test_at_short_steps_linear_joins_only_for_a_cycle_that_is_not_the_calendars(period):
    data = table("h")
    hours = np.arange(len(data))
    data["y"] += 3 * np.sin(2 * np.pi * hours / 24) * (1 + (hours % 168 < 120)) + data["wind"].cumsum() / 10
    assert ft.Linear not in members(data)
    data["y"] += 2 * np.sin(2 * np.pi * hours / period)
    assert ft.Linear in members(data)


def test_trees_join_with_known_columns():
    assert ft.Trees in members(table("h"), known="wind")
    assert ft.Trees not in members(table("h"))
    assert ft.Trees not in members(table("h"), "fast", known="wind")
    assert ft.Trees not in members(table("h", 1000), known="wind")
    assert ft.Trees in members(table("D"), known="wind")


def test_the_default_gives_trees_the_known_columns_that_have_an_effect():
    data = table("h").drop(columns="id")
    data["y"] += 10 * (data["wind"] > 0) + 5 * (data["wind"] > 1)
    assert ft.fit(data, 48, target="y", known="wind").weights["trees"] > 0.3
