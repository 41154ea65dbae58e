"""Times the same 30 trials in `foretell tune` and in Optuna over Keras, as whole processes. It needs Linux or macOS.

foretell's search picks the trials, and Keras is given them in that order. Each side has a cache of compiled programs,
which is empty in its first run and full in its later one.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import foretell as ft
from benchmarks.data import data_folder
from benchmarks.speed.__main__ import run
from foretell.catalog import parse
from foretell.core.runtime.threads import cores

TRAINING = "Training(epochs={epochs}, batch_size={batch_size}, loss='mse', learning_rate=Range(3e-4, 1e-2))"
# The steps that are held out are those that tune takes by default.
JOBS = {
    "mlp": {
        "spec": "mlp(lookback=Choice(3, 6, 12, 24), hidden=Choice((8,), (32,), (32, 32), (128, 128)), ",
        "epochs": 200,
        "batch_size": 8,
        "validation": 30,
        "test": 24,
    },
    "lstm": {
        "spec": "lstm(lookback=Choice(8, 16, 32), units=Choice(16, 32, 64), ",
        "epochs": 10,
        "batch_size": 64,
        "validation": 2018,
        "test": 2018,
    },
}


def series(name: str) -> np.ndarray:
    if name == "lstm":
        return np.loadtxt(data_folder() / "santa-fe-laser.txt")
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


def report(name: str, side: str, command: list[str], folder: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        runs = [run(sys.executable, command, folder, cache) for _ in ("first", "later")]
    trials = pd.read_csv(folder / "trials.csv")
    times = [f"{each.seconds:.1f} ({each.seconds * each.cores:.1f})" for each in runs]
    finished = int(trials["mae"].notna().sum())
    print(f"| {name} | {side} | {' | '.join(times)} | {finished} | {trials['mae'].min():.3g} |", flush=True)


def compare(name: str, workers: int, keras_workers: list[int], folder: Path) -> None:
    job = JOBS[name]
    pd.DataFrame({"y": series(name)}).to_csv(folder / "series.csv", index=False)
    spec = f"{job['spec']}scaler='standard', training={TRAINING.format(**job)})"
    options = f"--time none --season 1 --horizon 1 --test-size {job['test']} --workers {workers} --out trials.csv"
    report(name, "foretell", ["-m", "foretell", "tune", "series.csv", "--model", spec, *options.split()], folder)

    trials = settings(pd.read_csv(folder / "trials.csv"))
    (folder / "job.json").write_text(json.dumps(job | {"network": name, "trials": trials}))
    for count in keras_workers:
        report(name, f"Keras, n_jobs={count}", ["-m", "benchmarks.tuning.optuna_keras", str(count)], folder)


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
            compare(name, options.workers, options.keras_workers, Path(folder))


if __name__ == "__main__":
    main()
