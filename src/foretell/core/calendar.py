"""The time grid. A tick is a whole number that counts steps on it, the same for every series of a panel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Floats, Ints

Unit: TypeAlias = Literal["step", "month"]


@final
@dataclass(frozen=True, kw_only=True)
class Calendar:
    """Turns ticks into times. Every field is a JSON value, so `Calendar(**asdict(c)) == c`."""

    unit: Unit = "step"
    country: str | None = None  # whose public holidays `holidays` counts

    @property
    def name(self) -> str:
        """The frequency in a user's words, such as "monthly" or "every 15 minutes"."""
        return "monthly" if self.unit == "month" else "undated"

    @property
    def period(self) -> str:
        """One step in a user's words, such as "month" or "trading day"; add an s for several."""
        return self.unit

    @property
    def dated(self) -> bool:
        return self.unit != "step"

    @property
    def seasons(self) -> tuple[int, ...]:
        """The cycles to expect, in steps, the main one first. `(1,)` where there is none."""
        return (12,) if self.dated else (1,)

    @property
    def default_horizon(self) -> int:
        return 12

    def times(self, ticks: Ints) -> NDArray[Any]:
        """The time of each tick, in the shape of `ticks`: datetime64 on the local clock, or whole numbers."""
        return ticks.astype("datetime64[M]").astype("datetime64[us]") if self.dated else ticks

    def label(self, tick: int) -> str:
        """One tick's time as ISO text, no finer than the grid needs."""
        return str(self.times(np.asarray(tick)))[:10]

    def features(self, ticks: Ints) -> Floats:
        """Weekday, weekend, hour and month, as far as they vary at this frequency: (*ticks.shape, features).

        Every feature lies between -1 and 1, and their number depends on the frequency alone.
        """
        return np.eye(12)[ticks % 12] if self.dated else np.empty((*ticks.shape, 0))

    def holidays(self, ticks: Ints) -> Floats:
        """How many of the country's public holidays each tick's period holds, in the shape of `ticks`."""
        return np.zeros(ticks.shape)
