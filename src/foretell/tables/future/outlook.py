"""Which series are to be forecast, and for which times."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np
import pandas as pd

from foretell.core.arrays import Bools, Ints
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.errors import counted, listed
from foretell.tables.future.joining import Future
from foretell.tables.grid.laying_out import Grid, ending_at
from foretell.tables.options import ReadOptions

_NEVER = np.iinfo(np.int64).max
_MOST_NAMED = 5  # series in a note


@final
@dataclass(frozen=True, eq=False)
class Steps:
    """Pairs of a series and a step to come, sorted."""

    series: Ints
    ahead: Ints  # 1 for the first step of the series' forecast

    def take(self, pairs: Bools) -> Steps:
        return Steps(self.series[pairs], self.ahead[pairs])

    def mask(self, series: Ints, horizon: int) -> Bools:
        """Which are among these, for some sorted series: (series, steps)."""
        pairs = self.take((self.ahead <= horizon) & np.isin(self.series, series))
        mask = np.zeros((len(series), horizon), bool)
        mask[np.searchsorted(series, pairs.series), pairs.ahead - 1] = True
        return mask


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Outlook:
    panel: Panel  # with each series running on to where its forecast starts
    series: Ints  # those to forecast
    given: Steps  # that have a row, in the future table or at the end of the data
    is_exact: bool  # whether those alone are to be forecast, as a future table's are
    usual_steps: int | None  # the horizon that the rows imply
    notes: tuple[str, ...]

    @property
    def history(self) -> History:
        return History.of(self.panel).take(self.series)


def outlook_of(grid: Grid, future: Future | None, options: ReadOptions, source: str) -> Outlook:
    """From the series' endings, unless a future table says otherwise."""
    wanted = ~grid.endings.ended | (options.ended == "keep")
    if future is not None:
        return _as_asked(grid, future, wanted | future.names_series)
    origins = grid.endings.origins
    given, usual_steps = _rows_ahead(grid, origins, wanted)
    return Outlook(
        panel=_run_on(grid, wanted, origins, source),
        series=np.flatnonzero(wanted),
        given=given,
        is_exact=False,
        usual_steps=usual_steps,
        notes=tuple(_ending_notes(grid, wanted, origins)),
    )


def _as_asked(grid: Grid, future: Future, allowed: Bools) -> Outlook:
    """The times that the future has for the `allowed` series."""
    ends = _with_gaps_asked_for(grid, future)
    rows = future.take((future.ticks > ends[future.series]) & allowed[future.series])
    if not len(rows.series):
        raise future.nothing_ahead(grid.panel)
    asked = np.bincount(rows.series, minlength=len(allowed)) > 0
    origins = _before_first_times(rows, ends)
    given = Steps(rows.series, rows.ticks - origins[rows.series])
    notes = _ending_notes(grid, asked, ends)
    notes += _future_notes(grid, future, given, leads=origins - ends, unasked=~asked & ~grid.endings.ended)
    return Outlook(
        panel=_run_on(grid, asked, origins, future.source),
        series=np.flatnonzero(asked),
        given=given,
        is_exact=True,
        usual_steps=int(given.ahead.max()),
        notes=tuple(notes),
    )


def _run_on(grid: Grid, wanted: Bools, origins: Ints, source: str) -> Panel:
    if (origins == grid.panel.ends)[wanted].all():
        return grid.panel
    return ending_at(grid.whole, np.where(wanted, origins, grid.panel.ends), source)


def _rows_ahead(grid: Grid, origins: Ints, wanted: Bools) -> tuple[Steps, int | None]:
    """The rows at the end of the data that have no target, and how far most series have known columns in them."""
    series, ticks = grid.blank_rows
    rows = Steps(series, ticks - origins[series])
    values = grid.whole.known.at(series, ticks - grid.whole.starts[series])
    to_come = (rows.ahead > 0) & wanted[series]
    filled = rows.take(to_come & ~np.isnan(values).all(axis=1))
    if not len(filled.series):
        return filled, None
    reaches = pd.Series(filled.ahead).groupby(filled.series).max()
    return rows.take(to_come), int(reaches.mode().max())  # the largest, so that a series short of it gets named


