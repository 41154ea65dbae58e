"""The arguments and files that the peers' scripts share. Each runs in its own environment: see requirements-*.txt."""

import argparse

import pandas as pd

DECILES = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", help="a long CSV with the columns unique_id, ds and y, sorted by id and date")
    arguments.add_argument("--horizon", type=int, required=True)
    arguments.add_argument("--season", type=int, required=True)
    arguments.add_argument("--frequency", required=True, help="a pandas alias, such as MS, QS, YS, W or h")
    arguments.add_argument("--out", required=True, help="a CSV with the columns unique_id, ds and q0.1 to q0.9")
    return arguments


def read(path):
    return pd.read_csv(path, parse_dates=["ds"], dtype={"unique_id": str, "y": float})


def write(forecast, decile_columns, path):
    table = forecast[["unique_id", "ds", *decile_columns]]
    table.set_axis(["unique_id", "ds", *(f"q{level}" for level in DECILES)], axis=1).to_csv(path, index=False)
