"""Recipe 1: an MLP forecasts next month's airline passengers."""

import argparse

import foretell as ft

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", help="a monthly series, such as airline-passengers.csv")
parser.add_argument("--time-limit", type=float, help="seconds of training for each run, for a quick look")
given = parser.parse_args()
split = {"horizon": 1, "test_size": "33%", "time_limit": given.time_limit}

# As written: two past values predict the next.
model = ft.MLP(hidden=(8, 8), lookback=2, scaler="none", training=ft.Training(epochs=50, batch_size=2, loss="mse"))
result = ft.backtest(given.data, model=model, in_sample=True, level=None, **split)
print(ft.describe(result.forecaster), result, sep="\n\n")
result.plot("airline.png")

# Done well.
print(ft.backtest(given.data, models=["mlp", "auto"], **split))
