"""Scores models on single jobs: the recipes' series, electricity prices, car parts and ETTh1."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import foretell as ft
from benchmarks.data import DECILES, data_folder, quantile_loss


def rmse(table: pd.DataFrame, horizon: int, size: int, validation: bool, **options: Any) -> float:
    return ft.backtest(
        table[:-size] if validation else table, horizon, test_size=size, level=None, **options
    ).scores.rmse[0]


def airline(validation: bool, **options: Any) -> float:
    """One-step RMSE over the last 48 months."""
    return rmse(ft.demo_data()[: 120 if validation else None], 1, 24 if validation else 48, validation, **options)


def laser(validation: bool, **options: Any) -> float:
    """MSE over the variance, for the 100 steps after the first 1,000. Validation is the median of later stretches."""
    values, errors = np.loadtxt(data_folder() / "santa-fe-laser.txt"), []
    for start in (2000, 3500, 5000) if validation else (0,):
        past, actual = np.split(values[start : start + 1100], [1000])
        errors.append(
            ((ft.forecast(past, 100, level=None, **options).frame.forecast - actual) ** 2).mean() / actual.var()
        )
    return np.median(errors)


def beijing(validation: bool, **options: Any) -> float:
    """One-step RMSE over 2014, from the weather's past."""
    table, weather = (
        pd.read_csv(data_folder() / "beijing-pm25.csv"),
        ["DEWP", "TEMP", "PRES", "cbwd", "Iws", "Is", "Ir"],
    )
    past = [] if options["model"] in ("naive", "pretrained") else weather
    return rmse(table, 1, 8760, validation, target="pm2.5", past=past, **options)


def gas(validation: bool, **options: Any) -> float:
    """Ten-step RMSE over the last 5% up to 2020, from every cutoff."""
    table = pd.read_csv(data_folder() / "henry-hub-daily.csv").query("Date < '2021'")
    return rmse(table, 10, len(table) // 20, validation, step=1, **options)


def electricity(validation: bool, known: bool = True, **options: Any) -> float:
    """MAE a day ahead over the last 14 days, each market alone, with the two known columns."""
    table = pd.read_csv(data_folder() / "electricity-price" / "electricity-short-with-ex-vars.csv")
    options |= {"target": "y", "test_size": 336, "level": None, "known": ["Exogenous1", "Exogenous2"] * known}
    markets = (market[: -336 if validation else None] for _, market in table.groupby("unique_id"))
    return np.mean([ft.backtest(market, 24, **options).scores.mae[0] for market in markets])


def electricity_alone(validation: bool, **options: Any) -> float:
    """The same without the known columns."""
    return electricity(validation, known=False, **options)


def car_parts(validation: bool, **options: Any) -> float:
    """Quantile loss over the last 12 months, for the parts with no empty cell."""
    values = pd.read_csv(data_folder() / "intermittent" / "carparts.csv", index_col=0).dropna().to_numpy(float)
    past, actual = np.split(values[:, : -12 if validation else None], [-12], axis=1)
    months = pd.date_range("1998-01", periods=past.shape[1], freq="MS")
    table = pd.DataFrame({"unique_id": np.arange(len(past)).repeat(len(months)), "ds": np.tile(months, len(past))})
    frame = ft.forecast(table.assign(y=past.ravel()), 12, quantiles=DECILES, **options).frame
    own = np.quantile(past, DECILES, axis=1).T[:, None]
    print(f"  zero {quantile_loss(actual, 0 * own).mean():.4f}, own quantiles {quantile_loss(actual, own).mean():.4f}")
    return quantile_loss(actual, frame.filter(regex="^q0").to_numpy().reshape(*actual.shape, -1)).mean()


def etth1(validation: bool, **options: Any) -> float:
    """Standardised MSE of all seven columns, 96 steps ahead from every cutoff of months 17 to 20."""
    table = pd.read_csv(data_folder() / "ETTh1.csv", index_col="date")[:14_400]
    table = (table - table[:8640].mean()) / table[:8640].std(ddof=0)
    options |= {"target": list(table), "step": 13 if validation else 1}
    return rmse(table.reset_index(), 96, 2880, validation, **options) ** 2


JOBS: dict[str, Callable[..., float]] = {
    job.__name__.replace("_", "-"): job
    for job in (airline, laser, beijing, gas, electricity, electricity_alone, car_parts, etth1)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=", ".join(JOBS))
    parser.add_argument("--model", action="append", help="a preset or a spec; auto if left out; repeatable")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--validation", action="store_true", help="score outside the test part instead")
    options = parser.parse_args()
    for name in options.jobs:
        for model in options.model or ["auto"]:
            began, score = time.perf_counter(), JOBS[name](options.validation, model=model, seed=options.seed)
            print(f"{name}, {model}: {score:.4g} in {time.perf_counter() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
