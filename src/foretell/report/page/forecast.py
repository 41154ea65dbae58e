"""The page of a forecast or a backtest: the answer first, then the evidence, the reasons and the way to repeat it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from foretell.core.text import shortened
from foretell.errors import counted
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings
from foretell.report.charts import evidence, networks, patterns
from foretell.report.charts.forecasts import overview
from foretell.report.charts.reasons import part_charts
from foretell.report.page import story
from foretell.report.page.anomalies import event_grid
from foretell.report.page.document import Block, Document, Download, Facts, Grid
from foretell.report.page.listing import listing
from foretell.report.page.sections import MOST_RESULT_ROWS, first_rows_remark, network_section, origin, weights_grid
from foretell.report.past import Past
from foretell.report.plots import SMALL_PANEL, fans, replays
from foretell.report.reasons import Reasons
from foretell.report.summary import sums_name
from foretell.report.text import NOTHING, dates, number, percent, writer
from foretell.report.tracks import Tracks

# The page is for reading from top to bottom, so each part shows only its first few.
MOST_DRAWN = 4  # series with a chart of their own before the list
MOST_REPLAYED = 2  # series with a chart of their backtest; with several models, one
MOST_ANOMALIES = 10
_LONGEST_COLUMN_LIST = 400  # in cells
_SCORE_NAMES = {"mae": "MAE", "rmse": "RMSE", "mase": "MASE", "smape": "sMAPE", "quantile_loss": "Quantile loss"}


def page(findings: Findings, frame: pd.DataFrame, command: str = "") -> Document:
    tracks = Tracks(findings)
    title, subtitle = story.heading(tracks)
    notes = [f"Read {findings.reading}.", *findings.notes]
    if len(findings.anomalies):
        notes.append(
            f"The history has {counted(findings.anomalies.event_count, 'odd event')}: see “Possible anomalies”."
        )
    download = Download.of(frame, "forecast" if findings.prediction else "backtest")
    return Document(
        title=title,
        subtitle=subtitle,
        passages=[list(story.outlook(tracks)), list(story.reasons(tracks)), list(story.record(tracks))],
        notes=notes,
        sections={
            "Forecast": _forecast(tracks) if findings.prediction else [],
            "Series": [listing(tracks)] if len(tracks) > 1 else [],
            "Evidence": list(_evidence(tracks, findings.backtest)) if findings.backtest else [],
            "Why": [
                *_parts(tracks),
                *_patterns(tracks),
                _anomalies(findings),
                *evidence.importance(findings.importances),
                *networks.attention(findings),
            ],
            "Network": network_section(networks.cards(findings), folded=bool(findings.weights)),
            "Repeat it": [_settings(findings, command), download],
        },
    )


def _forecast(tracks: Tracks) -> list[Block]:
    if len(tracks) == 1:
        return [*fans(tracks, tracks.ranked), _next_values(tracks)]
    drawn = tracks.ranked[:MOST_DRAWN] if len(tracks) > SMALL_PANEL else tracks.ranked
    return [*overview(tracks), *fans(tracks, drawn)]


def _next_values(tracks: Tracks) -> Grid:
    """Of a run with one series and one target."""
    history = tracks.findings.history
    output = tracks.findings.output
    ticks, prediction = tracks.ahead(0)
    quantiles = prediction.at(list(output.columns.values()))[0, :, 0]
    values = np.column_stack([prediction.point(output.point)[0], quantiles])
    write = writer(values)
    rows = []
    for when, (point, *bounds) in zip(dates(history.calendar, ticks[:MOST_RESULT_ROWS]), values, strict=False):
        cells = list(map(write, bounds))
        if output.levels:  # the columns are each level's low and then its high
            cells = [f"{low} to {high}" for low, high in zip(cells[::2], cells[1::2], strict=True)]
        rows.append([when, write(point), *cells])
    names = [f"{level:g}% range" for level in output.levels] or [f"Quantile {each:g}" for each in output.quantiles]
    caption = f"Each forecast is the {output.point} of what may happen. {first_rows_remark(len(ticks))}".rstrip()
    if tracks.findings.in_steps:
        caption = f"These are {sums_name(tracks.findings)}. {caption}"
    return Grid("The next values", [history.schema.time, "Forecast", *names], rows, caption)


def _evidence(tracks: Tracks, backtest: Backtest) -> Iterator[Block]:
    findings = tracks.findings
    tested = tracks.ranked[np.isin(tracks.ranked, tracks.tested)]
    most = MOST_REPLAYED if len(backtest.models) == 1 else 1
    for chart in replays(tracks, tested[:most]):
        yield replace(chart, small=True) if len(tested) > 1 else chart
    yield from evidence.error_by_step(findings, backtest)
    yield from evidence.coverage(findings, backtest)
    yield _leaderboard(findings, backtest)
    yield from weights_grid(findings.weights)


def _leaderboard(findings: Findings, backtest: Backtest) -> Grid:
    output = findings.output
    names = evidence.baselines(findings) | {model: model for model in backtest.models}
    scores = {}
    for model in names:
        overall = backtest.scores(model, "all", output.point, output.scored_levels)
        scores[model] = {score: float(values[0]) for score, values in overall.items()}
    headings = _SCORE_NAMES | {f"coverage{level:g}": f"{level:g}% held" for level in output.scored_levels}
    columns = [score for score in headings if score in scores[findings.label]]
    ranking = sorted(names, key=lambda model: np.nan_to_num([scores[model]["mase"], scores[model]["mae"]]).tolist())
    rows = [[names[model], *(_score_text(score, scores[model][score]) for score in columns)] for model in ranking]
    caption = (
        "On held-out data, the lowest MASE first. MAE and RMSE are in the data's units. MASE is the error over that of "
        "“same as last season” in the training part."
    )
    return Grid("Leaderboard", ["Model", *(headings[score] for score in columns)], rows, caption, strong=1)


def _score_text(score: str, value: float) -> str:
    if np.isnan(value):
        return NOTHING
    if score.startswith("coverage"):
        return percent(value / 100)
    return f"{number(value)}%" if score == "smape" else number(value)


def _parts(tracks: Tracks) -> list[Block]:
    """Of the first or largest series."""
    findings = tracks.findings
    if findings.explanation is None:
        return []
    reasons = Reasons(tracks, int(tracks.ranked[0]))
    values = np.column_stack([reasons.forecast, *reasons.parts.values()])
    write = writer(values)
    times = dates(findings.history.calendar, reasons.ticks[:MOST_RESULT_ROWS])
    rows = [[when, *map(write, row)] for when, row in zip(times, values, strict=False)]
    names = [findings.history.schema.time, "Forecast", *(shortened(part.name) for part in reasons.parts)]
    title = f"{shortened(tracks.names[reasons.track])}: the parts" if len(tracks) > 1 else "The parts"
    return [*part_charts(reasons), Grid(title, names, rows, first_rows_remark(len(values)))]


def _anomalies(findings: Findings) -> Grid:
    grid = event_grid("Possible anomalies", Past(findings.steps.history), findings.anomalies, MOST_ANOMALIES)
    searched, count = findings.searched
    if len(searched) == count:
        return grid
    limit = f"Only the largest {len(searched):,} of the {count:,} series were searched; `foretell anomalies` takes all."
    return replace(grid, caption=f"{grid.caption} {limit}")


def _patterns(tracks: Tracks) -> list[Block]:
    """Of all series together where they add up, and otherwise of the first or largest."""
    anomalies = tracks.findings.anomalies
    tracks = Tracks(tracks.findings.steps) if tracks.findings.output.totals else tracks
    findings = tracks.findings
    if tracks.total:
        charts = patterns.trend_and_season("all series added up", findings.history, *tracks.total)
    else:
        track = int(tracks.ranked[0])
        own = anomalies.ticks[anomalies.tracks == track] if findings.output.per is None else None
        charts = patterns.trend_and_season(tracks.names[track], findings.history, *tracks.past(track), own)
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
