"""Many series on one page: their total, and a list of them that keeps within the page's size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from markupsafe import Markup

from foretell.core.arrays import Floats, Ints, ratio
from foretell.core.text import shortened
from foretell.evaluate.metrics import group_means
from foretell.report.axes import time_axis
from foretell.report.chart import BLUE, Chart, Line, spanning
from foretell.report.document import Listing, macros
from foretell.report.evidence import baselines
from foretell.report.forecasts import fan, recent, replay
from foretell.report.text import model_name, number, percent, writer
from foretell.report.tracks import Tracks

MOST_ROW_BYTES = 1_900_000
MOST_CHART_BYTES = 2_600_000
MOST_CHARTED = 200
FLAGGED = 5  # of the largest, and of the worst forecast
_SPARK_POINTS = 32


def total(tracks: Tracks) -> tuple[Ints, Floats] | None:
    """The past of all series added up, where they are of one quantity and end together."""
    history = tracks.findings.history
    if len(history) == 1 or history.width > 1 or np.ptp(history.cutoffs):
        return None
    values, first = history.targets().filled(), int(history.starts.min())
    places = (history.starts - first)[values.owners()] + values.positions()
    sums = np.bincount(places, np.nan_to_num(values.values[:, 0])).astype(float)
    return first + np.arange(len(sums)), sums


def overview(tracks: Tracks) -> list[Chart]:
    findings, summed = tracks.findings, total(tracks)
    if summed is None or findings.prediction is None:
        return []
    past, means = recent(findings, *summed), findings.prediction.point("mean").sum(axis=(0, 2))
    origin, ticks = (float(past.x[-1]), float(past.y[-1])), tracks.ahead(0)[0]
    marks = [past, Line("Expected total", ticks, means, BLUE, 2.2, origin=origin)]
    return [
        Chart(
            title=f"All {len(tracks):,} series added up",
            caption="The sum of the series' expected values. It has no range, since ranges do not add up.",
            x=time_axis(findings.history.calendar, int(past.x[0]), int(ticks[-1])),
            y=spanning(marks),
            marks=marks,
            shaded=(origin[0], "Forecast"),
        )
    ]


def track_scores(tracks: Tracks, model: str) -> tuple[Floats, Floats]:
    """Each track's held-out error as a share of its values, and how much below the baseline's that is; or NaN."""
    findings, scores = tracks.findings, np.full((2, len(tracks)), np.nan)
    if backtest := findings.backtest:
        actual, groups = backtest.split.actual, backtest.groups("series")
        error, rival = (
            group_means(np.abs(actual - backtest.predictions[label].point(findings.output.point)), *groups)
            for label in (model, next(iter(baselines(findings))))
        )
        scores[:, tracks.tested] = ratio(error, group_means(np.abs(actual), *groups)), 1 - ratio(error, rival)
    return scores[0], scores[1]


def listing(tracks: Tracks) -> Listing:
    """The largest and the worst forecast take turns, so that both come first."""
    findings, (errors, gains) = tracks.findings, track_scores(tracks, tracks.findings.label)
    worst = np.argsort(-errors, kind="stable")[: int((errors > 0).sum())]
    turns = np.argsort(tracks.ranked) * 2
    turns[worst] = np.minimum(turns[worst], 2 * np.arange(len(worst)) + 1)
    order = np.argsort(turns) if len(findings.history) > 1 else tracks.ranked
    flags = dict.fromkeys(worst[:FLAGGED].tolist(), "worst forecast")
    flags = flags | dict.fromkeys(tracks.ranked[:FLAGGED].tolist(), "largest") if len(tracks) > 4 * FLAGGED else {}

    names, levels, ahead = ["Series", "Recent level"], findings.output.scored_levels[:1], np.empty((len(tracks), 0))
    if findings.prediction:
        bounds = findings.prediction.at([0.5 + sign * level / 200 for level in levels for sign in (-1, 1)])[:, 0]
        first = findings.prediction.point(findings.output.point)[:, 0]
        ahead = np.column_stack([first.ravel(), bounds.reshape(len(tracks), 2 * len(levels))])
        names += [f"Next {findings.history.calendar.period}", *(f"{level:g}% range" for level in levels)]
    if findings.backtest:
        names += ["Held-out error", f"Gain on {next(iter(baselines(findings).values())).removeprefix('Same as ')}"]
    sparks, row = _sparks(tracks), macros().row

    def rows() -> Iterator[Markup]:
        for index, track in enumerate(order.tolist()):
            texts = list(map(writer(ahead[track]), ahead[track].tolist()))
            cells = [number(tracks.sizes[track]), *texts[:1], *([" to ".join(texts[1:])] if texts[1:] else [])]
            cells += [percent(errors[track]), percent(gains[track])] if findings.backtest else []
            yield row(index, shortened(tracks.names[track], 120), flags.get(track, ""), sparks[track], cells)

    listed = _within(rows(), MOST_ROW_BYTES)
    details = _within((_detail(tracks, track) for track in islice(order.tolist(), MOST_CHARTED)), MOST_CHART_BYTES)
    return Listing(names, listed, details[: len(listed)], _caption(tracks, len(listed), len(details)))


def _caption(tracks: Tracks, listed: int, charted: int) -> str:
    parts, count = [], len(tracks)
    if backtest := tracks.findings.backtest:
        whose = f"that of {model_name(backtest.models[0], backtest.models)}: " * (len(backtest.models) > 1)
        parts.append(f"The error is {whose}the mean absolute error as a share of the actual values.")
        if len(tracks.tested) < count:
            parts.append(f"The backtest took {len(tracks.tested):,} of the series; the others have no scores.")
    if listed < count:
        parts.append(f"To keep this page small, the list leaves out {count - listed:,} series of the {count:,}.")
    if charted < listed:
        parts.append(f"Full charts are here for the first {charted:,}; --plot with --plot-series draws any other.")
    return " ".join(parts)


def _detail(tracks: Tracks, track: int) -> Markup:
    charts = [fan(tracks, track)] if tracks.findings.prediction else []
    charts += [replay(tracks, track, tracks.findings.label)] if track in tracks.tested else []
    return Markup().join(macros().chart(replace(chart, small=True)) for chart in charts)


def _within(parts: Iterable[Markup], most_bytes: int) -> list[Markup]:
    kept, size = [], 0
    for part in parts:
        if (size := size + len(part.encode(errors="replace"))) > most_bytes:
            break
        kept.append(part)
    return kept


def _sparks(tracks: Tracks) -> list[str]:
    """Each track's last values and then its first forecasts, as letters from a (lowest) to z, with "." for a gap."""
    findings, values = tracks.findings, tracks.findings.history.window(_SPARK_POINTS)
    if findings.prediction:
        values = np.concatenate([values, findings.prediction.point(findings.output.point)[:, : _SPARK_POINTS // 2]], 1)
    values = values.swapaxes(1, 2).reshape(len(tracks), -1)
    low, high = np.fmin.reduce(values, axis=1)[:, None], np.fmax.reduce(values, axis=1)[:, None]
    codes = np.where(np.isnan(values), ord("."), ord("a") + np.round(25 * ratio(values - low, high - low, 0.5)))
    codes = np.insert(codes, _SPARK_POINTS, ord("-"), axis=1).astype(np.uint8)
    return [row.tobytes().decode() for row in codes]
