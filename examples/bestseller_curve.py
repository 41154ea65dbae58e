"""Recipe 4: sales at all 50 ranks of a bestseller list, from a few that are known."""

import argparse

import foretell as ft

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", help="columns rank and sales, such as examples/bestsellers.csv")
parser.add_argument("--time-limit", type=float, help="seconds of training for each run, for a quick look")
given = parser.parse_args()
columns = {"x": "rank", "y": "sales", "at": "1:50", "time_limit": given.time_limit}

# As written, with one linear unit before the hidden layers.
model = ft.DenseCurve(
    hidden=(1, 20, 40, 35),
    activation=("linear", "relu", "relu", "relu"),
    training=ft.Training(epochs=1000, batch_size=32, loss="mse"),
)
result = ft.fit_curve(given.data, model=model, level=None, **columns)
network = ft.describe(result)
print(network, result, sep="\n\n")
print("The linear unit:", network.weights("hidden.0"))
result.plot("bestsellers-network.png")

# Done well: with intervals, scored on points left out, and never rising with the rank.
result = ft.fit_curve(given.data, monotone=True, **columns)
print(result)
result.plot("bestsellers.png")
