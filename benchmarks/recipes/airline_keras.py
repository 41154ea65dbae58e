"""Recipe 1 in Keras."""

import numpy as np
import pandas as pd

from benchmarks.data import data_folder
from benchmarks.recipes.keras_networks import fit, mlp, windows

values = pd.read_csv(data_folder() / "airline-passengers.csv").iloc[:, 1].to_numpy(np.float32)
x, y = np.split(windows(values, 3), [2], axis=1)
model = fit(mlp(2, (8, 8)), x[:-48], y[:-48], epochs=50, batch_size=2)
errors = (model.predict_on_batch(x) - y) ** 2
print("training RMSE", np.sqrt(errors[:-48].mean()), "test RMSE", np.sqrt(errors[-48:].mean()))
