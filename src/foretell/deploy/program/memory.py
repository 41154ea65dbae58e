"""What the model remembers of each series that it was trained on, as tables that a traced index can look up."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, final

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from foretell.core.arrays import Floats
from foretell.core.panel import Schema
from foretell.core.text.names import NameIndex
from foretell.deploy.profile import Profile
from foretell.deploy.program import statistics
from foretell.models.neural.fitted import FittedNeural

# A window whose steps are this many times larger or smaller than the profile's is taken for another series. Less
# would disown a series in a calm spell, and more would give a stranger its scale.
UNLIKE = 10.0
_BETWEEN_IDS = " / "  # as in `Panel.names`


@final
class Recalled(NamedTuple):
    """Of one series, with NaN for what is not remembered."""

    scales: Array | None  # the encoder's: (views, centre and unit, columns)
    statistics: dict[str, Array]  # the profile's: each (targets,)

    def get(self, name: str, otherwise: Any) -> Array:
        if name not in self.statistics:
            return jnp.asarray(otherwise)
        return statistics.or_else(self.statistics[name], otherwise)


@final
@dataclass(frozen=True, eq=False)
class Memory:
    names: list[str]
    scales: Floats | None  # (names, views, centre and unit, columns)
    statistics: dict[str, Floats]  # each (names, targets)

    @staticmethod
    def of(network: FittedNeural, schema: Schema, profile: Profile | None) -> Memory:
        encoder = network.encoder
        suffixes = [""]
        if network.shape.targets < len(schema.targets):  # the encoder knows each target as a series of its own
            suffixes = [f"{_BETWEEN_IDS}{target}" if schema.ids else target for target in schema.targets]
        names = [name.removesuffix(suffixes[0]) for name in encoder.names if name.endswith(suffixes[0])]
        if profile is not None and schema.ids:
            names = list(dict.fromkeys([*profile.names, *names]))
        if not schema.ids:
            names = [", ".join(schema.targets)]

        scales = None
        if encoder.names:
            stems = names if schema.ids or len(suffixes) == 1 else [""]
            views = [stem + suffix for stem in stems for suffix in suffixes]
            by_view = _rows_of(encoder.scales, encoder.names, views)
            scales = by_view.reshape(len(names), len(suffixes), *by_view.shape[1:])
        if profile is None:
            return Memory(names, scales, {})
        tables = {key: _rows_of(table, profile.names, names) for key, table in profile.statistics.items()}
        return Memory(names, scales, tables)

    def recall(self, series: Array | None, targets: Array) -> Recalled:
        """Without an index, it is the only series if there is but one, and otherwise a new one."""
        if not self.names or (series is None and len(self.names) > 1):
            return Recalled(None, {})

        def look_up(table: Floats) -> Array:
            rows = jnp.asarray(table, targets.dtype)
            if series is None:
                return rows[0]
            is_known = (series >= 0) & (series < len(rows))
            return jnp.where(is_known, rows[series.clip(0, len(rows) - 1)], jnp.nan)

        scales = None if self.scales is None else look_up(self.scales)
        if not self.statistics:
            return Recalled(scales, {})
        profile = {name: look_up(table) for name, table in self.statistics.items()}
        change = statistics.mean_change(targets, 1)
        is_unlike = (change > UNLIKE * profile["change"]) | ((change > 0) & (UNLIKE * change < profile["change"]))
        return Recalled(scales, {name: jnp.where(is_unlike, jnp.nan, row) for name, row in profile.items()})


def _rows_of(table: Floats, names: list[str], wanted: list[str]) -> Floats:
    """With NaN for a name that the table lacks."""
    places = NameIndex(names).places(np.array(wanted))
    rows = table[places].astype(float)
    rows[places < 0] = np.nan
    return rows
