"""The page of a forecast or a backtest: the answer first, then the evidence, the reasons and the way to repeat it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foretell.core.text import shortened
from foretell.errors import counted
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings
from foretell.report.charts import evidence, networks, patterns
from foretell.report.charts.reasons import part_charts
from foretell.report.draw.chart import Chart
from foretell.report.page.anomalies import event_grid
from foretell.report.page.document import Block, Document, Facts, Grid
from foretell.report.page.download import Download
from foretell.report.page.lists.forecasts import forecast_list
from foretell.report.page.lists.tree import Tree
from foretell.report.page.outlook import Outlook, heading, outlook
from foretell.report.page.sections import (
    MOST_RESULT_ROWS,
    first_rows_remark,
    network_section,
    origin,
    time_heading,
    weights_grid,
    with_lead,
)
from foretell.report.page.trust import record, trust
from foretell.report.past import Past
from foretell.report.plots import fans, replays
from foretell.report.reasons import Reasons
from foretell.report.record import baselines, leaderboard
from foretell.report.summary import sums_name
from foretell.report.text import NOTHING, dates, model_name, number, percent, written
from foretell.report.tracks import Tracks

# The page is for reading from top to bottom, so each part shows only its first few.
MOST_DRAWN = 5  # series with a chart of their own before the list: the one that leads the page, and two rows of two
MOST_REPLAYED = 2  # series with a chart of their backtest; with several models, one
MOST_ANOMALIES = 10
_LONGEST_COLUMN_LIST = 400  # in cells
_SCORE_NAMES = {"mae": "MAE", "rmse": "RMSE", "mase": "MASE", "smape": "sMAPE", "quantile_loss": "Quantile loss"}


def page(findings: Findings, frame: pd.DataFrame, ids: NDArray[Any], command: str = "") -> Document:
    """`ids` are those of the history's series: (series, id columns)."""
    tracks = Tracks(findings)
    title, subtitle = heading(findings)
    notes = [f"Read {findings.reading}.", *findings.notes]
    if len(findings.anomalies):
        notes.append(f"The history has {counted(findings.anomalies.event_count, 'odd event')}: see “Anomalies”.")
    download = Download.of(frame, "forecast" if findings.prediction else "backtest")
    tree = None if findings.hierarchy is None else Tree.of(findings.hierarchy, ids, findings.history.schema)
    forecast: list[Block] = [*_next_values(tracks, tree)]
    tests = _replays(tracks)
    if findings.prediction:
        lead, others = with_lead(_fans(tracks, tree))
        forecast += others
    else:
        lead, tests = with_lead(tests)
    held_out: list[Block] = [*tests, *_scores(findings)]
    if len(tracks) == 1:  # otherwise the download is beside the list
        (forecast if findings.prediction else held_out).append(download)
    reasons = [Reasons(tracks, int(tracks.ranked[0]))] if findings.explanation else []
    return Document(
        title=title,
        subtitle=subtitle,
        trust=trust(tracks),
        lead=lead,
        passages=[list(outlook(tracks)), [each.sentence for each in reasons], list(record(tracks))],
        notes=notes,
        sections={
            "Forecast": forecast,
            "Series": [forecast_list(tracks, tree, download)] if len(tracks) > 1 else [],
            "Evidence": held_out,
            "The parts": [block for each in reasons for block in _parts(each)],
            "Patterns": [*_patterns(tracks), *evidence.importance(findings.importances), *networks.attention(findings)],
            "Anomalies": [_anomalies(findings)],
            "Network": network_section(networks.cards(findings), folded=bool(findings.weights)),
            "Repeat it": [_settings(findings, command)],
        },
    )


def _fans(tracks: Tracks, tree: Tree | None) -> list[Chart]:
    """Of the largest series, or of the grand total and its largest parts."""
    ranked = tree.top_down(tracks.ranked) if tree else tracks.ranked
    return [replace(chart, small=True) for chart in fans(tracks, ranked[:MOST_DRAWN])]


def _next_values(tracks: Tracks, tree: Tree | None) -> list[Grid]:
    """Of the only series, or of the grand total."""
    findings = tracks.findings
    output = findings.output
    if findings.prediction is None or (len(tracks) > 1 and tree is None):
        return []
    track = Outlook(tracks, int(tracks.ranked[0]))
    times = dates(findings.history.calendar, track.ticks[:MOST_RESULT_ROWS])
    columns = {f"Quantile {each:g}": [f"q{each:g}"] for each in output.quantiles}
    columns = {"Forecast": ["forecast"]} | (columns or {each.name: [each.low, each.high] for each in tracks.ranges})
    rows = []
    for step, when in enumerate(times):
        row = track.row(step)
        rows.append([when, *(" to ".join(row[name] for name in names) for names in columns.values())])
    caption = f"Each forecast is the {output.point} of what may happen. {first_rows_remark(len(track.ticks))}".rstrip()
    if output.totals or output.per:
        caption = f"These are {sums_name(findings)}. {caption}"
    title = f"{track.name}: the next values" if track.name else "The next values"
    return [Grid(title, [time_heading(findings.steps.history, findings.history.calendar), *columns], rows, caption)]


