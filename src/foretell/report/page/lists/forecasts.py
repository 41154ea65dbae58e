"""The list of a forecast's or a backtest's series."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from foretell.core.arrays import Ints, observed_mean
from foretell.errors import counted
from foretell.report.charts.forecasts import with_tests
from foretell.report.page.document import Listing
from foretell.report.page.download import Download
from foretell.report.page.lists.fitting import Rows, listing
from foretell.report.page.lists.tree import Tree
from foretell.report.record import TrackScores, baselines, track_scores
from foretell.report.summary import horizon_name
from foretell.report.text import (
    ENDLESS,
    NOTHING,
    dates,
    finer,
    model_name,
    number,
    percent,
    to_place,
    usual_precision,
    written,
)
from foretell.report.tracks import Tracks

FLAGGED = 5  # of the largest, and of the worst forecast
_SHORT_LIST = 4 * FLAGGED  # series; so few get no flags, since half of them would have one
_ERROR = "Held-out error"


def forecast_list(tracks: Tracks, tree: Tree | None, download: Download) -> Listing:
    findings = tracks.findings
    model = findings.winner
    columns = _levels(tracks)
    worst: Ints = np.empty(0, np.int64)
    if findings.backtest:
        scores = track_scores(tracks, model)
        worst = _worst(scores)
        columns[_ERROR] = list(map(number, scores.errors.tolist()))
        columns["Of the actual values"] = list(map(percent, scores.shares.tolist()))
        baseline = next(iter(baselines(findings).values()))
        columns[f"Gain on {baseline.removeprefix('Same as ')}"] = list(map(percent, scores.gains.tolist()))
    rows = Rows(
        order=tree.top_down(tracks.ranked) if tree else _in_turn(tracks, worst),
        names=tracks.names,
        columns=columns,
        flags={} if tree else _flags(tracks, worst),
        tree=tree,
        tie_breaker=_ERROR if findings.backtest else "",
    )
    return listing(rows, partial(with_tests, tracks, model), download, " ".join(_caption(tracks, model, columns)))


def _levels(tracks: Tracks) -> dict[str, list[str]]:
    """Each track's recent mean and, from the table, its first forecast with the narrowest range."""
    findings = tracks.findings
    recent = observed_mean(tracks.recent, axis=1)[:, None]
    if findings.prediction is None:
        return {"Recent level": [text for (text,) in written(recent, usual_precision(tracks.recent))]}
    ahead = tracks.ahead(np.arange(len(tracks)))
    places = finer(ahead.places, ahead.values[:, 0]).tolist()

    def first(column: str) -> list[str]:
        return list(map(to_place, ahead.columns[column][:, 0].tolist(), places))

    columns = {"Recent level": [text for (text,) in written(recent, ahead.places)]}
    ticks = np.unique(ahead.ticks[:, 0])
    when = dates(findings.history.calendar, ticks)[0] if len(ticks) == 1 else "its first step"
    heading = f"Total of {horizon_name(findings)}" if findings.output.totals else f"Forecast for {when}"
    columns[heading] = first("forecast")
    for each in tracks.ranges[:1]:
        columns[each.name] = [f"{low} to {high}" for low, high in zip(first(each.low), first(each.high), strict=True)]
    return columns


def _worst(scores: TrackScores) -> Ints:
    """The tracks that have an error, by its share of their values and then by its size."""
    wrong = np.flatnonzero(scores.errors > 0)
    return wrong[np.lexsort((-scores.errors[wrong], -scores.shares[wrong]))]


def _in_turn(tracks: Tracks, worst: Ints) -> Ints:
    """The largest and the worst forecast take turns, so that both come first."""
    if len(tracks.findings.history) == 1:
        return tracks.ranked
    turns = 2 * np.argsort(tracks.ranked)
    turns[worst] = np.minimum(turns[worst], 2 * np.arange(len(worst)) + 1)
    return np.argsort(turns)


def _flags(tracks: Tracks, worst: Ints) -> dict[int, str]:
    if len(tracks) <= _SHORT_LIST:
        return {}
    flags = dict.fromkeys(worst[:FLAGGED].tolist(), "worst forecast")
    if len(tracks.findings.history) == 1:  # its columns are not ranked by size
        return flags
    return flags | dict.fromkeys(tracks.ranked[:FLAGGED].tolist(), "largest")


def _caption(tracks: Tracks, model: str, columns: dict[str, list[str]]) -> Iterator[str]:
    findings = tracks.findings
    backtest = findings.backtest
    recent = counted(tracks.recent_steps, findings.history.calendar.period)
    what = f"such totals that ended in the last {recent}" if findings.output.totals else f"the last {recent}"
    yield f"The recent level is the mean of {what}."
    if NOTHING in columns["Recent level"]:
        yield "A dash there means that they have no value."
    if backtest is None:
        return
    whose = f" of {model_name(model, backtest.models)}" if len(backtest.models) > 1 else ""
    yield f"The error is the mean absolute error{whose}, in the data's units."
    if any(ENDLESS in cell for cells in columns.values() for cell in cells):
        yield f"{ENDLESS} stands for an error where every actual value was 0, or where the simple guess made none."
    if len(tracks.tested) < len(tracks):
        yield f"The backtest took {len(tracks.tested):,} of the series; the others have no scores."
