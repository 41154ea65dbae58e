"""Targets and covariates as the scaled numbers that linear models and networks learn from.

A number is standardised by its series' training part, and a static one across the series. A column of 0 and 1 stays as
it is. Text becomes a 0/1 input for each of its commonest values, and holidays the count in each step's period.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Bools, Floats, Ints, first_positive, observed_mean
from foretell.core.arrays.encoded import EncodedColumns
from foretell.core.arrays.ragged import Ragged
from foretell.core.history import History
from foretell.core.model import State
from foretell.core.panel import Column
from foretell.core.text.names import NameIndex

Scaler: TypeAlias = Literal["window", "minmax", "standard", "none"]

MOST_CATEGORIES = 32  # of a text column, the commonest; the rest are like one never seen
COVARIATE_BOUND = 20.0  # in standard deviations, so that one wrong cell cannot saturate a network
TARGET_BOUND = 1e15  # its square is still a float32
FAR_LEVEL = 10.0  # in a scaler's units: a series this far from where it was learned is scaled afresh
CENTRE = 0  # the rows of a scale
UNIT = 1


@final
@dataclass(frozen=True, eq=False)
class Encoded:
    rows: Ragged  # float32, all finite
    columns: EncodedColumns  # of the rows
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
    static_scale: Floats  # (centre and unit, static columns)
    flags: Bools  # (past + known columns,) those that are not scaled: text, and columns of 0 and 1
    pooled: Floats  # (past + known columns,) the unit for a series in which the column never varies
    names: list[str]
    scales: Floats  # (names, centre and unit, targets + past + known columns)

    @staticmethod
    def learn(history: History, scaler: Scaler, calendar: bool) -> Encoder:
        schema = history.schema
        static = history.static
        past = history.past().values
        known = history.known().values
        dynamic = np.column_stack([past, known])
        binary = ((dynamic == 0) | (dynamic == 1) | np.isnan(dynamic)).all(axis=0)
        encoder = Encoder(
            scaler=scaler,
            calendar=calendar,
            holidays=history.calendar.country is not None,
            categories={
                "past": _categories(schema.past, past),
                "known": _categories(schema.known, known),
                "static": _categories(schema.static, static),
            },
            static_scale=np.stack([np.nan_to_num(observed_mean(static, axis=0)), _deviation(static)]),
            flags=_is_text((*schema.past, *schema.known)) | binary,
            pooled=_deviation(dynamic),
            names=[],
            scales=np.empty((0, 2, history.width + dynamic.shape[1])),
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
        widths = {
            role: sum(1 if labels is None else len(labels) for labels in columns)
            for role, columns in self.categories.items()
        }
        if self.holidays:
            widths["known"] += 1
        widths["calendar"] = history.calendar.features(history.cutoffs[:1]).shape[-1] if self.calendar else 0
        return widths

    def columns(self, history: History) -> EncodedColumns:
        widths = self.widths(history)
        return EncodedColumns(
            target_count=history.width,
            past_count=widths["past"],
            known_count=widths["known"],
            calendar_count=widths["calendar"],
        )

    def scales_of(self, history: History) -> Floats:
        """Each view's scales: (views, centre and unit, targets + past + known columns)."""
        training, index = history.training()
        own = self._own_scales(training)
        if not self.names:
            return own[index]
        places = self._index.places(training.names)
        stored = self.scales[places]
        moved = np.abs(own[:, CENTRE] - stored[:, CENTRE]) > FAR_LEVEL * stored[:, UNIT]
        afresh = moved | (places < 0)[:, None]
        if self.scaler == "window":
            afresh[:, : history.width] = True
        return np.where(afresh[:, None], own, stored)[index]

    def encode(
        self, history: History, scales: Floats, back: Ints | int, ahead: int, *, known_ahead: bool = True
    ) -> Encoded:
        """From `back` rows before each cutoff to `ahead` after it, given `scales_of(history)`."""
        schema = history.schema
        width = history.width
        raw = history.around_cutoff(back, ahead, known_ahead=known_ahead)
        units = first_positive(scales[:, UNIT], 1.0)
        scaled = (raw.filled().values - raw.per_row(scales[:, CENTRE])) / raw.per_row(units)
        targets, past, known = np.split(scaled, [width, width + len(schema.past)], axis=1)
        parts = [
            np.nan_to_num(targets).clip(-TARGET_BOUND, TARGET_BOUND),
            ~np.isnan(raw.values[:, :width]),
            *self._features("past", schema.past, past),
            *self._features("known", schema.known, known),
            *self._date_features(history, raw, back),
        ]
        return Encoded(
            rows=raw.with_values(np.concatenate(parts, axis=1, dtype=np.float32)),
            columns=self.columns(history),
            static=self._static_features(history),
            centre=scales[:, CENTRE, :width],
            unit=scales[:, UNIT, :width],
            names=history.names,
        )

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self.names)

    def _own_scales(self, training: History) -> Floats:
        centre, unit = self._target_scales(training)
        dynamic = training.past()
        dynamic = dynamic.with_values(np.column_stack([dynamic.values, training.known().values]))
        varies = dynamic.reduce(np.fmax) > dynamic.reduce(np.fmin)
        deviations = np.where(varies, dynamic.std(), self.pooled)
        centres = np.column_stack([centre, np.where(self.flags, 0.0, dynamic.mean())])
        units = np.column_stack([unit, np.where(self.flags, 1.0, deviations)])
        return np.asarray(np.nan_to_num(np.stack([centres, units], axis=1)))

    def _target_scales(self, training: History) -> tuple[Floats, Floats]:
        targets = training.targets()
        low = targets.reduce(np.fmin)
        high = targets.reduce(np.fmax)
        if self.scaler == "none":
            return np.zeros_like(low), np.ones_like(low)
        if self.scaler == "minmax":
            return low, high - low
        unit = targets.std() if self.scaler == "standard" else training.scale()
        # A unit of 0 makes a constant continue exactly.
        return np.where(high > low, targets.mean(), low), np.where(high > low, unit, 0.0)

    def _date_features(self, history: History, rows: Ragged, back: Ints | int) -> list[Floats]:
        if not (self.holidays or self.calendar):
            return []
        ticks, index = np.unique(rows.positions() + rows.per_row(history.cutoffs + 1 - back), return_inverse=True)
        features = []
        if self.holidays:
            features.append(history.calendar.holidays(ticks)[index, None])
        if self.calendar:
            features.append(history.calendar.features(ticks).astype(np.float32)[index])
        return features

    def _static_features(self, history: History) -> Floats:
        columns = history.schema.static
        standard = (history.static - self.static_scale[CENTRE]) / self.static_scale[UNIT]
        features = self._features("static", columns, np.where(_is_text(columns), history.static, standard))
        return np.concatenate([np.empty((len(history), 0)), *features], axis=1, dtype=np.float32)

    def _features(self, role: str, columns: tuple[Column, ...], values: Floats) -> list[Any]:
        features: list[Any] = []
        for column, kept, codes in zip(columns, self.categories[role], values.T[..., None], strict=True):
            if kept is None:
                features.append(np.nan_to_num(codes).clip(-COVARIATE_BOUND, COVARIATE_BOUND))
            else:
                code_of = {label: code for code, label in enumerate(column.categories or ())}
                features.append(codes == np.array([code_of.get(label, -1) for label in kept]))
        return features


def commonest_categories(column: Column, codes: Floats) -> list[str] | None:
    """The labels that get a 0/1 feature each, or None for a column of numbers."""
    if column.categories is None:
        return None
    seen, counts = np.unique(codes[~np.isnan(codes)].astype(np.int64), return_counts=True)
    commonest = seen[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]]
    return sorted(column.categories[code] for code in commonest)


def _categories(columns: tuple[Column, ...], values: Floats) -> list[list[str] | None]:
    return [commonest_categories(column, codes) for column, codes in zip(columns, values.T, strict=True)]


def _is_text(columns: tuple[Column, ...]) -> Bools:
    return np.array([column.categories is not None for column in columns], dtype=bool)


def _deviation(values: Floats) -> Floats:
    variance = observed_mean((values - observed_mean(values, axis=0)) ** 2, axis=0)
    return first_positive(np.sqrt(variance), 1.0)
