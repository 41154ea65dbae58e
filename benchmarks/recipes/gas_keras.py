"""Recipe 5 in Keras."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import data_folder
from benchmarks.recipes.keras_networks import fit, keras, seq2seq, windows

frame = pd.read_csv(data_folder() / "henry-hub-daily.csv", parse_dates=["Date"]).query("Date < '2021'").ffill()
prices, ahead = frame.Price.to_numpy(np.float32), pd.bdate_range(frame.Date.iloc[-1], periods=11)[1:]
weekdays = np.eye(5, dtype=np.float32)[[*frame.Date.dt.weekday, *ahead.weekday]]


def learn(count: int) -> tuple[keras.Model, list[np.ndarray], float, float]:
    """A model of the first `count` prices, its inputs at every cutoff, and the scale of its outputs."""
    capped = np.minimum(prices, 30 * np.median(prices[:count]))
    low, span = capped[:count].min(), np.ptp(capped[:count])
    rows = windows(np.column_stack([np.pad((capped - low) / span, (0, 10)), weekdays]), 30)
    inputs, whole = [rows[:, :20], rows[:, 20:, 1:]], count - 29
    x, y = [each[:whole] for each in inputs], rows[:whole, 20:, :1]
    return fit(seq2seq((20, 6), (10, 5)), x, y, epochs=15, batch_size=16, learning_rate=1e-4), inputs, low, span


cut = len(prices) - round(0.05 * len(prices) / 10) * 10
model, inputs, low, span = learn(cut)
forecast = low + span * model.predict_on_batch([each[cut - 20 : -1 : 10] for each in inputs])
print("test RMSE", np.sqrt(((forecast.ravel() - prices[cut:]) ** 2).mean()))
model, inputs, low, span = learn(len(prices))
with tempfile.TemporaryDirectory() as folder:
    model.save(Path(folder, "gas.keras"))
    model = keras.saving.load_model(Path(folder, "gas.keras"), compile=False)
print(pd.Series(low + span * model.predict_on_batch([each[-1:] for each in inputs]).ravel(), ahead))
