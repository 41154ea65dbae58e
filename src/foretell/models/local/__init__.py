"""Models that look at each series alone: they learn nothing in `fit`, and forecast shard by shard."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import ClassVar, final

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.arrays.ragged import batches_by_length, offsets_of
from foretell.core.forecast import LEVELS, Forecast
from foretell.core.history import History
from foretell.core.model import Fitted, Model, State
from foretell.core.task import Task
from foretell.models.windows.encoder import Encoder


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Shard:
    """Some series of one target, laid side by side, and the views of them to forecast."""

    values: Floats  # (series, time) from each series' first row; NaN in its gaps and after its end
    known: Floats  # (series, time + horizon, columns) as finite numbers, for a model that takes known columns
    trained: Ints  # (series,) rows of the training part
    series: Ints  # (views,) the row of `values` that each view shows
    lengths: Ints  # (views,) rows up to and including the cutoff
    season: int
    horizon: int
    names: Callable[[], list[str]]  # of the series, for remarks; empty texts where the table has only one
    pulse: Callable[[], None]  # a sign of life for long loops; raises once the run has been interrupted

    @property
    def positions(self) -> Ints:
        """Where in its series each forecast lies: (views, steps)."""
        return self.lengths[:, None] + np.arange(self.horizon)

    def at_cutoffs(self, running: Floats) -> Floats:
        """What a (series, time) array holds at each view's last row: (views, 1). NaN for a view with no row."""
        lengths = self.lengths[:, None]
        return np.where(lengths > 0, running[self.series[:, None], lengths - 1], np.nan)


@dataclass(frozen=True, kw_only=True)
class LocalModel(Model):
    """A model that is estimated afresh for whichever series it is asked to forecast."""

    # Larger shards spend less time in Python. Smaller ones take less memory, and spread better over the workers.
    shard_size: ClassVar[int] = 500_000  # values in a shard, padding and forecasts included
    shard_series: ClassVar[int] = 10_000

    @abstractmethod
    def forecast(self, shard: Shard) -> Forecast:
        """The forecast of each view, with one target."""

    def fit(self, history: History, task: Task) -> Fitted:
        return _FittedLocal(self)

    def restore(self, state: State) -> Fitted:
        return _FittedLocal(self)


@final
@dataclass(frozen=True)
class _FittedLocal(Fitted):
    model: LocalModel

    def predict(self, history: History, task: Task) -> Forecast:
        single = history.univariate()
        groups = _views_by_shard(self.model, single, task.horizon)
        jobs = [(number, single.take(views).compact()) for number, views in enumerate(groups)]
        parts = task.executor.map(partial(_forecast, self.model, task, len(jobs)), jobs)
        task.progress(type(self.model).__name__, 1, 1)
        shape = (len(single), task.horizon, 1)
        whole = Forecast(np.empty((*shape, len(LEVELS))), np.empty(shape))
        remarks = tuple(remark for part in parts for remark in part.remarks)
        for views in reversed(groups):
            part = parts.pop()  # so that each part is freed once it is copied
            whole.quantiles[views] = part.quantiles
            whole.mean[views] = part.mean
        return replace(whole.regrouped(history.width), remarks=remarks)


def _views_by_shard(model: LocalModel, history: History, horizon: int) -> list[Ints]:
    """The views of each shard. A series is never split, and shares its shard with others of a like length."""
    latest, series = history.latest()
    costs = np.maximum(latest.lengths, latest.trained) + horizon * np.bincount(series)
    shards = np.empty(len(costs), dtype=np.int64)
    for number, batch in enumerate(batches_by_length(costs, model.shard_size, model.shard_series)):
        shards[batch] = number
    views = np.argsort(shards[series], kind="stable")
    offsets = offsets_of(np.bincount(shards[series]))
    return [views[start:stop] for start, stop in pairwise(offsets)]


def _forecast(model: LocalModel, task: Task, total: int, job: tuple[int, History]) -> Forecast:
    number, history = job
    pulse = partial(task.progress, type(model).__name__, number, total)
    pulse()
    latest, series = history.latest(whole_training=True)
    rows = latest.targets()
    values = np.full((len(rows), max(1, rows.lengths.max())), np.nan)
    values[np.arange(values.shape[1]) < rows.lengths[:, None]] = rows.values[:, 0]
    shard = Shard(
        values=values,
        known=_known(model, latest, values.shape[1] + task.horizon, task.horizon),
        trained=latest.trained,
        series=series,
        lengths=history.lengths,
        season=history.season,
        horizon=task.horizon,
        names=lambda: latest.names.tolist() if latest.schema.ids else [""] * len(latest),
        pulse=pulse,
    )
    return model.forecast(shard)


def _known(model: LocalModel, latest: History, length: int, horizon: int) -> Floats:
    """Numbers in their own deviations, a column for each category, and one for holidays: (series, length, columns)."""
    if not (model.abilities.known and (latest.schema.known or latest.calendar.country)):
        return np.empty((len(latest), length, 0))
    encoder = Encoder.learn(latest.training()[0], "window", calendar=False)
    encoded = encoder.encode(latest, encoder.scales_of(latest), latest.lengths, horizon)
    known = np.zeros((len(latest), length, encoded.columns.known_count), np.float32)
    known[np.arange(length) < encoded.rows.lengths[:, None]] = encoded.rows.values[:, encoded.columns.known]
    return known
