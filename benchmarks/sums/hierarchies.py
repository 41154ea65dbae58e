"""The scaled CRPS of --subtotals on Australian tourism and labour, over every series of every level.

    python -m benchmarks.sums.hierarchies [tourism] [labour] [--years-back N ...]

The last 12 months are the test. Designs are chosen with --years-back 1 or more.
"""

import argparse

import numpy as np
import pandas as pd

import foretell as ft
from benchmarks.data import data_folder

HORIZON = 12
LEVELS = np.arange(1, 100) / 100
ALL = "(all)"
IDS = {"tourism": ["state", "zone", "region", "purpose"], "labour": ["state", "sex", "hours"]}


def load(name: str, years_back: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training part and the 12 months after it, with the values in `y`."""
    table = pd.read_parquet(data_folder().parent / "hierarchies" / f"{name}.parquet")
    table = table.rename(columns={table.columns[-1]: "y"})
    months = np.sort(table["month"].unique())
    tested = months[-HORIZON * (years_back + 1) :][:HORIZON]
    return table[table["month"] < tested[0]], table[table["month"].isin(tested)]


def summed_like(forecast: pd.DataFrame, leaves: pd.DataFrame, ids: list[str], column: str) -> np.ndarray:
    """For each row of the forecast, the sum of that column over the leaves that it stands for."""
    patterns = (forecast[ids] == ALL).drop_duplicates().to_numpy()
    copies = [leaves.assign(**dict.fromkeys(np.array(ids)[pattern], ALL)) for pattern in patterns]
    sums = pd.concat(copies).groupby([*ids, "month"])[column].sum()
    return sums[pd.MultiIndex.from_frame(forecast[[*ids, "month"]])].to_numpy()


def measure(name: str, years_back: int) -> dict[str, float]:
    training, test = load(name, years_back)
    ids = IDS[name]
    frame = ft.forecast(training, HORIZON, id=ids, subtotals=True, quantiles=LEVELS, backtest=False).frame
    leaves = frame[(frame[ids] != ALL).all(axis=1)]
    mismatch = np.abs(summed_like(frame, leaves, ids, "forecast") - frame["forecast"]).max()
    if name == "labour":  # as published: the total, state, state by sex, and the leaves
        frame = frame[(np.diff((frame[ids] == ALL).to_numpy(int), axis=1) >= 0).all(axis=1)]
    actual = summed_like(frame, test, ids, "y")
    errors = actual[:, None] - frame[[f"q{level:g}" for level in LEVELS]].to_numpy()
    loss = 2 * (errors * (LEVELS - (errors < 0))).mean(axis=1)
    return {
        "series": len(frame) // HORIZON,
        "sCRPS": loss.sum() / actual.sum(),
        "80% held": 100 * np.mean((frame["q0.1"] <= actual) & (actual <= frame["q0.9"])),
        "largest mismatch": mismatch,
    }


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=list(IDS))
    parser.add_argument("--years-back", type=int, nargs="+", default=[0])
    given = parser.parse_args()
    rows = {(name, back): measure(name, back) for name in given.names for back in given.years_back}
    print(pd.DataFrame(rows).T.to_string(float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
