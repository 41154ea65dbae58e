"""Recipe 5: test an encoder-decoder on the last 5%, train it again on everything, save, load and forecast."""

import tempfile
from pathlib import Path

import pandas as pd

import foretell as ft
from benchmarks.data import data_folder

table = ft.read(pd.read_csv(data_folder() / "henry-hub-daily.csv").query("Date < '2021'"))
training = ft.Training(epochs=15, batch_size=16, learning_rate=1e-4, loss="mse")
model = ft.Seq2Seq(units=100, lookback=20, scaler="minmax", training=training)
print("test RMSE", ft.backtest(table, 10, model=model, cap=30, test_size="5%", level=None).scores.rmse[0])
with tempfile.TemporaryDirectory() as folder:
    ft.fit(table, 10, model=model, cap=30, calibrate=False).save(Path(folder, "gas.foretell"))
    print(ft.load(Path(folder, "gas.foretell")).predict(table, level=None).frame)
