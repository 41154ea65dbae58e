"""Recipe 3: train the attention network for three epochs on 2010 to 2013, and forecast each hour of 2014."""

import foretell as ft
from benchmarks.data import data_folder

result = ft.backtest(
    data_folder() / "beijing-pm25.csv",
    1,
    model=ft.CNNBiLSTMAttention(lookback=24, training=ft.Training(epochs=3, batch_size=64, loss="mse")),
    target="pm2.5",
    past=["DEWP", "TEMP", "PRES", "cbwd", "Iws", "Is", "Ir"],
    test_size=8760,
    level=None,
)
print("test RMSE", result.scores.rmse[0])
