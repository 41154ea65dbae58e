"""The past as the same sums that are forecast, so that those can be scored, drawn and tabled as any series is."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from foretell.core.arrays import Floats, Ints
from foretell.core.arrays.ragged import Ragged, offsets_of
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.periods import Per, period_calendar, period_ticks
from foretell.predict.sums.spans import LEFT_OUT, Spans, last_steps
from foretell.predict.sums.summing import Summing


def summed_panel(panel: Panel, summing: Summing, horizon: int) -> Panel:
    """The same series, without covariates. A sum that lacks a value is a gap.

    Sums over the horizon are moving sums, each dated at its last step.
    """
    targets = panel.targets
    starts = panel.starts
    if summing.hierarchy is not None:
        targets = summing.hierarchy.added_rows(targets.take(summing.hierarchy.leaves), starts)
    panel = panel.with_only(())
    if summing.over == "horizon":
        targets = _moving_sums(targets, horizon)
    elif summing.over is not None:
        targets, starts = _by_period(targets, panel, summing.over)
        calendar = period_calendar(panel.calendar, summing.over)
        panel = replace(panel, calendar=calendar, seasons=calendar.seasons)
    nothing = targets.with_values(targets.values[:, :0])
    return replace(panel, targets=targets, starts=starts, past=nothing, known=nothing, full_scale=())


def summed_views(sums: Panel, views: History, spans: Spans) -> History:
    """Views of a `summed_panel`, each up to just before the first sum that is forecast."""
    lengths = views.lengths
    trained = views.trained
    if spans.over == "horizon":
        lengths = lengths + last_steps(spans.sums != LEFT_OUT) - 1
    elif spans.over is not None:
        starts = sums.starts[views.series]
        lengths = period_ticks(views.calendar, views.starts + lengths, spans.over) - starts
        trained = period_ticks(views.calendar, views.starts + trained, spans.over) - starts
    return History.of(sums).cut(views.series, lengths, trained)


def _moving_sums(rows: Ragged, steps: int) -> Ragged:
    """They run on as a gap to where the next whole sum ends."""
    rows = rows.spans(np.arange(len(rows)), np.zeros_like(rows.lengths), rows.lengths + steps - 1)
    gaps = np.isnan(rows.values)
    # About each series' mean, so that a large series costs the ones after it no precision.
    centres = rows.per_row(np.nan_to_num(rows.mean()).round())
    sums = steps * centres + _over_last(np.where(gaps, 0.0, rows.values - centres), steps)
    is_whole = (_over_last(gaps.astype(float), steps) == 0) & (rows.positions() >= steps - 1)[:, None]
    return rows.with_values(np.where(is_whole, sums, np.nan))


def _over_last(values: Floats, steps: int) -> Floats:
    totals = values.cumsum(axis=0)
    totals[steps:] = totals[steps:] - totals[:-steps]
    return totals


def _by_period(rows: Ragged, panel: Panel, per: Per) -> tuple[Ragged, Ints]:
    """And the period that each series starts in. One that the table covers only in part is a gap."""
    first_tick = int(panel.starts.min()) - 1
    periods = period_ticks(panel.calendar, np.arange(first_tick, panel.ends.max() + 2), per)
    upcoming = periods[panel.ends + 1 - first_tick]
    # A series that began in the current period starts one earlier, so that it has a past, if only a gap.
    starts = np.minimum(periods[panel.starts - first_tick], upcoming - 1)
    offsets = offsets_of(upcoming - starts + 1)

    row_periods = periods[rows.positions() + rows.per_row(panel.starts - first_tick)]
    places = row_periods + rows.per_row(offsets[:-1] - starts)
    sums = np.stack([np.bincount(places, column, offsets[-1]) for column in rows.values.T], axis=1, dtype=float)
    is_partial = (row_periods == periods[0]) | (row_periods == rows.per_row(upcoming))
    sums[np.bincount(places[~is_partial], minlength=offsets[-1]) == 0] = np.nan
    return Ragged(sums, offsets), starts
