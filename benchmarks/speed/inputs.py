"""Writes the files that the jobs read. Nothing was tuned to the generated ones."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import SETS, load


def daily(series: int, days: int = 365) -> pd.DataFrame:
    """Sales with a wandering level, a weekly season and noise."""
    rng = np.random.default_rng(series)
    week = rng.normal(0, 0.15, (series, 7))[:, np.arange(days) % 7]
    logs = rng.normal(4, 1, (series, 1)) + rng.normal(0, 0.01, (series, days)).cumsum(axis=1) + week
    dates = np.tile(pd.date_range("2023-01-01", periods=days), series)
    values = np.exp(logs + rng.normal(0, 0.1, logs.shape)).round(1).ravel()
    return pd.DataFrame({"unique_id": np.repeat(np.arange(series), days), "ds": dates, "y": values})


def monthly(months: int) -> pd.DataFrame:
    rng, steps = np.random.default_rng(months), np.arange(months)
    values = (200 + steps) * (1 + 0.2 * np.sin(steps * np.pi / 6) + rng.normal(0, 0.03, months))
    return pd.DataFrame({"unique_id": 0, "ds": pd.date_range("2010-01", periods=months, freq="MS"), "y": values})


def minutely(minutes: int) -> pd.DataFrame:
    rng, steps = np.random.default_rng(0), np.arange(minutes)
    values = 500 + 50 * np.sin(steps * np.pi / 720) + rng.normal(0, 0.1, minutes).cumsum() + rng.normal(0, 2, minutes)
    return pd.DataFrame({"ds": pd.date_range("2010", periods=minutes, freq="min"), "y": values.round(2)})


def hourly(hours: int) -> pd.DataFrame:
    rng, steps = np.random.default_rng(hours), np.arange(hours)
    weekend = steps // 24 % 7 >= 5
    values = 300 + 60 * np.sin(steps * np.pi / 12) - 40 * weekend + rng.normal(0, 0.5, hours).cumsum()
    return pd.DataFrame({"ds": pd.date_range("2010", periods=hours, freq="h"), "y": rng.normal(values, 8).round(1)})


def days(count: int) -> pd.DataFrame:
    return daily(1, count).drop(columns="unique_id")


def wide(columns: int, months: int = 24) -> pd.DataFrame:
    """A column for each product, and a row for each month."""
    rng = np.random.default_rng(columns)
    values = np.exp(rng.normal(4, 1, columns) + rng.normal(0, 0.2, (months, columns))).round(1)
    table = pd.DataFrame(values, columns=[f"product {number}" for number in range(columns)])
    table.insert(0, "month", pd.date_range("2023-01", periods=months, freq="MS"))
    return table


def shops(series: int, weeks: int = 156) -> pd.DataFrame:
    """Weekly counts of 50 items in each shop, under names of text."""
    rng = np.random.default_rng(series)
    year = 1 + 0.3 * np.sin(np.arange(weeks) * np.pi / 26 + rng.uniform(0, 1, (series, 1)))
    numbers = pd.Series(np.repeat(np.arange(series), weeks))
    return pd.DataFrame(
        {
            "shop": "shop " + (numbers // 50).astype(str),
            "item": "item " + (numbers % 50).astype(str),
            "week": np.tile(pd.date_range("2021-01-04", periods=weeks, freq="7D"), series),
            "sold": rng.poisson(np.exp(rng.normal(2, 1.5, (series, 1))) * year).ravel(),
        }
    )


def points(count: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 100, count)
    return pd.DataFrame({"x": x, "y": 50 * x**0.4 + rng.normal(0, 8, count)})


def task(name: str) -> pd.DataFrame:
    """The target alone of a leaderboard's task. FORETELL_TASKS is the folder that benchmarks.accuracy reads."""
    table = pd.read_parquet(Path(os.environ["FORETELL_TASKS"], "data", f"{name}.parquet"))
    return table[["id", "time", "target"]].set_axis(["unique_id", "ds", "y"], axis=1)


def write(path: Path) -> None:
    """The file's name says what it holds: a benchmark set, or a kind and a size, as in daily-1000.csv."""
    kind, _, size = path.stem.partition("-")
    makers = {make.__name__: make for make in (daily, days, hourly, monthly, minutely, points, shops, wide)}
    if path.stem in SETS:
        table = load(path.stem).table()
    elif kind == "task":
        table = task(size)
    else:
        table = makers[kind](int(size))
    writers = {".csv": table.to_csv, ".parquet": table.to_parquet, ".xlsx": table.to_excel}
    writers[path.suffix](path, index=False)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
