"""Scores a model on tasks of fev-bench and GIFT-Eval. It is fitted before the first window, and then only predicts."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import foretell as ft
from benchmarks.accuracy.tasks import LeaderboardTask, coverage, load_tasks
from foretell.catalog import parse

REFERENCE = "Chronos-2"
FAILURE = "Seasonal naive"  # whose loss a task gets if it is refused, as on fev-bench's leaderboard


def score(task: LeaderboardTask, options: argparse.Namespace) -> dict[str, float]:
    covariates = options.model is None or parse(options.model).abilities.covariates
    windows = list(task.cut(validation=options.validation))
    began = time.perf_counter()
    try:
        choice = {"model": options.model, "effort": options.effort, "seed": options.seed}
        forecaster = task.fit(windows[0], covariates=covariates, **choice)
        forecasts = [task.deciles(forecaster, window, covariates=covariates) for window in windows]
        figures = {"loss": task.loss(windows, forecasts), "80%": coverage(windows, forecasts)}
    except ft.ForetellError as error:
        print(f"{task.name} was refused: {error}")
        figures = {"loss": np.nan if options.validation else task.scores[FAILURE], "80%": np.nan}
    return figures | {"seconds": time.perf_counter() - began}


def summarise(scores: pd.DataFrame, peers: pd.DataFrame, *, validation: bool) -> None:
    for benchmark, part in scores.groupby(lambda name: name.partition("/")[0]):
        print(f"\n{benchmark}: {len(part)} tasks, {part['seconds'].sum():.0f} s, 80% holds {part['80%'].mean():.1%}")
        if validation:  # the peers' figures are for the test windows
            print(f"Geometric mean of the loss: {np.exp(np.log(part['loss']).mean(skipna=False)):.4f}")
            continue
        losses = peers.loc[part.index].assign(**{"This run": part["loss"]})
        means = np.exp(np.log(losses.div(losses[REFERENCE], axis=0)).mean(skipna=False))
        print(f"Loss over {REFERENCE}'s, as a geometric mean:\n{means.dropna().sort_values().round(3).to_string()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds tasks.json and data/")
    parser.add_argument("parts", nargs="*", help="run the tasks whose names hold any of these; all if left out")
    parser.add_argument("--model", help="a preset or a spec; auto if left out")
    parser.add_argument("--effort", choices=["fast", "balanced", "best"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--validation", action="store_true", help="score earlier windows, on which to make choices")
    options = parser.parse_intermixed_args()

    rows = {}
    peers = {}
    for task in load_tasks(options.folder, options.parts):
        rows[task.name] = score(task, options)
        peers[task.name] = task.scores
        print(task.name, {key: round(value, 4) for key, value in rows[task.name].items()}, flush=True)
    if not rows:
        parser.error("no task's name holds any of those parts")
    summarise(pd.DataFrame(rows).T, pd.DataFrame(peers).T, validation=options.validation)


if __name__ == "__main__":
    main()
