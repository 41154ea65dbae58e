"""What a model was trained on, by which inputs that lie outside it widen the intervals and get a note."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, first_positive
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Fitted, State
from foretell.core.panel import Column
from foretell.core.text.checksums import checksums
from foretell.core.text.remarks import Remark

# No held-out error can show how much worse a forecast gets on input that never came, so these are judgements.
PER_RANGE = 2.0  # more widths of the interval, for a value that lies outside the range seen by the whole of that range
SLIGHT = 0.02  # of the range; a new record by less is what every long series brings
WIDEST = 10.0
NEW_CATEGORY = 1.5
BLANK = 1.25
NEW_ID = 1.1
HORIZON_POWER = 0.25  # on top of the growth that the model gives by itself
SERIES_AT_ONCE = 10_000  # bounds the memory of their scales
SHORTEST_WINDOW = 24  # steps, or two seasons, that any model is taken to need


@final
class _Doubt(NamedTuple):
    factors: Floats  # broadcast to (views, steps, targets)
    remarks: list[Remark]


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Experience:
    horizon: int
    ranges: dict[str, list[float]]  # of each covariate that is a number
    categories: dict[str, list[str]]  # of each that is text
    ids: Ints  # checksums of the series' names, sorted; none in a model of format version 1
    scales: Floats  # (ids, targets)
    shortest: int  # rows in the shortest series

    @staticmethod
    def of_horizon(horizon: int) -> Experience:
        return Experience(
            horizon=horizon, ranges={}, categories={}, ids=np.zeros(0, np.uint32), scales=np.zeros(0), shortest=0
        )

    @staticmethod
    def of(history: History, horizon: int) -> Experience:
        return replace(Experience.of_horizon(horizon), shortest=int(history.lengths.min())).extended(history)

    def extended(self, history: History) -> Experience:
        ranges = dict(self.ranges)
        categories = dict(self.categories)
        blocks = (history.past().values, history.known().values, history.static)
        for column, values in zip(
            history.schema.covariates, (each for block in blocks for each in block.T), strict=True
        ):
            seen = values[~np.isnan(values)]
            if column.categories is not None:
                labels = {column.categories[code] for code in np.unique(seen).astype(np.int64)}
                categories[column.name] = sorted({*labels, *categories.get(column.name, ())})
            elif len(seen):
                ends = [float(seen.min()), float(seen.max()), *ranges.get(column.name, ())]
                ranges[column.name] = [min(ends), max(ends)]
        ids, newest = np.unique(np.concatenate([checksums(history.names), self.ids]), return_index=True)
        own_scales = [part.scale() for part in history.batches(SERIES_AT_ONCE)]
        scales = np.concatenate([*own_scales, self.scales.reshape(-1, history.width)])[newest]
        return replace(self, ranges=ranges, categories=categories, ids=ids, scales=scales)

    def state(self) -> State:
        return asdict(self)

    def widened(self, forecast: Forecast, history: History, fitted: Fitted) -> Forecast:
        doubts = [
            *self._of_columns(history, forecast.horizon, fitted.covariates),
            *self._of_series(history, fitted.window_length),
            *self._of_horizon(forecast.horizon),
        ]
        if not doubts:
            return forecast
        factors = np.ones(forecast.mean.shape)
        for doubt in doubts:
            factors = np.maximum(factors, np.minimum(doubt.factors, WIDEST))
        median = forecast.median[..., None]
        widened = median + factors[..., None] * (forecast.quantiles - median)
        quantiles = np.where(factors[..., None] > 1, widened, forecast.quantiles)
        remarks = (*forecast.remarks, *(remark for doubt in doubts for remark in doubt.remarks))
        return Forecast(quantiles, forecast.mean, remarks)

    def _of_horizon(self, horizon: int) -> Iterator[_Doubt]:
        if horizon > self.horizon:
            factors = np.maximum(np.arange(1, horizon + 1) / self.horizon, 1) ** HORIZON_POWER
            sentence = "The model was trained for a horizon of {}. Later steps are unchecked, and have wider intervals."
            yield _Doubt(factors[:, None], [Remark(sentence, f"{self.horizon:,}")])

    def _of_series(self, history: History, lookback: int) -> Iterator[_Doubt]:
        if not len(self.ids):
            return
        training, index = history.training()
        ids = checksums(training.names)[index]
        places = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        new = self.ids[places] != ids
        if new.any():
            sentence = "The model was not trained on these ids, so their intervals are wider: {}."
            yield _Doubt(np.where(new, NEW_ID, 1.0)[:, None, None], _naming(sentence, history, new))

        window = min(self.shortest, max(lookback, 2 * history.season, SHORTEST_WINDOW))
        short = history.lengths < window
        if short.any():
            # A few rows may also be calmer than the series is as a whole.
            calmer = np.where(new[:, None], 1.0, np.maximum(self.scales[places] / history.scale(), 1))
            factors = calmer * np.sqrt(window / np.maximum(history.lengths, 1))[:, None]
            sentence = (
                f"The history is shorter than the {window:,} steps that the model reads, so intervals are wider: {{}}."
            )
            yield _Doubt(np.where(short[:, None], factors, 1.0)[:, None], _naming(sentence, history, short))

    def _of_columns(self, history: History, horizon: int, used: frozenset[str] | None) -> Iterator[_Doubt]:
        """Each is looked at where it acts: a known column at each step ahead, and any other at the cutoff."""
        schema = history.schema
        if not schema.covariates:
            return
        blocks = (history.past_window(1), history.known_window(0, horizon), history.static[:, None])
        columns = (block[..., place] for block in blocks for place in range(block.shape[2]))
        for column, values in zip(schema.covariates, columns, strict=True):
            if column.categories is None:
                factors, cases = self._out_of_range(column, values)
            else:
                factors, cases = self._new_categories(column, values)
            if used is not None and column.name not in used:
                sentence = "Outside what the model learned from, in a column that has no effect: {}."
                factors = np.ones(values.shape)
            else:
                sentence = "Outside what the model learned from, so the intervals are wider there: {}."
                if column in schema.known:
                    factors = np.where(np.isnan(values), BLANK, factors)
            if cases or (factors > 1).any():
                yield _Doubt(factors[..., None], [Remark(sentence, case) for case in cases])

    def _out_of_range(self, column: Column, values: Floats) -> tuple[Floats, list[str]]:
        if column.name not in self.ranges:
            return np.ones(values.shape), []
        low, high = self.ranges[column.name]
        excess = np.nan_to_num(np.maximum(low - values, values - high) / first_positive(high - low, abs(high), 1.0))
        outside = excess > SLIGHT
        furthest = values.flat[excess.argmax()]
        cases = [f"{column.name!r} reaches {furthest:g} (seen from {low:g} to {high:g})"] if outside.any() else []
        return np.where(outside, 1 + PER_RANGE * excess, 1.0), cases

    def _new_categories(self, column: Column, codes: Floats) -> tuple[Floats, list[str]]:
        labels = column.categories or ()
        seen = set(self.categories.get(column.name, labels))
        new = np.isin(codes, [code for code, label in enumerate(labels) if label not in seen])
        cases = [f"{column.name!r} is {labels[int(code)]!r}" for code in np.unique(codes[new])]
        return np.where(new, NEW_CATEGORY, 1.0), cases


def _naming(sentence: str, history: History, chosen: Bools) -> list[Remark]:
    return [Remark(sentence, repr(name)) for name in np.unique(history.names[chosen]).tolist()]