def _replays(tracks: Tracks) -> list[Chart]:
    """The best model's comes first."""
    findings = tracks.findings
    if findings.backtest is None:
        return []
    models = findings.backtest.models
    tested = tracks.ranked[np.isin(tracks.ranked, tracks.tested)]
    charts = replays(tracks, tested[: MOST_REPLAYED if len(models) == 1 else 1])
    if len(models) > 1 and charts:
        charts.insert(0, charts.pop(models.index(findings.winner)))
    return [replace(chart, small=True) if len(tested) > 1 else chart for chart in charts]


def _scores(findings: Findings) -> Iterator[Block]:
    backtest = findings.backtest
    if backtest is None:
        return
    yield from evidence.error_by_step(findings, backtest)
    yield from evidence.coverage(findings, backtest)
    caption = (
        "On held-out data, the lowest MASE first. MAE and RMSE are in the data's units. MASE is the error over that of "
        f"“{next(iter(baselines(findings).values())).lower()}” in the training part."
    )
    yield replace(_leaderboard("Leaderboard", findings, backtest, caption), strong=1)
    if backtest.training_fit:
        caption = "On the training part, which the models learned from. These flatter them, and are no evidence."
        yield _leaderboard("In-sample scores", findings, backtest.training_fit, caption)
    yield from weights_grid(findings.weights)


def _leaderboard(title: str, findings: Findings, backtest: Backtest, caption: str) -> Grid:
    names = baselines(findings) | {model: model_name(model, backtest.models) for model in backtest.models}
    scores = leaderboard(findings, backtest)
    headings = _SCORE_NAMES | {f"coverage{level:g}": f"{level:g}% held" for level in findings.output.scored_levels}
    columns = [score for score in headings if score in scores[findings.label]]
    rows = [[names[model], *(_score_text(score, own[score]) for score in columns)] for model, own in scores.items()]
    return Grid(title, ["Model", *(headings[score] for score in columns)], rows, caption)


def _score_text(score: str, value: float) -> str:
    if np.isnan(value):
        return NOTHING
    if score.startswith("coverage"):
        return percent(value / 100)
    return f"{number(value)}%" if score == "smape" else number(value)


def _parts(reasons: Reasons) -> list[Block]:
    tracks = reasons.tracks
    findings = tracks.findings
    track = Outlook(tracks, reasons.track)
    values = np.column_stack(list(reasons.parts.values()))
    times = dates(findings.history.calendar, reasons.ticks[:MOST_RESULT_ROWS])
    parts = written(values[:MOST_RESULT_ROWS], track.places)
    rows = [[when, track.row(step)["forecast"], *parts[step]] for step, when in enumerate(times)]
    when = time_heading(findings.steps.history, findings.history.calendar)
    names = [when, "Forecast", *(shortened(part.name) for part in reasons.parts)]
    title = f"{shortened(tracks.names[reasons.track])}: the parts" if len(tracks) > 1 else "The parts"
    return [*part_charts(reasons), Grid(title, names, rows, first_rows_remark(len(values)))]


def _anomalies(findings: Findings) -> Grid:
    grid = event_grid("", Past(findings.steps.history), findings.anomalies, MOST_ANOMALIES)
    searched, count = findings.searched
    if len(searched) == count:
        return grid
    limit = f"Only the largest {len(searched):,} of the {count:,} series were searched; `foretell anomalies` takes all."
    return replace(grid, caption=f"{grid.caption} {limit}")


def _patterns(tracks: Tracks) -> list[Block]:
    """Of the grand total, or else of the first or largest series."""
    anomalies = tracks.findings.anomalies
    tracks = Tracks(tracks.findings.steps) if tracks.findings.output.totals else tracks
    findings = tracks.findings
    track = int(tracks.ranked[0])
    own = anomalies.ticks[anomalies.tracks == track] if findings.output.per is None else None
    charts = patterns.trend_and_season(tracks.names[track], findings.history, *tracks.values(track), own)
    return [replace(chart, small=len(charts) > 1) for chart in charts]


def _settings(findings: Findings, command: str) -> Facts:
    schema = findings.steps.history.schema
    roles = {"time": [schema.time], "target": schema.targets, "id": schema.ids}
    roles |= {role: [column.name for column in getattr(schema, role)] for role in ("known", "past", "static")}
    columns = [f"{role}: {shortened(', '.join(names), _LONGEST_COLUMN_LIST)}" for role, names in roles.items() if names]
    facts = {"Data": findings.source, "Columns": "; ".join(columns)}
    for index, model in enumerate(findings.models.values(), 1):
        facts[f"Model {index}" if len(findings.models) > 1 else "Model"] = model.spec
    facts["Horizon"] = counted(findings.steps.task.horizon, "step")
    if findings.backtest:
        test_part = counted(findings.backtest.steps.test_size, "step")
        facts["Backtest"] = f"the last {test_part}, from {counted(findings.backtest.cutoff_count, 'cutoff')}"
    return origin(command, findings.task.seed, **facts)
