"""Targets and covariates as the scaled numbers that linear models and networks learn from."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Bools, Floats, Ints, first_positive, observed_mean
from foretell.core.history import History
from foretell.core.model import State
from foretell.core.panel import Column
from foretell.core.ragged import Ragged

Scaler: TypeAlias = Literal["window", "minmax", "standard", "none"]

MOST_CATEGORIES = 32  # of a text column, the commonest; the rest are like one never seen
COVARIATE_BOUND = 20.0  # in standard deviations
FAR_LEVEL = 10.0  # in a scaler's units: a series this far from where it was learned is scaled afresh


@final
@dataclass(frozen=True, eq=False)
class Encoded:
    """Rows of targets, their observed flags, and then past, known and calendar columns. All are finite."""

    rows: Ragged  # float32
    static: Floats  # (views, static features), float32
    centre: Floats  # (views, targets)
    unit: Floats  # (views, targets)
    names: NDArray[np.str_]  # (views,)

    def restored(self, values: Floats) -> Floats:
        """(views, steps, targets, outputs) in the user's units."""
        return self.centre[:, None, :, None] + self.unit[:, None, :, None] * values


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Encoder:
    """Everything here is learned from the training part. A series that was not there is scaled by its own past."""

    scaler: Scaler
    calendar: bool
    holidays: bool
    # For each past, known and static column: the categories that get a 0/1 feature each, or None for a number.
    categories: dict[str, list[list[str] | None]]
    static_scale: Floats  # (2, static columns): centre and unit
    flags: Bools  # (past + known columns,) those that are not scaled: text, and columns of 0 and 1
    pooled: Floats  # (past + known columns,) the unit for a series in which the column never varies
    names: list[str]
    scales: Floats  # (names, 2, targets + past + known columns): centre and unit

    @staticmethod
    def learn(history: History, scaler: Scaler, calendar: bool) -> Encoder:
        schema, static = history.schema, history.static
        past, known = history.past().values, history.known().values
        moving = np.column_stack([past, known])
        text = np.array([column.categories is not None for column in (*schema.past, *schema.known)], dtype=bool)
        encoder = Encoder(
            scaler=scaler,
            calendar=calendar,
            holidays=history.calendar.country is not None,
            categories={
                role: [_commonest(column, codes) for column, codes in zip(columns, values.T, strict=True)]
                for role, columns, values in (
                    ("past", schema.past, past),
                    ("known", schema.known, known),
                    ("static", schema.static, static),
                )
            },
            static_scale=np.stack([np.nan_to_num(observed_mean(static, axis=0)), _deviation(static)]),
            flags=text | ((moving == 0) | (moving == 1) | np.isnan(moving)).all(axis=0),
            pooled=_deviation(moving),
            names=[],
            scales=np.empty((0, 2, history.width + moving.shape[1])),
        )
        return encoder.extended(history)

    def extended(self, history: History) -> Encoder:
        """Remembers the scales of these series too, unless the windows' own scaling leaves nothing to remember."""
        if self.scaler in ("window", "none") and self.flags.all():
            return self
        scales = dict(zip(self.names, self.scales, strict=True))
        scales.update(zip(history.names.tolist(), self.scales_of(history), strict=True))
        return replace(self, names=list(scales), scales=np.stack(list(scales.values())))

    def state(self) -> State:
        return asdict(self)

    def widths(self, history: History) -> dict[str, int]:
        """How many features each kind of covariate becomes."""
        widths = {role: sum(1 if c is None else len(c) for c in each) for role, each in self.categories.items()}
        widths["known"] += self.holidays
        return widths | {"calendar": history.calendar.features(history.cutoffs[:1]).shape[-1] * self.calendar}

    def scales_of(self, history: History) -> Floats:
        """Each view's centres and units: (views, 2, targets + past + known columns)."""
        training, index = history.training()
        own, width = self._own_scales(training), history.width
        remembered = np.array([self._places.get(name, -1) for name in training.names.tolist()] if self.names else [-1])
        if (remembered < 0).all():
            return own[index]
        stored = self.scales[remembered]
        moved = np.abs(own[:, 0] - stored[:, 0]) > FAR_LEVEL * stored[:, 1]
        afresh = moved | (remembered < 0)[:, None]
        afresh[:, :width] |= self.scaler == "window"
        return np.where(afresh[:, None], own, stored)[index]

    def encode(
        self, history: History, scales: Floats, back: Ints | int, ahead: int, *, known_ahead: bool = True
    ) -> Encoded:
        """From `back` rows before each cutoff to `ahead` after it, given `scales_of(history)`."""
        schema, width = history.schema, history.width
        raw = history.around_cutoff(back, ahead, known_ahead=known_ahead)
        scaled = (raw.filled().values - raw.per_row(scales[:, 0])) / raw.per_row(first_positive(scales[:, 1], 1.0))
        targets, past, known = np.split(scaled, [width, width + len(schema.past)], axis=1)
        parts = [
            np.nan_to_num(targets).clip(-1e15, 1e15),
            ~np.isnan(raw.values[:, :width]),
            *self._features("past", schema.past, past),
            *self._features("known", schema.known, known),
        ]
        if self.holidays or self.calendar:
            ticks, index = np.unique(raw.positions() + (history.cutoffs + 1 - back)[raw.owners()], return_inverse=True)
            parts += [history.calendar.holidays(ticks)[index, None]] if self.holidays else []
            parts += [history.calendar.features(ticks).astype(np.float32)[index]] if self.calendar else []
        text = np.array([column.categories is not None for column in schema.static], dtype=bool)
        static = np.where(text, history.static, (history.static - self.static_scale[0]) / self.static_scale[1])
        return Encoded(
            raw.with_values(np.concatenate(parts, axis=1, dtype=np.float32)),
            np.concatenate([static[:, :0], *self._features("static", schema.static, static)], axis=1, dtype=np.float32),
            scales[:, 0, :width],
            scales[:, 1, :width],
            history.names,
        )

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    def _own_scales(self, training: History) -> Floats:
        targets = training.targets()
        low, high = targets.reduce(np.fmin), targets.reduce(np.fmax)
        if self.scaler == "none":
            centre, unit = np.zeros_like(low), np.ones_like(low)
        elif self.scaler == "minmax":
            centre, unit = low, high - low
        else:
            centre, unit = targets.mean(), targets.std() if self.scaler == "standard" else training.scale()
            # A unit of 0 makes a constant continue exactly.
            centre, unit = np.where(high > low, centre, low), np.where(high > low, unit, 0.0)
        moving = targets.with_values(np.column_stack([training.past().values, training.known().values]))
        varies = moving.reduce(np.fmax) > moving.reduce(np.fmin)
        centres = np.column_stack([centre, np.where(self.flags, 0.0, moving.mean())])
        units = np.column_stack([unit, np.where(self.flags, 1.0, np.where(varies, moving.std(), self.pooled))])
        return np.asarray(np.nan_to_num(np.stack([centres, units], axis=1)))

    def _features(self, role: str, columns: tuple[Column, ...], values: Floats) -> list[Any]:
        features: list[Any] = []
        for column, kept, codes in zip(columns, self.categories[role], values.T[..., None], strict=True):
            if kept is None:
                features.append(np.nan_to_num(codes).clip(-COVARIATE_BOUND, COVARIATE_BOUND))
            else:
                code_of = {label: code for code, label in enumerate(column.categories or ())}
                features.append(codes == np.array([code_of.get(label, -1) for label in kept]))
        return features


def _commonest(column: Column, codes: Floats) -> list[str] | None:
    if column.categories is None:
        return None
    seen, counts = np.unique(codes[~np.isnan(codes)].astype(np.int64), return_counts=True)
    return sorted(column.categories[code] for code in seen[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]])


def _deviation(values: Floats) -> Floats:
    return first_positive(np.sqrt(observed_mean((values - observed_mean(values, axis=0)) ** 2, axis=0)), 1.0)
