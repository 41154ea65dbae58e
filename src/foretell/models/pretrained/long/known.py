"""Known-ahead columns as more inputs of the decoder. The shipped weights read none; fine-tuning teaches them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from foretell.core.arrays import Floats, Ints, observed_mean, ratio
from foretell.core.history import History
from foretell.models.pretrained.long.folding import WEEK
from foretell.models.pretrained.long.network import Encoded

MOST_COLUMNS = 12  # each adds inputs that must be learned in a few hundred steps
LARGEST = 4.0  # standard deviations, so that a value never seen cannot throw the decoder
# Their weights start at zero, and learn this much faster than the others. 3 and 25 did worse on the validation windows.
GAIN = 10.0
STEP_GAIN = 2.0  # changes from step to step are small
INPUTS = 5  # for each column


def readable_columns(history: History) -> list[str]:
    return [column.name for column in history.schema.known if column.categories is None][:MOST_COLUMNS]


def widened(weights: Mapping[str, Floats], columns: int) -> dict[str, Floats]:
    """With weights of zero for so many more columns."""
    return {**weights, "details.weight": np.pad(weights["details.weight"], ((0, INPUTS * columns), (0, 0)))}


def without_known(weights: Mapping[str, Floats], columns: int) -> dict[str, Floats]:
    """The inverse of `widened`."""
    details = weights["details.weight"]
    return {**weights, "details.weight": details[: len(details) - INPUTS * columns]}


def with_known(encoded: Encoded, history: History, names: Sequence[str], steps: Ints, period: int) -> Encoded:
    if not names:
        return encoded
    return encoded._replace(details=np.concatenate([encoded.details, _inputs(history, names, steps, period)], axis=-1))


def _inputs(history: History, names: Sequence[str], steps: Ints, period: int) -> Floats:
    """Each column at these steps ahead, and how it differs from what the network takes for granted.

    `steps` is (views, cycles ahead, phases), and the result has one more axis, of the inputs.
    """
    columns = [column.name for column in history.schema.known]
    chosen = [columns.index(name) for name in names]
    training, index = history.training()
    rows = training.known()
    back = WEEK * period
    window = history.known_window(back, int(steps.max()))
    scaled = ratio(window - rows.mean()[index, None], rows.std()[index, None])[..., chosen]

    views = np.arange(len(history))[:, None, None]
    phases = (steps - 1) % period
    cycles = scaled[:, :back].reshape(len(history), WEEK, period, -1)
    ahead = scaled[views, back + steps - 1]
    inputs = [
        ahead,
        ahead - observed_mean(cycles, axis=1)[views, phases],
        ahead - cycles[:, -1][views, phases],
        ahead - scaled[views, back - 1],
        STEP_GAIN * (ahead - scaled[views, back + steps - 2]),
    ]
    return np.asarray(GAIN * np.nan_to_num(np.concatenate(inputs, axis=-1)).clip(-LARGEST, LARGEST), np.float32)
