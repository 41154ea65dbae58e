"""Finds the fixed weights for `auto`'s members that do best on the validation windows of some leaderboard tasks.

Choose tasks of one shape, such as those at hourly steps. It shows which members earn their time there. Held-out errors
move the weights in a real run, so confirm a change to `auto/candidates.py` with `leaderboards --validation`.
"""

import argparse
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

import foretell as ft
from benchmarks.accuracy.tasks import LeaderboardTask, load_tasks
from benchmarks.data import DECILES, quantile_loss
from foretell.auto.candidates import candidates
from foretell.catalog import parse
from foretell.core.arrays import Floats, even_indices, ratio
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Fitted, Model
from foretell.core.runtime.threads import one_blas_thread
from foretell.core.task import Task
from foretell.models.wrappers import Adapted, Adapter, Wrapped

MOST_CELLS = 5000  # of a task; a handful of weights needs no more
EVENNESS = 0.001  # the pull of the log weights toward each other, so that like members share and none runs to zero


@dataclass(frozen=True)
class Evidence:
    """One task's validation windows, in the units of its loss."""

    actual: Floats  # (cells,)
    deciles: dict[str, Floats]  # each member's: (cells, deciles)
    priors: dict[str, float]  # as they are now
    seconds: dict[str, float]

    def loss(self, weights: dict[str, float]) -> float:
        shares = np.array([weights.get(name, 0.0) for name in self.deciles])
        return float(quantile_loss(self.actual, np.tensordot(shares / shares.sum(), self._stacked, 1)).mean())

    @cached_property
    def _stacked(self) -> Floats:
        return np.stack(list(self.deciles.values()))


def validation_views(task: LeaderboardTask) -> tuple[History, Floats, Floats]:
    """A view of each series at each window, the values that followed, and the unit of each one's loss."""
    windows = list(task.cut(validation=True))
    last = windows[-1]
    history = History.of(ft.read(last.history, future=last.future, **task.reading, **task.roles).panel)
    ids = last.future["id"].drop_duplicates().astype(str)
    order = pd.Index(ids).get_indexer(history.names)
    windows = [window for window in windows if len(window.actual) == len(ids)]
    series = np.tile(np.arange(len(history)), len(windows))
    earlier = np.repeat(task.step * np.arange(len(windows))[::-1], len(history))
    views = history.cut(series, history.lengths[series] - earlier, history.lengths[series] - earlier.max())
    actual = np.concatenate([window.actual[order] for window in windows])
    scale = np.concatenate([window.scale[order] for window in windows])
    return views, actual, scale if task.is_scaled else np.ones_like(scale)


def adapters_of_auto(training: History, job: Task) -> list[Adapter]:
    """What stands between the data and the members, outermost first. It is the same at any effort up to balanced."""
    fitted = ft.Auto(effort="fast").fit(training, job)
    adapters = []
    while isinstance(fitted, Wrapped):
        adapters.append(fitted.adapter)
        fitted = fitted.inner
    return adapters


def adapted(adapters: list[Adapter], history: History, horizon: int) -> list[Adapted]:
    layers = []
    for adapter in adapters:
        layers.append(adapter.adapt(history, horizon))
        history = layers[-1].history
    return layers


def held_out_forecast(fitted: Fitted, layers: list[Adapted], actual: Floats, job: Task) -> Forecast:
    """A member with no spread of its own learns one from these very windows, which flatters it a little."""
    for layer in layers:
        actual = layer.forward(actual)
        job = layer.task(job)
    forecast = fitted.validate(layers[-1].history, actual, job).in_hindsight
    for layer in reversed(layers):
        forecast = layer.restored(forecast)
    return forecast


def gather(task: LeaderboardTask, others: list[Model]) -> Evidence:
    """Fits each of `auto`'s members, and the other models as if they were members, before the first window."""
    views, actual, unit = validation_views(task)
    training, _ = views.training()
    job = Task(horizon=task.horizon)
    adapters = adapters_of_auto(training, job)
    remainder = adapted(adapters, training, 0)[-1].history
    layers = adapted(adapters, views, task.horizon)
    ensemble = candidates(remainder, task.horizon, "balanced")
    floors = np.where(views.never_negative(), 0, -np.inf)[:, None, :, None]

    deciles = {}
    priors = {}
    seconds = {}
    for member, prior in (
        dict.fromkeys(others, 0.0) | dict(zip(ensemble.members, ensemble.weights, strict=True))
    ).items():
        began = time.process_time()
        alone = ft.Ensemble(members=(member,)).fit(remainder, job)
        forecast = held_out_forecast(alone, layers, actual, job)
        (name,) = alone.weights
        priors[name] = prior
        seconds[name] = time.process_time() - began
        values = ratio(np.maximum(forecast.at(DECILES), floors), unit[:, None, :, None])
        deciles[name] = values.reshape(-1, len(DECILES))

    scaled = ratio(actual, unit[:, None]).ravel()
    complete = np.flatnonzero(np.isfinite(scaled) & np.isfinite(list(deciles.values())).all(axis=(0, 2)))
    cells = complete[even_indices(len(complete), MOST_CELLS)]
    return Evidence(scaled[cells], {name: values[cells] for name, values in deciles.items()}, priors, seconds)


def best_weights(tasks: list[Evidence], names: list[str]) -> dict[str, float]:
    """Those with the least geometric mean of the tasks' losses. They add up to 1."""

    def weights(logs: Floats) -> dict[str, float]:
        return dict(zip(names, np.exp(logs) / np.exp(logs).sum(), strict=True))

    def objective(logs: Floats) -> float:
        return float(np.mean([np.log(task.loss(weights(logs))) for task in tasks]) + EVENNESS * np.mean(logs**2))

    return weights(minimize(objective, np.zeros(len(names)), method="L-BFGS-B", tol=1e-5, options={"eps": 1e-4}).x)


def report(tasks: list[Evidence]) -> pd.DataFrame:
    """For each member, its best weight, its seconds, and losses over those under today's priors."""

    def relative(weights: dict[str, float], among: list[Evidence]) -> float:
        return float(np.exp(np.mean([np.log(task.loss(weights) / task.loss(task.priors)) for task in among])))

    names = list(dict.fromkeys(name for task in tasks for name in task.deciles))
    best = best_weights(tasks, names)
    rows = {"all": {"weight": 1.0, "alone": relative(best, tasks)}}
    for name in names:
        joined = [task for task in tasks if name in task.deciles]
        rows[name] = {
            "weight": best[name],
            "alone": relative({name: 1.0}, joined),
            "the rest without it": relative(best_weights(tasks, [each for each in names if each != name]), tasks),
            "seconds": np.mean([task.seconds[name] for task in joined]),
            "tasks": len(joined),
        }
    return pd.DataFrame(rows).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds tasks.json and data/")
    parser.add_argument("parts", nargs="*", help="use the tasks whose names hold any of these; all if left out")
    parser.add_argument("--also", action="append", default=[], help="a preset or spec to try as a member; repeatable")
    options = parser.parse_intermixed_args()
    others = [parse(spec) for spec in options.also]
    with one_blas_thread():
        tasks = [gather(task, others) for task in load_tasks(options.folder, options.parts)]
    print(report(tasks).round(3).to_string())


if __name__ == "__main__":
    main()
