"""Stand-ins for missing values, where a sum needs every one."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays.ragged import Ragged


def carried(rows: Ragged, season: int) -> Ragged:
    """Each gap holds the value a season before it, or else the latest; 0 before the first. No later value is read."""
    gaps = np.isnan(rows.values)
    if not gaps.any():
        return rows
    positions = rows.positions()
    values = np.where(gaps, rows.at(rows.owners(), positions - season), rows.values)
    firsts = rows.with_values(np.where(gaps, np.inf, positions[:, None])).reduce(np.minimum, np.inf)
    is_before_first = positions[:, None] < rows.per_row(firsts)
    return rows.with_values(np.where(is_before_first, 0.0, rows.with_values(values).filled().values))
