"""Forecasts of views of one target."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.forecast import LEVELS
from foretell.core.history import History
from foretell.models.pretrained.layers import Weights
from foretell.models.pretrained.long import network
from foretell.models.pretrained.long.features import Features, read
from foretell.models.pretrained.long.folding import FEWEST_CYCLES, Folding
from foretell.models.pretrained.long.known import with_known
from foretell.models.pretrained.views import MOST_VALUES

MOST_FORECASTS = 32_768  # views times steps decoded at once, which bounds the memory of a long horizon
_LEAST_COVERAGE = 0.5  # of the fewest cycles; a window with fewer values is nearly all filling


def predict(
    weights: Weights,
    folding: Folding,
    history: History,
    skipped: Ints,
    horizon: int,
    progress: Callable[[], None],
    known: Sequence[str] = (),
) -> Floats:
    """(views, horizon, LEVELS), from `skipped` steps after each cutoff on. NaN for a view with too few values.

    No view may end in a gap. `known` are the columns that these weights were taught to read.
    """
    quantiles = np.empty((len(history), horizon, len(LEVELS)))
    size = batch_size(folding, horizon)
    for start in range(0, len(history), size):
        views = slice(start, start + size)
        steps = skipped[views, None] + 1 + np.arange(horizon)
        features = read(folding.window(history.take(views), steps), folding)
        unit = np.where(has_enough_values(features), features.cycles.unit, np.nan)
        scaled = _at_steps(weights, features, history.take(views), known, steps, progress)
        quantiles[views] = features.cycles.origin[:, None, None] + unit[:, None, None] * scaled
    return quantiles


def batch_size(folding: Folding, horizon: int) -> int:
    return max(min(MOST_VALUES // folding.context, MOST_FORECASTS // horizon), 1)


def has_enough_values(features: Features) -> Bools:
    return np.asarray(features.cycles.coverage.sum(axis=1) >= _LEAST_COVERAGE * FEWEST_CYCLES)


def _at_steps(
    weights: Weights,
    features: Features,
    history: History,
    known: Sequence[str],
    steps: Ints,
    progress: Callable[[], None],
) -> Floats:
    """The network forecasts a table of cycles by phases, and consecutive steps are read off it."""
    count, horizon = steps.shape
    period = features.cycles.folding.period
    cycles_ahead, phases = features.cycles.folding.place(steps)
    first_cycles = cycles_ahead[:, :1]
    table_rows = cycles_ahead - first_cycles
    columns = min(period, horizon)
    rows = np.arange(table_rows.max() + 1)
    rows_at_once = max(MOST_FORECASTS // (count * columns), 1) + 1  # a horizon may start and end inside a cycle
    parts = []
    for start in range(0, len(rows), rows_at_once):
        progress()
        cycles = first_cycles + rows[start : start + rows_at_once]
        encoded = network.encode(weights, features.inputs(cycles, phases[:, :columns]))
        table_steps = (cycles[..., None] + 1) * period - phases[:, None, :columns]
        parts.append(network.decode(weights, with_known(encoded, history, known, table_steps, period)))
    return np.asarray(np.concatenate(parts, axis=1)[np.arange(count)[:, None], table_rows, np.arange(horizon) % period])
