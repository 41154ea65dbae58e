"""Many series on one page: a list of them that keeps within the page's size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from markupsafe import Markup

from foretell.core.arrays import Floats, Ints, fenced, ratio
from foretell.core.text import shortened
from foretell.evaluate.metrics import group_means
from foretell.report.charts.evidence import baselines
from foretell.report.charts.forecasts import fan, replay
from foretell.report.page.document import Listing, macros
from foretell.report.summary import horizon_name
from foretell.report.text import model_name, number, percent, writer
from foretell.report.tracks import Tracks

# With the download's limit, these keep a page under 10 MB however many series there are.
MOST_ROW_BYTES = 1_900_000
MOST_CHART_BYTES = 2_600_000
MOST_CHARTED = 200
FLAGGED = 5  # of the largest, and of the worst forecast
_SHORT_LIST = 4 * FLAGGED  # series; so few get no flags, since half of them would have one
_LONGEST_ROW_NAME = 120  # in cells
# A sparkline costs a byte a point in every row.
_SPARK_PAST = 32
_SPARK_AHEAD = 16


def track_scores(tracks: Tracks, model: str) -> tuple[Floats, Floats]:
    """Each track's held-out error as a share of its values, and how much below the baseline's that is; or NaN."""
    findings = tracks.findings
    backtest = findings.backtest
    shares = np.full(len(tracks), np.nan)
    gains = np.full(len(tracks), np.nan)
    if backtest:
        groups, count = backtest.groups("series")
        baseline = next(iter(baselines(findings)))
        error = group_means(backtest.absolute_errors(model, findings.output.point), groups, count)
        baseline_error = group_means(backtest.absolute_errors(baseline, findings.output.point), groups, count)
        shares[tracks.tested] = ratio(error, group_means(np.abs(backtest.split.actual), groups, count))[tracks.scored]
        gains[tracks.tested] = 1 - ratio(error, baseline_error)[tracks.scored]
    return shares, gains


def listing(tracks: Tracks) -> Listing:
    errors, gains = track_scores(tracks, tracks.findings.label)
    worst = np.argsort(-errors, kind="stable")[: int((errors > 0).sum())]
    order = _order(tracks, worst).tolist()
    rows = _within(_rows(tracks, order, _flags(tracks, worst), errors, gains), MOST_ROW_BYTES)
    details = _within((_detail(tracks, track) for track in order[:MOST_CHARTED]), MOST_CHART_BYTES)
    return Listing(_column_names(tracks), rows, details[: len(rows)], _caption(tracks, len(rows), len(details)))


def _order(tracks: Tracks, worst: Ints) -> Ints:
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
    return flags | dict.fromkeys(tracks.ranked[:FLAGGED].tolist(), "largest")


def _column_names(tracks: Tracks) -> list[str]:
    findings = tracks.findings
    names = ["Series", "Recent level"]
    if findings.prediction:
        names.append(f"Next {horizon_name(findings) if findings.output.totals else findings.history.calendar.period}")
        names += [f"{level:g}% range" for level in findings.output.scored_levels[:1]]
    if findings.backtest:
        baseline = next(iter(baselines(findings).values()))
        names += ["Held-out error", f"Gain on {baseline.removeprefix('Same as ')}"]
    return names


def _rows(tracks: Tracks, order: list[int], flags: dict[int, str], errors: Floats, gains: Floats) -> Iterator[Markup]:
    next_steps = _next_steps(tracks)
    sparks = _sparks(tracks)
    row = macros().row
    for index, track in enumerate(order):
        cells = [number(tracks.sizes[track])]
        if next_steps is not None:
            point, *bounds = map(writer(next_steps[track]), next_steps[track].tolist())
            cells.append(point)
            if bounds:
                cells.append(" to ".join(bounds))
        if tracks.findings.backtest:
            cells += [percent(errors[track]), percent(gains[track])]
        yield row(index, shortened(tracks.names[track], _LONGEST_ROW_NAME), flags.get(track, ""), sparks[track], cells)


def _next_steps(tracks: Tracks) -> Floats | None:
    """A row for each track: its first forecast and then, if there are intervals, the two ends of the narrowest."""
    prediction = tracks.findings.prediction
    output = tracks.findings.output
    if prediction is None:
        return None
    columns = [prediction.point(output.point)]
    if output.scored_levels:
        columns.extend(prediction.interval(output.scored_levels[0]))
    return np.column_stack([column[:, 0].ravel() for column in columns])


def _caption(tracks: Tracks, listed: int, charted: int) -> str:
    backtest = tracks.findings.backtest
    count = len(tracks)
    parts = []
    if backtest:
        whose = f"that of {model_name(backtest.models[0], backtest.models)}: " if len(backtest.models) > 1 else ""
        parts.append(f"The error is {whose}the mean absolute error as a share of the actual values.")
        if len(tracks.tested) < count:
            parts.append(f"The backtest took {len(tracks.tested):,} of the series; the others have no scores.")
    if listed < count:
        parts.append(f"To keep this page small, the list leaves out {count - listed:,} series of the {count:,}.")
    if charted < listed:
        parts.append(f"Full charts are here for the first {charted:,}; --plot with --plot-series draws any other.")
    return " ".join(parts)


def _detail(tracks: Tracks, track: int) -> Markup:
    charts = []
    if tracks.findings.prediction:
        charts.append(fan(tracks, track))
    if track in tracks.tested:
        charts.append(replay(tracks, track, tracks.findings.label))
    return Markup().join(macros().chart(replace(chart, small=True)) for chart in charts)


def _within(parts: Iterable[Markup], most_bytes: int) -> list[Markup]:
    """As many of the first as fit. The rest are never made."""
    kept = []
    size = 0
    for part in parts:
        size += len(part.encode(errors="replace"))
        if size > most_bytes:
            break
        kept.append(part)
    return kept


def _sparks(tracks: Tracks) -> list[str]:
    """Each track's last values, "-", and its first forecasts, as letters from a (lowest) to z, with "." for a gap."""
    findings = tracks.findings
    values = findings.history.window(_SPARK_PAST)
    if findings.prediction:
        ahead = findings.prediction.point(findings.output.point)[:, :_SPARK_AHEAD]
        values = np.concatenate([values, ahead], axis=1)
    values = fenced(values.swapaxes(1, 2).reshape(len(tracks), -1))
    low = np.fmin.reduce(values, axis=1)[:, None]
    high = np.fmax.reduce(values, axis=1)[:, None]
    heights = ratio(values - low, high - low, otherwise=0.5)
    letters = ord("a") + np.round((ord("z") - ord("a")) * heights)
    codes = np.where(np.isnan(values), ord("."), letters)
    codes = np.insert(codes, _SPARK_PAST, ord("-"), axis=1).astype(np.uint8)
    return [row.tobytes().decode() for row in codes]
