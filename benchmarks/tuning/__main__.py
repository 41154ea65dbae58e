"""Times the same 30 trials in `foretell tune` and in Optuna over Keras, as whole processes. It needs Linux or macOS.

foretell's search picks the trials, and Keras is given them in that order. Each side has a cache of compiled programs,
which is empty in its first run and full in its later one. foretell's time includes the backtest of `auto` in its final
test, which Keras has no match for, so that is also timed alone.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import foretell as ft
from benchmarks.data import data_folder
from benchmarks.speed.__main__ import run
from benchmarks.speed.jobs import cli
from foretell.catalog import parse
from foretell.core.runtime.threads import cores

TRAINING = "Training(epochs={epochs}, batch_size={batch_size}, loss='mse', learning_rate=Range(3e-4, 1e-2))"
MLP = {
    "network": "mlp",
    "space": "lookback=Choice(3, 6, 12, 24), hidden=Choice((8,), (32,), (32, 32), (128, 128))",
    "epochs": 200,
    "batch_size": 8,
}
LSTM = {
    "network": "lstm",
    "space": "lookback=Choice(8, 16, 32), units=Choice(16, 32, 64)",
    "epochs": 10,
    "batch_size": 64,
}
# The steps that are held out are those that tune takes by default.
JOBS = {
    "airline": MLP | {"validation": 29, "test": 28},
    "temperature": LSTM | {"validation": 1752, "test": 1752},
    "laser": LSTM | {"validation": 2018, "test": 2018},
}


def series(name: str) -> np.ndarray:
    if name == "laser":
        return np.loadtxt(data_folder() / "santa-fe-laser.txt")
    if name == "temperature":
        return pd.read_csv(data_folder() / "ETTh1.csv")["OT"].to_numpy()[: 365 * 24]
    return ft.demo_data()["passengers"].to_numpy(float)


def settings(trials: pd.DataFrame) -> list[dict[str, object]]:
    models = map(parse, trials.sort_values("trial")["model"])
    return [
        {
            "lookback": model.lookback,
            "widths": list(model.hidden) if isinstance(model, ft.MLP) else [model.units],
            "learning_rate": model.training.learning_rate,
        }
        for model in models
    ]


def timed(command: list[str], folder: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as cache:
        runs = [run(sys.executable, command, folder, cache) for _ in ("first", "later")]
    return [f"{each.seconds:.1f} ({each.seconds * each.cores:.1f})" for each in runs]


def outcome(folder: Path) -> list[str]:
    errors = pd.read_csv(folder / "trials.csv")["mae"]
    return [str(errors.count()), f"{errors.min():.3g}"]


def rows(name: str, workers: int, keras_workers: list[int], folder: Path) -> Iterator[list[str]]:
    job = JOBS[name]
    pd.DataFrame({"y": series(name)}).to_csv(folder / "series.csv", index=False)
    spec = f"{job['network']}({job['space']}, scaler='standard', training={TRAINING.format(**job)})"
    options = f"series.csv --time none --season 1 --horizon 1 --test-size {job['test']} --workers {workers}"
    yield ["foretell", *timed(cli(f'tune {options} --model "{spec}" --out trials.csv'), folder), *outcome(folder)]
    yield ["a backtest of auto alone", *timed(cli(f"backtest {options} --level none"), folder), "", ""]

    trials = settings(pd.read_csv(folder / "trials.csv"))
    (folder / "job.json").write_text(json.dumps(job | {"trials": trials}))
    for count in keras_workers:
        times = timed(["-m", "benchmarks.tuning.optuna_keras", str(count)], folder)
        yield [f"Keras, n_jobs={count}", *times, *outcome(folder)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=", ".join(JOBS))
    parser.add_argument("--workers", type=int, default=cores())
    parser.add_argument("--keras-workers", type=int, nargs="*", default=[cores()], help="each n_jobs to try")
    options = parser.parse_args()
    heads = ["Job", "Search", "First run, s (CPU s)", "Later, s (CPU s)", "Trials finished", "Best validation MAE"]
    print(f"| {' | '.join(heads)} |\n|{' --- |' * len(heads)}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.jobs:
            for cells in rows(name, options.workers, options.keras_workers, Path(folder)):
                print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
