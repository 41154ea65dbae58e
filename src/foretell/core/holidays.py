"""Public holidays, from the package of that name. It is imported when first needed, since that is slow."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from typing import final

import numpy as np
from numpy.typing import NDArray

from foretell.core.runtime.process import warnings_ignored
from foretell.errors import OptionError, listed

LAST_YEAR = 9998
# A country lacks a holiday that at least this share of its regions keep. Below it, most users would be told of days
# that they do not have.
MOST_REGIONS = 0.7
PARTIAL_YEAR = 0.5  # of the holidays in the fullest year; new laws move the count by far less
_ESTIMATED = re.compile(r" \(estimated\)|, estimated(?=\))")


@final
@dataclass(frozen=True, eq=False)
class Holidays:
    dates: NDArray[np.datetime64]  # sorted
    labels: tuple[str, ...]  # of each date, as the package gives them

    @cached_property
    def by_name(self) -> dict[str, NDArray[np.datetime64]]:
        """Each holiday's dates. It stays the same one when it shares its day with another, or its date is estimated."""
        dates: dict[str, list[np.datetime64]] = {}
        for day, label in zip(self.dates, self.labels, strict=True):
            for name in label.split("; "):
                dates.setdefault(_ESTIMATED.sub("", name), []).append(day)
        return {name: np.array(dates[name]) for name in sorted(dates)}


def holidays_between(country: str, first: np.datetime64, last: np.datetime64) -> Holidays:
    """Those of the whole years from one date to the other, for a code such as `US`, or `DE-BY` for a region."""
    return _holidays(country, _years(first, last))


def rest_day(country: str) -> int:
    """The last day of its weekend, from 0 for Monday."""
    import holidays

    return max(holidays.country_holidays(country.upper().partition("-")[0]).weekend)


def coverage_notes(country: str, first: np.datetime64, last: np.datetime64) -> list[str]:
    """What the calendar lacks from one date to the other: whole years, or days that it has only for regions."""
    years = _years(first, last)
    counts = Counter(day.year for day in public_holidays(country, years))
    fullest = max(counts.values(), default=0)
    lacking = [year for year in years if counts[year] <= PARTIAL_YEAR * fullest]
    notes = []
    if lacking:
        span = str(lacking[0]) if len(lacking) == 1 else f"{len(lacking)} years from {lacking[0]} to {lacking[-1]}"
        notes.append(
            f"The calendar of {country} has few or no holidays in {span}. If there were more, give them as a "
            "known-ahead column."
        )
    return notes + _regional_notes(country, years[-1])


def public_holidays(country: str, years: range) -> dict[date, str]:
    """The sorted dates and their names."""
    import holidays

    code, _, region = country.upper().partition("-")
    try:
        if region:  # a few are not in capitals, such as DE-Augsburg
            region = {each.upper(): each for each in holidays.country_holidays(code).subdivisions}.get(region, region)
        # Without a language, the names would follow the user's locale.
        with warnings_ignored("holidays"):  # of years that its rules do not reach, which `coverage_notes` names
            found = holidays.country_holidays(code, subdiv=region or None, years=years, language="en_US")
    except NotImplementedError:
        raise OptionError(
            f"--holidays {country!r} is not a known country or region. Give an ISO 3166 code such as US, CN or DE-BY."
        ) from None
    return dict(sorted(found.items()))


@lru_cache(maxsize=64)
def _holidays(country: str, years: range) -> Holidays:
    named = public_holidays(country, years)
    return Holidays(np.array(list(named), dtype="M8[D]"), tuple(named.values()))


def _years(first: np.datetime64, last: np.datetime64) -> range:
    first_year, last_year = np.array([first, last]).astype("M8[Y]").astype(int) + 1970
    return range(max(int(first_year), 1), min(int(last_year), LAST_YEAR) + 1)


def _regional_notes(country: str, year: int) -> list[str]:
    import holidays

    if "-" in country:
        return []
    regions = [f"{country}-{region}" for region in holidays.country_holidays(country.upper()).subdivisions]
    years = range(year, year + 1)
    national = public_holidays(country, years)
    regional = [public_holidays(region, years) for region in regions]
    counts = Counter(day for named in regional for day in named if day not in national)
    lacking = sorted(day for day, count in counts.items() if count >= MOST_REGIONS * len(regions))
    if not lacking:
        return []
    names = [next(named[day] for named in regional if day in named) for day in lacking]
    return [
        f"The calendar of {country} lacks {listed(names, 3)}, which most of its regions keep. Name a region, such as "
        f"--holidays {regions[0]}."
    ]
