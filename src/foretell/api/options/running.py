"""From a call's keywords to its model and its task."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from foretell.api.options.keywords import PrepareKeywords, only
from foretell.catalog import parse
from foretell.cluster.executor import Cluster, on_cluster
from foretell.core.arrays import Bools
from foretell.core.model import Model
from foretell.core.runtime.threads import Threads, cores, one_blas_thread
from foretell.core.spec.spaces import closed
from foretell.core.task import Serial, Task, silent
from foretell.errors import OptionError
from foretell.models.wrappers.prepared import Prepared
from foretell.tables.table import Table

# These limits turn a slip of the finger into a message, where it would otherwise exhaust the machine.
LONGEST_HORIZON = 100_000
MOST_FORECAST_VALUES = 50_000_000
MOST_WORKERS = 1024
LARGEST_SEED = 2**63 - 1  # the largest int64


def whole_number(option: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise OptionError(f"--{option} {value!r} must be a whole number from {low:,} to {high:,}.")
    return int(value)


def choose_model(model: Model | str | None, effort: str | None, keywords: Mapping[str, Any]) -> tuple[str, Model]:
    """The model, and its name as the user gave it."""
    if effort is not None:
        if model not in (None, "auto"):
            raise OptionError("--effort sets how hard `auto` works, so it cannot go with --model. Leave one out.")
        if effort not in ("fast", "balanced", "best"):
            raise OptionError(f"--effort {effort!r} must be 'fast', 'balanced' or 'best'.")
        model = "auto" if effort == "balanced" else f"Auto(effort={effort!r})"
    model = "auto" if model is None else model
    chosen = parse(model) if isinstance(model, str) else closed(model)
    if not isinstance(chosen, Model):
        raise OptionError(f"{model} is not a forecasting model. `foretell models` lists them.")
    return str(model), prepared(chosen, keywords)


def prepared(model: Model, keywords: Mapping[str, Any]) -> Model:
    """Behind the transform, the cap and the extremes, where any is asked for."""
    preparing = {
        name: value
        for name, value in only(keywords, PrepareKeywords).items()
        if value is not None and value is not False
    }
    return Prepared(model=model, **preparing) if preparing else model


def choose_steps(horizon: int | None, table: Table, default: int | None = None) -> Bools:
    """Which steps to forecast for each series of the table's outlook: (series, steps)."""
    steps = choose_horizon(horizon, table, default)
    wanted = table.require_future(steps, is_named=horizon is not None)
    choose_horizon(wanted.shape[1], table)  # the times of a future table may lie further on
    return wanted


def choose_horizon(horizon: int | None, table: Table, default: int | None = None) -> int:
    if horizon is None:
        horizon = table.future_steps or default or table.panel.calendar.default_horizon
    steps = whole_number("horizon", horizon, 1, LONGEST_HORIZON)
    values = steps * len(table.panel) * table.panel.targets.width
    if values > MOST_FORECAST_VALUES:
        raise OptionError(
            f"That is {values:,} values to forecast, and the limit is {MOST_FORECAST_VALUES:,}. Lower --horizon, or "
            "forecast the series in parts."
        )
    return steps


@contextmanager
def running(horizon: int, keywords: Mapping[str, Any]) -> Iterator[Task]:
    """The task for one call, with its workers for as long as the call lasts."""
    seed = whole_number("seed", keywords.get("seed", 0), 0, LARGEST_SEED)
    limit = keywords.get("time_limit")
    if limit is not None and not (isinstance(limit, Real) and float(limit) > 0):
        raise OptionError(f"--time-limit {limit!r} must be a number of seconds above 0.")
    device = keywords.get("device", "auto")
    if device not in ("auto", "cpu", "gpu"):
        raise OptionError(f"--device {device!r} must be 'auto', 'cpu' or 'gpu'.")
    workers = keywords.get("workers")
    if workers is not None:
        workers = whole_number("workers", workers, 1, MOST_WORKERS)
    progress = keywords.get("progress", silent)
    address = keywords.get("cluster")
    executor: Threads | Cluster = Threads(workers, progress)
    with ExitStack() as stack:
        if address is not None:
            executor = stack.enter_context(on_cluster(str(address), workers, device, progress))
        stack.enter_context(one_blas_thread())
        deadline = None if limit is None else time.time() + float(limit)
        yield Task(
            horizon=horizon,
            seed=seed,
            device=device,
            deadline=deadline,
            workers=executor.slots if isinstance(executor, Cluster) else workers or cores(),
            executor=executor,
            progress=executor.progress,
        )


def at_rest(task: Task) -> Task:
    """The task without its workers, to keep after the call."""
    return replace(task, executor=Serial(), progress=silent, deadline=None)
