"""What `predict` takes from a series' whole history. An exported graph sees one window, so it has to remember that."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.history import History
from foretell.core.model import State
from foretell.core.zeros import kinds
from foretell.deploy.network import Unwrapped
from foretell.models.windows.encoder import UNIT
from foretell.predict.bounds import AUTOMATIC, Bounds


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Profile:
    """Of the series that a network was trained on. The names of the statistics are part of the saved format."""

    names: list[str]
    statistics: dict[str, Floats]  # each (series, targets)

    @staticmethod
    def of(history: History, model: Unwrapped) -> Profile:
        bounds = Bounds.of(history, AUTOMATIC)
        statistics = {
            "change": history.targets().mean_change(1),
            "never_negative": history.never_negative(),
            "ceiling": bounds.ceilings,
            "running": bounds.running,
            "kind": kinds(history),
        }
        seen = history
        first_preparation = len(model.adapters) - len(model.preparations)
        for stage, adapter in enumerate(model.adapters, -first_preparation):
            if stage >= 0:
                values = seen.targets()
                statistics[f"lowest.{stage}"] = values.reduce(np.fmin)
                statistics[f"deviation.{stage}"] = values.std()
                statistics[f"median.{stage}"] = values.median()
            seen = adapter.adapt(seen, 0).history
        arranged = model.network.model.arranged(seen)
        units = model.network.encoder.scales_of(arranged)[:, UNIT, : arranged.width]
        statistics["unit"] = units.reshape(len(history), history.width)
        as_floats = {name: values.astype(float) for name, values in statistics.items()}
        return Profile(names=history.names.tolist(), statistics=as_floats)

    def state(self) -> State:
        return asdict(self)
