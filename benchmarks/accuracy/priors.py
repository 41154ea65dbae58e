"""Finds the fixed weights for `auto`'s members that do best on validation windows, for each shape of data.

It prints the table in `auto/priors.py`, and shows which members earn their time. Held-out errors move the weights in a
real run, so confirm a change with `leaderboards --validation`.
"""

import argparse
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

import foretell as ft
from benchmarks.accuracy.tasks import LeaderboardTask, load_tasks
from benchmarks.data import DECILES, OTHER_SETS, SETS, Benchmark, load, quantile_loss
from foretell.auto.candidates import has_trees, members_for
from foretell.auto.priors import PRIORS, Shape, among, shape_of
from foretell.catalog import parse
from foretell.core.arrays import Floats, even_indices, ratio
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Fitted, Model
from foretell.core.runtime.threads import one_blas_thread
from foretell.core.task import Task
from foretell.core.zeros import sparse
from foretell.models.wrappers import Adapted, Adapter, Wrapped
from foretell.models.wrappers.regressed import Effects

MOST_CELLS = 5000  # of a task; a handful of weights needs no more
# The pull of the log weights toward each other. Like members then share, and one that seldom helps keeps enough weight
# for held-out errors to raise it where it does.
EVENNESS = 0.0005


@dataclass(frozen=True)
class Evidence:
    """One task's validation windows, in the units of its loss."""

    shape: Shape
    actual: Floats  # (cells,)
    is_sparse: Floats  # (cells, 1) 1 for a series that is often zero, the only kind that `intermittent` serves
    deciles: dict[str, Floats]  # each member's: (cells, deciles)
    seconds: dict[str, float]

    def loss(self, weights: dict[str, float]) -> float:
        joined = [name for name in self.deciles if name in weights]
        shares = {name: each * np.ones_like(self.is_sparse) for name, each in among(weights, joined).items()}
        if "intermittent" in shares and len(weights) > 1:
            shares["intermittent"] *= self.is_sparse
        blend = sum(share * self.deciles[name] for name, share in shares.items()) / sum(shares.values())
        return float(quantile_loss(self.actual, blend).mean())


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


def set_views(benchmark: Benchmark) -> tuple[History, Floats, Floats]:
    """The same for one of the sets of many series."""
    earlier = benchmark.validation()
    history = History.of(ft.read(earlier.table()).panel)
    order = history.names.astype(int)
    return history, earlier.test[order, :, None], earlier.scales()[order]


def adapters_of_auto(training: History, job: Task) -> list[Adapter]:
    """What stands between the data and the members, outermost first. A fast fit shows it, but for the known columns."""
    fitted = ft.Auto(effort="fast").fit(training, job)
    adapters = []
    while isinstance(fitted, Wrapped):
        adapter = fitted.adapter
        if isinstance(adapter, Effects) and has_trees(training, "balanced"):
            adapter = replace(adapter, passed=(*adapter.passed, *adapter.regression.columns))
        adapters.append(adapter)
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


def gather(views: History, actual: Floats, unit: Floats, others: dict[str, Model]) -> Evidence:
    """Fits each of `auto`'s members, and the other models as if they were members, before the first window."""
    horizon = actual.shape[1]
    training, _ = views.training()
    job = Task(horizon=horizon)
    adapters = adapters_of_auto(training, job)
    remainder = adapted(adapters, training, 0)[-1].history
    layers = adapted(adapters, views, horizon)
    shape = shape_of(remainder)
    members = members_for(remainder, horizon, "balanced")
    floors = np.where(views.never_negative(), 0, -np.inf)[:, None, :, None]

    deciles = {}
    seconds = {}
    for name, forms in ({name: (model,) for name, model in others.items()} | members).items():
        began = time.process_time()
        alone = ft.Ensemble(members=forms).fit(remainder, job)
        forecast = held_out_forecast(alone, layers, actual, job)
        seconds[name] = time.process_time() - began
        values = ratio(np.maximum(forecast.at(DECILES), floors), unit[:, None, :, None])
        deciles[name] = values.reshape(-1, len(DECILES))

    scaled = ratio(actual, unit[:, None]).ravel()
    complete = np.flatnonzero(np.isfinite(scaled) & np.isfinite(list(deciles.values())).all(axis=(0, 2)))
    cells = complete[even_indices(len(complete), MOST_CELLS)]
    is_sparse = np.broadcast_to(sparse(views)[:, None], actual.shape).ravel()[cells, None].astype(float)
    return Evidence(shape, scaled[cells], is_sparse, {name: each[cells] for name, each in deciles.items()}, seconds)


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
        return float(np.exp(np.mean([np.log(task.loss(weights) / task.loss(PRIORS[task.shape])) for task in among])))

    names = list(dict.fromkeys(name for task in tasks for name in task.deciles))
    best = best_weights(tasks, names)
    rows = {"all": {"weight": 100.0, "alone": relative(best, tasks)}}
    for name in names:
        joined = [task for task in tasks if name in task.deciles]
        rest = [each for each in names if each != name]
        rows[name] = {
            "weight": 100 * best[name],
            "alone": relative({name: 1.0}, joined),
            "the rest without it": relative(best_weights(tasks, rest), tasks),
            "seconds": np.mean([task.seconds[name] for task in joined]),
            "tasks": len(joined),
        }
    return pd.DataFrame(rows).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="each holds tasks.json and data/")
    parser.add_argument("--part", action="append", default=[], help="use only tasks whose names hold this; repeatable")
    parser.add_argument("--sets", nargs="*", default=[*SETS, *OTHER_SETS], help="of many series, to use as well")
    parser.add_argument("--also", action="append", default=[], help="a preset or spec to try as a member; repeatable")
    options = parser.parse_args()
    others = {spec: parse(spec) for spec in options.also}
    with one_blas_thread():
        leaderboards = (task for folder in options.folders for task in load_tasks(folder, options.part))
        tasks = [gather(*validation_views(task), others) for task in leaderboards]
        tasks += [gather(*set_views(load(name)), others) for name in options.sets]
    for shape in PRIORS:
        alike = [task for task in tasks if task.shape == shape]
        if alike:
            print(f"\n{shape}\n{report(alike).round(3).to_string()}")


if __name__ == "__main__":
    main()
