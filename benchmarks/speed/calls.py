"""Calls inside a running process: a loaded model beside Keras's predict, and backtests of few and many cutoffs."""

import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import foretell as ft
from benchmarks.recipes import keras_networks
from benchmarks.speed.inputs import daily


def show(name: str, call: Callable[[], object], repeats: int = 50) -> None:
    call()
    print(f"| {name} | {1000 * np.median(timeit.repeat(call, number=1, repeat=repeats)):,.1f} |", flush=True)


def main() -> None:
    print("| Call | Median, ms |\n| --- | --- |")
    table = daily(1, 3000)
    values = table["y"].to_numpy()[-200:]
    window = values[None, -50:, None].astype(np.float32)
    show("Keras's predict, LSTM", partial(keras_networks.recurrent((50, 1), "lstm").predict, window, verbose=0))
    model = ft.Recurrent(cell="lstm", units=64, dense=(16,), lookback=50, patch=1, training=ft.Training(steps=20))
    with tempfile.TemporaryDirectory() as folder:
        for kind, data in (("an array", values), ("a dated table", table[-200:])):
            ft.fit(data, 1, model=model).save(Path(folder, "model.foretell"))
            loaded = ft.load(Path(folder, "model.foretell"))
            show(f"A loaded LSTM's predict, from {kind}", lambda m=loaded, d=data: m.predict(d).frame)
    for name in ("lstm", "ets", "auto"):
        for step in (100, 1):
            backtest = partial(ft.backtest, table, 7, model=name, test_size=1006, step=step)
            show(f"A backtest of {name}, {1000 // step:,} cutoffs", lambda run=backtest: run().scores, 1)


if __name__ == "__main__":
    main()
