"""Recipe 1: train an MLP on two thirds of the months, and score one-step forecasts of both parts."""

import foretell as ft
from benchmarks.data import data_folder

model = ft.MLP(hidden=(8, 8), lookback=2, scaler="none", training=ft.Training(epochs=50, batch_size=2, loss="mse"))
result = ft.backtest(data_folder() / "airline-passengers.csv", 1, model=model, test_size=48, in_sample=True, level=None)
print("training RMSE", result.scores_by("all", in_sample=True).rmse[0], "test RMSE", result.scores.rmse[0])
