"""The trials of job.json on series.csv, by Optuna over Keras, and then the winner on the final stretch.

Keras has JAX's persistent cache, a whole epoch in each execution, and only whole batches, so that it compiles one
program to train. The pruner is foretell's, after the same fifth of the epochs, but a trial that passes goes on from
there, where foretell's starts again. It trains no untuned model and no `auto` for the final test.
"""

import json
import math
import os
import sys
from pathlib import Path

os.environ["KERAS_BACKEND"] = "jax"

import keras
import numpy as np
import optuna
from keras import layers

from benchmarks.recipes.keras_networks import windows

FIRST_LOOK = 0.2

job = json.loads(Path("job.json").read_text())
values = np.loadtxt("series.csv", np.float32, skiprows=1)


def mean_error(settings: dict, trained: int, scored: int, trial: optuna.Trial | None = None) -> float:
    """Learns from the first `trained` values, and forecasts each of the `scored` that follow."""
    lookback = settings["lookback"]
    unit = values[:trained].std()
    examples = windows((values[: trained + scored] - values[:trained].mean()) / unit, lookback + 1)
    if job["network"] == "lstm":
        examples = examples[..., None]
        hidden = [layers.LSTM(width) for width in settings["widths"]]
    else:
        hidden = [layers.Dense(width, "relu") for width in settings["widths"]]
    x = examples[:, :-1]
    y = examples[:, -1].reshape(-1, 1)
    steps = (len(x) - scored) // job["batch_size"]
    learned = slice(-scored - steps * job["batch_size"], -scored)

    model = keras.Sequential([keras.Input(x.shape[1:]), *hidden, layers.Dense(1)])
    model.compile(keras.optimizers.Adam(settings["learning_rate"]), "mse", steps_per_execution=steps)

    def error_after(epochs: int) -> float:
        model.fit(x[learned], y[learned], batch_size=job["batch_size"], epochs=epochs, verbose=0)
        forecast = model.predict(x[-scored:], batch_size=scored, verbose=0)
        return float(unit * np.abs(forecast - y[-scored:]).mean())

    if trial is None:
        return error_after(job["epochs"])
    early = math.ceil(FIRST_LOOK * job["epochs"])
    trial.report(error_after(early), step=1)
    if trial.should_prune():
        raise optuna.TrialPruned
    return error_after(job["epochs"] - early)


def objective(trial: optuna.Trial) -> float:
    trained = len(values) - job["test"] - job["validation"]
    return mean_error(job["trials"][trial.number], trained, job["validation"], trial)


keras.utils.set_random_seed(0)
study = optuna.create_study(pruner=optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=2))
study.optimize(objective, n_trials=len(job["trials"]), n_jobs=int(sys.argv[1]))
print("test MAE", mean_error(job["trials"][study.best_trial.number], len(values) - job["test"], job["test"]))
finished = study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
Path("trials.csv").write_text("\n".join(["mae", *(str(trial.value) for trial in finished)]))
