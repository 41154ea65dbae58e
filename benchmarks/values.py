"""A loaded LSTM's predict_values beside Keras's predict_on_batch, for the same layers, on Keras's JAX backend.

foretell's call also scales the window and restores the forecast. The calls take turns, so that all meet the same load.
"""

import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import foretell as ft
from benchmarks.recipes import keras_networks
from benchmarks.speed.inputs import daily

TURNS = 30
CALLS_A_TURN = 50
SIZES = [(12, 64, 1), (50, 32, 1), (50, 64, 1), (50, 64, 32)]  # lookback, units and batch


def microseconds(*calls: Callable[[], object]) -> list[float]:
    """The median of each. The first call compiles, and is left out."""
    for call in calls:
        call()
    turns = [[timeit.repeat(call, number=1, repeat=CALLS_A_TURN) for call in calls] for _ in range(TURNS)]
    return list(1e6 * np.median(turns, axis=(0, 2)))


def loaded(values: np.ndarray, lookback: int, units: int) -> ft.Forecaster:
    training = ft.Training(steps=20, loss="mse")
    model = ft.Recurrent(units=units, dense=(16,), lookback=lookback, patch=1, shortcut=False, training=training)
    with tempfile.TemporaryDirectory() as folder:
        ft.fit(values, 1, model=model, calibrate=False).save(Path(folder, "model.foretell"))
        return ft.load(Path(folder, "model.foretell"))


def main() -> None:
    print("| Lookback | Units | Batch | predict_values, µs | predict_on_batch, µs | Ratio |\n" + "| --- " * 6 + "|")
    values = daily(1, 600)["y"].to_numpy()
    for lookback, units, batch in SIZES:
        windows = np.lib.stride_tricks.sliding_window_view(values, lookback)[-batch:, :, None].astype(np.float32)
        ours = partial(loaded(values, lookback, units).predict_values, windows)
        keras = partial(keras_networks.recurrent((lookback, 1), "lstm", (units,)).predict_on_batch, windows)
        own, theirs = microseconds(ours, keras)
        print(f"| {lookback} | {units} | {batch} | {own:,.0f} | {theirs:,.0f} | {theirs / own:.1f} |", flush=True)


if __name__ == "__main__":
    main()
