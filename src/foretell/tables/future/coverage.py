"""How far past the end of the data the known-ahead columns go."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Ints
from foretell.core.panel import Panel
from foretell.errors import DataError, listed


def implied_steps(panel: Panel) -> int | None:
    """The horizon, from the rows at the end of the data that have their known columns and no target."""
    if not panel.schema.known:
        return None
    covered = _steps_covered(panel).max(axis=1)
    return usual_count(covered) if covered.any() else None


def usual_count(counts: Ints) -> int:
    """The commonest count above zero, and of several the largest, so that a series short of it gets named."""
    values, frequencies = np.unique(counts[counts > 0], return_counts=True)
    return int(values[frequencies == frequencies.max()].max())


def require_known_ahead(panel: Panel, horizon: int, source: str) -> None:
    """Refuses a horizon that the known-ahead columns do not cover."""
    covered = _steps_covered(panel)
    short = np.flatnonzero((covered < horizon).any(axis=1))
    if not short.size:
        return
    first = short[0]
    steps = int(covered[first].min())
    names = listed((panel.schema.known[column].name for column in np.flatnonzero(covered[first] == steps)), most=5)
    whose = f" for {listed(panel.names[short], most=1)}" if panel.schema.ids else ""
    first_missing = panel.calendar.label(int(panel.ends[first]) + steps + 1)
    or_lower = "lower --horizon, " if steps > 0 else ""
    raise DataError(
        f"{source}: the known-ahead values of {names} cover {steps} of the {horizon} steps to forecast{whose}; "
        f"the first missing is at {first_missing}. "
        f"Give them with --future, {or_lower}or use --past if they are not known ahead."
    )


def _steps_covered(panel: Panel) -> Ints:
    """For how many steps past its end each series has each known-ahead column without a break: (series, columns)."""
    known = panel.known
    if not known.width:
        return np.empty((len(panel), 0), np.int64)
    past_end = (known.positions() - np.repeat(panel.lengths, known.lengths))[:, None]  # 0 at the first step to forecast
    breaks = known.with_values(np.where((past_end >= 0) & np.isnan(known.values), past_end, np.inf))
    rows_past_end = (known.lengths - panel.lengths)[:, None]
    return np.array(np.minimum(breaks.reduce(np.minimum), rows_past_end), dtype=np.int64)
