"""Odd values anywhere in a history: spikes, dips, collapses, stuck values and shifts.

No model is trained. Each value is compared with the values on both sides of it, in batches of series:

1. `stuck` takes out the values that repeat for too long.
2. `baseline` and `seasons` say what each of the rest would have been, by medians, which one anomaly cannot move.
3. `departures` finds the values that leave that and come back, and `shifts` those at which a new level starts.
   Both get from `limits` how far is too far for the series.
4. `finder` runs these, and numbers the events.

This file is light enough for `--help` to import.
"""

from __future__ import annotations

from typing import Literal, TypeAlias

Sensitivity: TypeAlias = Literal["low", "normal", "high"]
STRICTNESS: dict[Sensitivity, float] = {"low": 1.5, "normal": 1.0, "high": 0.75}  # times every limit
KINDS = ("spike", "dip", "collapse", "stuck", "shift")
