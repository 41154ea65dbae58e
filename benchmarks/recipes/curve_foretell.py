"""Recipe 4: train a dense network on 16 points, and estimate 50."""

import foretell as ft
from benchmarks.recipes import BESTSELLERS

model = ft.DenseCurve(hidden=(20, 40, 35), training=ft.Training(epochs=1000, batch_size=32, loss="mse"))
result = ft.fit_curve(BESTSELLERS, x="rank", y="sales", at="1:50", model=model, level=None)
print(result.frame.estimate.to_numpy().round())
