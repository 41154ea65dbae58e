"""Recipe 2: recurrent networks continue a bare sequence for 500 steps."""

import argparse

import numpy as np

import foretell as ft

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", help="one number a line, such as santa-fe-laser.txt")
parser.add_argument("--time-limit", type=float, help="seconds of training for each run, for a quick look")
given = parser.parse_args()
values = np.loadtxt(given.data)[:1500]
split = {"horizon": len(values) // 3, "test_size": len(values) // 3, "time_limit": given.time_limit}

# As written: the three cells side by side.
cells = [
    ft.Recurrent(
        cell=cell,
        units=64,
        dense=(16,),
        dropout=0.15,
        lookback=50,
        patch=1,
        scaler="minmax",
        strategy="recursive",
        training=ft.Training(epochs=100, batch_size=30, loss="mse"),
    )
    for cell in ("lstm", "rnn", "gru")
]
result = ft.backtest(values, models=cells, level=None, **split)
print(result)
result.plot("laser.png")
result.plot("laser-training.png", kind="training")
result.plot("laser-network.png", kind="network")

# Done well. A chaotic signal can be followed only so far, so the first 100 steps are scored apart.
result = ft.backtest(values, model="dynamics", **split)
result.plot("laser-dynamics.png")
first = result.frame[:100]
error = ((first.forecast - first.actual) ** 2).mean() / first.actual.var(ddof=0)
print(f"MSE over variance, first 100 steps: {error:.3f}")
