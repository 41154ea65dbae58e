"""The arrays that a caller gives in place of a table: checked, and as the panel that they stand for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, final

import numpy as np
import pandas as pd
import pyarrow as pa

from foretell.core.arrays import LARGEST, Floats, Ints
from foretell.core.arrays.ragged import Ragged
from foretell.core.calendar import Calendar
from foretell.core.panel import Column, Panel, Schema
from foretell.errors import DataError, OptionError, counted, listed
from foretell.tables.cells import Cells
from foretell.tables.layout import Layout
from foretell.tables.values.full_scale import full_scales


@final
class Arrays(NamedTuple):
    """A batch of series of one length. NaN is a gap, and a text column holds the index of its category."""

    history: Floats  # (batch, rows, targets + past + known)
    future: Floats | None  # (batch, horizon, known)
    static: Floats | None  # (batch, static)
    series: list[str] | None

    @staticmethod
    def of(schema: Schema, horizon: int, values: Floats, future: Any, static: Any, series: Any) -> Arrays:
        """`values` is (rows,), (rows, columns) or (batch, rows, columns)."""
        width = len(schema.targets) + len(schema.past) + len(schema.known)
        history = values[:, None] if values.ndim == 1 else values
        history = history[None] if history.ndim == 2 else history
        if history.ndim != 3 or history.shape[-1] != width or not history.size:
            raise DataError(
                f"The values have the shape {values.shape}. Give (rows, {width}) or (batch, rows, {width}), where the "
                f"last axis is {listed(history_columns(schema))}."
            )
        batch = len(history)
        return Arrays(
            history=history,
            future=_covariates("future", future, schema.known, (batch, horizon)),
            static=_covariates("static", static, schema.static, (batch,)),
            series=_names(series, schema, batch),
        )

    def panel(self, layout: Layout, end: Any) -> Panel:
        """`end` is the time of the last row. Without it the rows are undated."""
        schema = layout.schema
        batch, rows, _ = self.history.shape
        width = len(schema.targets)
        targets, past, known = np.split(self.history, [width, width + len(schema.past)], axis=-1)
        if self.future is not None:
            known = np.concatenate([known, self.future], axis=1)
        static = np.empty((batch, 0)) if self.static is None else self.static
        _check_values(self.history, known, static)
        # No id is empty, so a series without a name is a new one.
        names = np.array(self.series or [""] * batch, dtype=object)[:, None]
        panel = Panel(
            ids=names if schema.ids else names[:, :0],
            starts=np.full(batch, 1) if end is None else _ticks(layout.calendar, end, batch) - rows + 1,
            targets=_ragged(targets),
            past=_ragged(past),
            known=_ragged(known),
            static=static,
            schema=replace(schema, ids=schema.ids[:1]),
            calendar=Calendar() if end is None else layout.calendar,
            seasons=layout.seasons,
        )
        return _with_full_scale(panel)

    def check_categories(self, schema: Schema) -> None:
        covariates = self.history[..., len(schema.targets) :]
        _check_codes((*schema.past, *schema.known), covariates)
        _check_codes(schema.known, self.future)
        _check_codes(schema.static, self.static)


def history_columns(schema: Schema) -> list[str]:
    return [*schema.targets, *(column.name for column in (*schema.past, *schema.known))]


def full_scale_by_name(schema: Schema) -> Floats:
    """For each target, the ceiling that its name stands for while its values allow it, such as 100 for a percentage."""
    zeros = replace(Panel.of(np.zeros((1, len(schema.targets)))), schema=Schema(targets=schema.targets))
    return np.array(_with_full_scale(zeros).full_scale)


def _with_full_scale(panel: Panel) -> Panel:
    numbers = Cells("the values", dict.fromkeys(panel.schema.targets, pa.chunked_array([[0.0]])))
    return replace(panel, full_scale=full_scales(numbers, panel))


def as_numbers(name: str, values: Any) -> Floats:
    try:
        if isinstance(values, np.ma.MaskedArray):
            return np.asarray(np.ma.filled(values.astype(float), np.nan))
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"`{name}` is not an array of numbers ({error}). For a table, use predict.") from None


def _covariates(name: str, values: Any, columns: Sequence[Column], leading: tuple[int, ...]) -> Floats | None:
    """Axes of length 1 may be left out."""
    if not columns:
        if values is not None:
            raise OptionError(f"The model has no columns that `{name}` could hold. Leave it out.")
        return None
    shape = (*leading, len(columns))
    array = np.empty(0) if values is None else as_numbers(name, values)
    if array.squeeze().shape != tuple(size for size in shape if size != 1):
        raise DataError(f"The model needs `{name}` in the shape {shape}, for {listed(c.name for c in columns)}.")
    return array.reshape(shape)


def _names(series: Any, schema: Schema, batch: int) -> list[str] | None:
    if series is None:
        return None
    if not schema.ids:
        raise OptionError("The model was trained on a table with no ids, so it takes no `series`. Leave it out.")
    names = list(map(str, series)) if np.ndim(series) else [str(series)] * batch
    if len(names) != batch:
        raise DataError(f"`series` has {counted(len(names), 'name')} for a batch of {batch:,}. Give one for each.")
    return names


def _check_codes(columns: Sequence[Column], values: Floats | None) -> None:
    for place, column in enumerate(columns):
        if column.categories is None or values is None:
            continue
        codes = values[..., place]
        if not (np.isnan(codes) | np.isin(codes, range(len(column.categories)))).all():
            raise DataError(
                f"{column.name!r} is text, so each value must be NaN or an index into {listed(column.categories)}."
            )


def _check_values(*blocks: Floats) -> None:
    if any((np.abs(block) > LARGEST).any() for block in blocks):
        raise DataError(f"The values include one that is infinite or beyond {LARGEST:g}. Put NaN for a gap.")


def _ragged(values: Floats) -> Ragged:
    batch, rows, columns = values.shape
    return Ragged(values.reshape(batch * rows, columns), rows * np.arange(batch + 1))


def _ticks(calendar: Calendar, end: Any, batch: int) -> Ints:
    """A time without a zone is on the local clock."""
    if not calendar.dated:
        raise OptionError("The model was trained on rows with no dates, so it takes no `end`. Leave it out.")
    try:
        times = pd.DatetimeIndex(np.broadcast_to(np.asarray(end, dtype=object), batch))
        if times.hasnans:
            raise ValueError("it is blank")
        if calendar.zone is not None:
            times = times.tz_convert(calendar.zone) if times.tz else times.tz_localize(calendar.zone)
    except Exception as error:  # pandas 2 raises pytz's own errors for a time that a clock change skips or repeats
        raise DataError(f"`end` must be one time, or one for each series of the batch ({error}).") from None
    instants = times.tz_convert(None) if calendar.elapsed else times.tz_localize(None)
    return calendar.ticks(instants.to_numpy().astype("M8[us]"))
