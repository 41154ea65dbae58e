"""Recipe 4 in Keras."""

import numpy as np
import pandas as pd

from benchmarks.recipes import BESTSELLERS
from benchmarks.recipes.keras_networks import fit, mlp

points = pd.read_csv(BESTSELLERS).to_numpy(np.float32)
centre, unit = points.mean(axis=0), points.std(axis=0)
model = fit(mlp(1, (20, 40, 35)), *np.split((points - centre) / unit, 2, axis=1), epochs=1000, batch_size=32)
print((centre[1] + unit[1] * model.predict_on_batch((np.arange(1, 51)[:, None] - centre[0]) / unit[0])).ravel().round())
