"""Made-up business data whose right forecast is known. EVERYDAY_SEED draws other noise."""

import os

import numpy as np
import pandas as pd

import foretell as ft

WEEK = np.array([0.9, 1.0, 1.0, 1.05, 1.2, 1.35, 0.7])
YEAR = np.array([0.85, 0.8, 1.0, 1.0, 1.1, 1.2, 1.25, 1.15, 1.0, 0.9, 0.85, 1.3])


def generator():
    return np.random.default_rng(int(os.environ.get("EVERYDAY_SEED", 0)))


def times(end, periods, frequency="D", **options):
    return pd.date_range(end=end, periods=periods, freq=frequency, **options)


def weekly_pattern(days):
    return 200 * WEEK[days.day_of_week]


def yearly_pattern(months):
    return 500 * YEAR[months.month - 1]


def table(when, expected, noise=0.04, rng=None, **columns):
    values = np.asarray(expected, float) * (1 + noise * (rng or generator()).normal(size=len(when)))
    return pd.DataFrame({"t": when, "y": values, **columns})


def forecast(data, horizon=None, **options):
    return ft.forecast(data, horizon, **({"effort": "fast"} if "model" not in options else {}) | options)


def forecast_of_last(data, steps, **options):
    """The last steps of each series are the future, with every column but the target and the id known ahead."""
    first = np.sort(data["t"].unique())[-steps]
    future = data[data["t"] >= first].drop(columns="y")
    return forecast(data[data["t"] < first], future=future, target="y", **options)


def assert_near(result, expected, overall, each=np.inf):
    """The total error, and each step's, as shares of the mean of what was expected."""
    frame = result.frame
    expected = np.broadcast_to(expected(pd.DatetimeIndex(frame["t"])) if callable(expected) else expected, len(frame))
    errors = np.abs(frame["forecast"].to_numpy() - expected) / np.abs(expected).mean()
    assert errors.mean() < overall
    assert errors.max() < each


def width(result):
    return (result.frame["hi80"] - result.frame["lo80"]).to_numpy()


def noted(result, *words):
    return any(all(word in note for word in words) for note in result.notes)
