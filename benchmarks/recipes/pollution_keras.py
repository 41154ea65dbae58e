"""Recipe 3 in Keras."""

import numpy as np
import pandas as pd

from benchmarks.data import data_folder
from benchmarks.recipes.keras_networks import cnn_bilstm_attention, fit, windows

TEST = 8760

frame = pd.get_dummies(pd.read_csv(data_folder() / "beijing-pm25.csv").loc[:, "pm2.5":]).astype(np.float32)
centre, unit = frame[:-TEST].mean(), frame[:-TEST].std()
scaled = (frame - centre) / unit
x = windows(scaled.ffill().fillna(0).assign(gap=scaled["pm2.5"].isna()).to_numpy(np.float32), 24)[:-1]
y = scaled["pm2.5"].to_numpy()[24:, None]
seen = np.flatnonzero(~np.isnan(y[:-TEST, 0]))
model = fit(cnn_bilstm_attention(x.shape[1:]), x[seen], y[seen], epochs=3, batch_size=64)
forecast = np.concatenate([model.predict_on_batch(batch) for batch in np.split(x[-TEST:], 24)])
print("test RMSE", unit["pm2.5"] * np.sqrt(np.nanmean((forecast - y[-TEST:]) ** 2)))
