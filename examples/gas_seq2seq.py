"""Recipe 5: an encoder-decoder LSTM forecasts ten trading days of every value column."""

import argparse

import pandas as pd

import foretell as ft

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", help="dates and then value columns, such as henry-hub-daily.csv or ETTh1.csv")
parser.add_argument("--time-limit", type=float, help="seconds of training for each run, for a quick look")
given = parser.parse_args()
frame = pd.read_csv(given.data)
table = ft.read(frame[frame.iloc[:, 0] < "2021"], target="*")
settings = {"horizon": 10, "cap": 30, "time_limit": given.time_limit}

# As written. The scaler and the cap come from the training part alone.
training = ft.Training(epochs=15, batch_size=16, learning_rate=1e-4, loss="mse")
model = ft.Seq2Seq(units=100, lookback=20, scaler="minmax", training=training)
result = ft.backtest(table, model=model, test_size="5%", in_sample=True, level=None, **settings)
windows = result.scores_by("cutoff").query("model != 'naive' and model != 'seasonal-naive'")
print(result, windows[["cutoff", "rmse"]], f"Mean of the windows' RMSE: {windows.rmse.mean():.3f}", sep="\n\n")
print("In sample, which is no measure of accuracy:", result.scores_by("all", in_sample=True), sep="\n")

# Train again on everything, save, load and forecast.
ft.fit(table, model=model, calibrate=False, **settings).save("gas.foretell")
result = ft.load("gas.foretell").predict(table, level=None)
print(result)
result.plot("gas.png")

# Done well.
print(ft.backtest(table, models=["seq2seq", "auto"], test_size="5%", **settings))
