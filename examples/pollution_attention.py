"""Recipe 3: a CNN, a BiLSTM and attention forecast the next hour's PM2.5 from its past and the weather's."""

import argparse

import pandas as pd

import foretell as ft

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", help="hourly rows with the columns of beijing-pm25.csv")
parser.add_argument("--time-limit", type=float, help="seconds of training for each run, for a quick look")
given = parser.parse_args()
frame = pd.read_csv(given.data)
table = ft.read(frame, target="pm2.5", past=["DEWP", "TEMP", "PRES", "cbwd", "Iws", "Is", "Ir"])
split = {"horizon": 1, "test_size": int((frame.year == frame.year.max()).sum()), "time_limit": given.time_limit}

# As written: the last year tests, and the end of the training part decides when to stop.
training = ft.Training(epochs=100, batch_size=64, loss="mse", patience=10, plateau_patience=5, plateau_factor=0.1)
result = ft.backtest(table, model=ft.CNNBiLSTMAttention(lookback=24, training=training), level=None, **split)
print(ft.describe(result.forecaster), result, sep="\n\n")
result.plot("pollution-training.png", kind="training")
result.plot("pollution-attention.png", kind="attention")

# Done well.
print(ft.backtest(table, models=["cnn-bilstm-attention", "auto"], **split))