def _with_gaps_asked_for(grid: Grid, future: Future) -> Ints:
    """The origins, but a late series' own end where the future asks for the times that it missed.

    Rows for those times only give the known columns' values if they lead on to the other series' times, or are part of
    a table that covers the past too.
    """
    origins = grid.endings.origins
    if not future.names_series:
        return origins
    lasts = grid.activity.lasts
    ticks = pd.Series(future.ticks).groupby(future.series).agg(["min", "max"]).reindex(range(len(origins)))
    asks = (ticks["min"] > lasts) & (ticks["min"] <= origins)
    if grid.panel.schema.known:
        asks &= (ticks["max"] < future.ticks.max()) | (ticks["max"] <= origins)
    return np.where(asks, lasts, origins)


def _before_first_times(rows: Future, ends: Ints) -> Ints:
    """Series that end together start together, just before the first time that is asked of any of them."""
    _, groups = np.unique(ends, return_inverse=True)
    firsts = np.full(groups.max() + 1, _NEVER)
    np.minimum.at(firsts, groups[rows.series], rows.ticks)
    return np.where(firsts[groups] == _NEVER, ends, firsts[groups] - 1)


def _ending_notes(grid: Grid, wanted: Bools, origins: Ints) -> list[str]:
    panel = grid.panel
    lasts = grid.activity.lasts
    if not panel.calendar.dated:
        return []
    usual = int(pd.Series(origins).mode().max())
    end = panel.calendar.label(usual)
    ended = grid.endings.ended & ~wanted
    own_ends = wanted & (origins == lasts)
    if not grid.is_side_by_side and (origins == lasts).all():
        end = panel.calendar.label(int(lasts.max()))
        outcomes = {f"Forecast from their own ends, which are before {end}": own_ends & (lasts < lasts.max())}
    else:
        outcomes = {
            f"Forecast from {end} like the others, though their values stop earlier": wanted & (origins > lasts),
            f"Forecast from their own ends, and not from {end}": own_ends & (origins != usual),
            "Left out of the forecast, as they have ended (--ended keep keeps them)": ended,
        }
    return [f"{outcome}: {_named(grid, series)}." for outcome, series in outcomes.items() if series.any()]


def _named(grid: Grid, chosen: Bools) -> str:
    """Such as "'north' (to 2024-03-01), 'south' (to 2024-02-27)"."""
    panel = grid.panel
    series = np.flatnonzero(chosen)
    shown = series[:_MOST_NAMED]
    names = panel.take(shown).names.tolist()
    ends = [panel.calendar.label(int(tick)) for tick in grid.activity.lasts[shown]]
    text = ", ".join(f"{name!r} (to {end})" for name, end in zip(names, ends, strict=True))
    return f"{text} and {len(series) - len(shown):,} more" if len(series) > len(shown) else text


def _future_notes(grid: Grid, future: Future, given: Steps, *, leads: Ints, unasked: Bools) -> list[str]:
    """`leads` are the steps from each series' end to where the future starts."""
    panel = grid.panel
    period = panel.calendar.period
    notes = []
    if unasked.any():
        names = listed(panel.names[unasked], _MOST_NAMED)
        notes.append(f"Left out {counted(unasked.sum(), 'series')} that {future.source} has no row for: {names}.")
    lead = leads[given.series].max()
    if lead:
        notes.append(f"The forecast crosses a gap of {counted(lead, period)} before the times of {future.source}.")
    opens_series = np.diff(given.series, prepend=-1) != 0
    waits = np.where(opens_series, given.ahead, np.diff(given.ahead, prepend=0))
    if (waits > 1).any():
        notes.append(f"Only the times in {future.source} are forecast, and not the {period}s between them.")
    return notes
