"""Recipe 2: train an LSTM on 1,000 values, and run it 500 steps on."""

import numpy as np

import foretell as ft
from benchmarks.data import data_folder

values = np.loadtxt(data_folder() / "santa-fe-laser.txt")
model = ft.Recurrent(
    cell="lstm",
    units=64,
    dense=(16,),
    dropout=0.15,
    lookback=50,
    patch=1,
    scaler="minmax",
    strategy="recursive",
    training=ft.Training(epochs=100, batch_size=30, loss="mse"),
)
forecast = ft.forecast(values[:1000], 500, model=model, backtest=False, level=None).frame.forecast
print("MSE over variance", ((forecast[:100] - values[1000:1100]) ** 2).mean() / values[1000:1100].var())
