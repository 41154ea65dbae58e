"""The order of the columns in the scaled rows that linear models and networks learn from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final


@final
@dataclass(frozen=True, kw_only=True)
class EncodedColumns:
    """Given how many features there are of each kind, where each kind lies along the last axis."""

    target_count: int
    past_count: int = 0
    known_count: int = 0  # with the count of holidays, if there is one
    calendar_count: int = 0

    @property
    def targets(self) -> slice:
        return slice(0, self.target_count)

    @property
    def observed(self) -> slice:
        """For each target, 1 where it has a value and 0 where a gap was filled."""
        return _after(self.targets, self.target_count)

    @property
    def past(self) -> slice:
        return _after(self.observed, self.past_count)

    @property
    def known(self) -> slice:
        return _after(self.past, self.known_count)

    @property
    def calendar(self) -> slice:
        return _after(self.known, self.calendar_count)

    @property
    def unknown_ahead(self) -> slice:
        """All that ends at the cutoff: targets, their flags and past columns."""
        return slice(0, self.past.stop)

    @property
    def known_ahead(self) -> slice:
        """All that goes on past the cutoff: known and calendar columns."""
        return slice(self.past.stop, self.width)

    @property
    def width(self) -> int:
        return int(self.calendar.stop)


def _after(earlier: slice, count: int) -> slice:
    return slice(earlier.stop, earlier.stop + count)
