"""How often the 95% quantile of --totals covers a week's sales of an item, on the M5 sample.

    python -m benchmarks.sums.stock [--years-back N]

The model is trained once, and forecasts each of the last 52 weeks. Designs are chosen with --years-back 1 or more.
"""

import argparse

import numpy as np
import pandas as pd

import foretell as ft
from benchmarks.data import data_folder

WEEK = 7
YEAR = 52 * WEEK
LEVEL = 0.95


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--years-back", type=int, default=0)
    table = pd.read_csv(data_folder() / "intermittent" / "m5_sales_exog_small.csv", usecols=["unique_id", "ds", "y"])
    days = np.sort(table["ds"].unique())
    table = table[table["ds"] <= days[-1 - YEAR * parser.parse_args().years_back]]
    frame = ft.backtest(table, WEEK, test_size=YEAR, totals=True, quantiles=LEVEL).frame
    errors = frame["actual"] - frame[f"q{LEVEL}"]
    loss = (errors * (LEVEL - (errors < 0))).mean()
    print(f"{len(frame)} weeks: {100 * (errors <= 0).mean():.1f}% covered, pinball loss {loss:.3f}.")


if __name__ == "__main__":
    main()
