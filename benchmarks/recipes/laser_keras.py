"""Recipe 2 in Keras."""

import numpy as np

from benchmarks.data import data_folder
from benchmarks.recipes.keras_networks import fit, recurrent, windows

values = np.loadtxt(data_folder() / "santa-fe-laser.txt", np.float32)
low, span = values[:1000].min(), np.ptp(values[:1000])
scaled = (values[:1000, None] - low) / span
examples = windows(scaled, 51)
model = fit(recurrent((50, 1), "lstm"), examples[:, :-1], examples[:, -1], epochs=100, batch_size=30)
for _ in range(500):
    scaled = np.concatenate([scaled, model.predict_on_batch(scaled[None, -50:])])
forecast = np.maximum(low + span * scaled[1000:, 0], 0)
print("MSE over variance", ((forecast[:100] - values[1000:1100]) ** 2).mean() / values[1000:1100].var())
