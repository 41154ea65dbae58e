"""Tasks of fev-bench and GIFT-Eval: their windows, and those benchmarks' losses.

A folder holds `tasks.json` and, in `data/`, a long Parquet table for each task, sorted by its columns `id` and `time`.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import foretell as ft
from benchmarks.data import DECILES, quantile_loss
from foretell.core.arrays import Floats, Ints, observed_mean, ratio
from foretell.core.arrays.ragged import Ragged, offsets_of

VALIDATION_PART = 3  # validation windows take at most one part in this many of the history before the test windows


@dataclass(frozen=True)
class Window:
    history: pd.DataFrame
    future: pd.DataFrame  # ids, times and known columns
    actual: Floats  # (series, steps, targets)
    scale: Floats  # (series, targets) the history's mean absolute seasonal difference


@dataclass(frozen=True, kw_only=True)
class LeaderboardTask:
    """An entry of `tasks.json`. Its name starts with `fev/` or `gift/`."""

    name: str
    file: Path
    frequency: str
    horizon: int
    seasonality: int
    windows: int
    step: int  # between cutoffs
    targets: list[str]
    known: list[str]
    past: list[str]
    static: list[str]
    scores: dict[str, float]  # other models' losses on the test windows
    min_context: int = 1  # a series with fewer rows before a cutoff is left out of that window
    cutoff_times: list[str] = field(default_factory=list)  # if none, the windows are counted back from the end

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.read_parquet(self.file, columns=["id", "time", *self.targets, *self.known, *self.past, *self.static])

    @property
    def reading(self) -> dict[str, Any]:
        """The options with which foretell reads the table as the benchmarks do."""
        return {"id": "id", "time": "time", "target": self.targets, "gaps": "missing", "missing": "none"}

    @property
    def roles(self) -> dict[str, Any]:
        return {"known": self.known, "past": self.past, "static": self.static}

    @property
    def is_scaled(self) -> bool:
        """Whether each series' loss is divided by its scale, as in fev-bench."""
        return self.name.startswith("fev/")

    def cut(self, *, validation: bool) -> Iterator[Window]:
        """The windows, earliest first. Those for validation all end before the first test window starts."""
        lengths = self.table.groupby("id", sort=False, observed=True).size().to_numpy()
        values = Ragged(self.table[self.targets].to_numpy(float), offsets_of(lengths))
        cutoffs = self._test_cutoffs(lengths)
        if validation:
            room = int(np.median(cutoffs[0])) // VALIDATION_PART // self.step
            cutoffs = self._cutoffs_before(cutoffs[0], int(np.clip(room, 1, self.windows)))
        return (self._window(values, cutoff) for cutoff in cutoffs)

    def fit(self, window: Window, *, covariates: bool = True, **options: Any) -> ft.Forecaster:
        roles = self.roles if covariates else {}
        future = window.future if covariates else window.future[["id", "time"]]
        return ft.fit(window.history, self.horizon, future=future, **self.reading, **roles, **options)

    def deciles(self, forecaster: ft.Forecaster, window: Window, *, covariates: bool = True) -> Floats:
        """(series, steps, targets, deciles)"""
        keys = window.future[["id", "time"]]
        future = window.future if covariates else keys
        frame = forecaster.predict(window.history, future=future, quantiles=list(DECILES), level=None).frame
        frame = frame.astype(keys.dtypes.to_dict())
        columns = [f"q{level:g}" for level in DECILES]
        parts = [frame[frame["target"] == name] for name in self.targets] if len(self.targets) > 1 else [frame]
        by_target = [keys.merge(part, on=["id", "time"], how="left")[columns].to_numpy(float) for part in parts]
        return np.stack(by_target, axis=1).reshape(*window.actual.shape, len(DECILES))

    def loss(self, windows: Sequence[Window], forecasts: Sequence[Floats]) -> float:
        """fev-bench's scaled quantile loss, or GIFT-Eval's weighted one."""
        losses = []
        for window, deciles in zip(windows, forecasts, strict=True):
            if not np.isfinite(deciles[~np.isnan(window.actual)]).all():
                raise ValueError(f"Some forecasts for {self.name} are missing.")
            losses.append(quantile_loss(window.actual, deciles))
        if not self.is_scaled:
            return float(sum(map(np.nansum, losses)) / sum(np.nansum(np.abs(each.actual)) for each in windows))
        scaled = [ratio(loss, window.scale[:, None]) for window, loss in zip(windows, losses, strict=True)]
        return float(np.mean([observed_mean(each, axis=(0, 1)) for each in scaled]))

    def _test_cutoffs(self, lengths: Ints) -> list[Ints]:
        """For each window, the rows of each series that come before it."""
        if not self.cutoff_times:
            return self._cutoffs_before(lengths, self.windows)
        before = (self.table["time"] <= time for time in self.cutoff_times)
        return [rows.groupby(self.table["id"], sort=False, observed=True).sum().to_numpy() for rows in before]

    def _cutoffs_before(self, ends: Ints, count: int) -> list[Ints]:
        return [ends - self.horizon - self.step * later for later in reversed(range(count))]

    def _window(self, values: Ragged, cutoffs: Ints) -> Window:
        kept = (cutoffs >= self.min_context) & (cutoffs + self.horizon <= values.lengths)
        series = np.flatnonzero(kept)
        steps = values.positions() - values.per_row(cutoffs)  # 0 is the first of the window
        in_history = values.per_row(kept) & (steps < 0)
        in_window = values.per_row(kept) & (steps >= 0) & (steps < self.horizon)
        return Window(
            history=self.table[in_history].reset_index(drop=True),
            future=self.table.loc[in_window, ["id", "time", *self.known]].reset_index(drop=True),
            actual=values.values[in_window].reshape(len(series), self.horizon, -1),
            scale=values.spans(series, np.zeros_like(series), cutoffs[series]).mean_change(self.seasonality),
        )


def coverage(windows: Sequence[Window], forecasts: Sequence[Floats]) -> float:
    """The share of values inside the 80% interval."""
    actual = np.concatenate([window.actual for window in windows])
    deciles = np.concatenate(forecasts)
    inside = (deciles[..., 0] <= actual) & (actual <= deciles[..., -1])
    return float(inside[~np.isnan(actual)].mean())


def load_tasks(folder: Path, parts: Sequence[str] = ()) -> Iterator[LeaderboardTask]:
    """Those whose names hold any of the parts, or all."""
    for name, entry in json.loads((folder / "tasks.json").read_text(encoding="utf-8")).items():
        if not parts or any(part in name for part in parts):
            yield LeaderboardTask(name=name, **entry | {"file": folder / "data" / entry["file"]})
