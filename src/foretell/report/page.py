"""The page of a forecast or a backtest: the answer first, then the evidence, the reasons and the way to repeat it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from foretell.core.text import shortened
from foretell.errors import counted
from foretell.evaluate.anomalies import Anomaly
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.findings import Findings
from foretell.report import evidence, networks, patterns, story
from foretell.report.document import Block, Document, Download, Facts, Figure, Grid
from foretell.report.listing import listing, overview, total
from foretell.report.plots import fans, replays
from foretell.report.sections import network_section, origin, weights_grid
from foretell.report.text import NOTHING, dates, number, percent, writer
from foretell.report.tracks import Tracks

MOST_DRAWN = 4  # series with a chart of their own before the list
MOST_STEPS = 60  # rows of the forecast's table
MOST_ANOMALIES = 10


def page(findings: Findings, frame: pd.DataFrame, command: str) -> Document:
    tracks, backtest = Tracks(findings), findings.backtest
    title, subtitle = story.heading(tracks)
    passages = [*story.outlook(tracks)], [*story.record(tracks, backtest)]
    odd = findings.anomalies.found
    reach = findings.anomalies.steps_searched
    notes = [f"Read {findings.reading}.", *findings.notes]
    if odd:
        notes.append(f"{counted(len(odd), 'past value')} lay far outside the expected range: see “Possible anomalies”.")
    return Document(
        title=title,
        subtitle=subtitle,
        paragraphs=[" ".join(part for part in passage if isinstance(part, str)) for passage in passages if passage],
        figures=[part for passage in passages for part in passage if isinstance(part, Figure)],
        notes=notes,
        sections={
            "Forecast": _forecast(tracks) if findings.prediction else [],
            "Series": [listing(tracks)] if len(tracks) > 1 else [],
            "Evidence": [*_evidence(tracks, backtest), *_anomalies(tracks, odd, reach)] if backtest else [],
            "Why": [*_patterns(tracks, odd), *evidence.importance(findings.importances), *networks.attention(findings)],
            "Network": network_section(networks.cards(findings), folded=bool(findings.predictor.fitted.weights)),
            "Repeat it": [
                _settings(findings, command),
                Download.of(frame, "forecast" if findings.prediction else "backtest"),
            ],
        },
    )


def _forecast(tracks: Tracks) -> list[Block]:
    if len(tracks) > 1:
        return [*overview(tracks), *fans(tracks, tracks.ranked[: MOST_DRAWN if len(tracks) > 8 else None])]
    findings, output, (ticks, prediction) = tracks.findings, tracks.findings.output, tracks.ahead(0)
    values = np.column_stack([prediction.point(output.point)[0], prediction.at(list(output.columns.values()))[0, :, 0]])
    write, rows = writer(values), []
    for when, (point, *bounds) in zip(dates(findings.history.calendar, ticks[:MOST_STEPS]), values, strict=False):
        texts = list(map(write, bounds))
        ranges = [f"{low} to {high}" for low, high in zip(texts[::2], texts[1::2], strict=False)]
        rows.append([when, write(point), *(ranges if output.levels else texts)])
    names = [f"{level:g}% range" for level in output.levels] or [f"Quantile {each:g}" for each in output.quantiles]
    caption = f"Each forecast is the {output.point} of what may happen."
    caption += f" These are the first {MOST_STEPS} of {len(ticks):,}; the download has them all." * (
        len(ticks) > MOST_STEPS
    )
    table = Grid("The next values", [findings.history.schema.time, "Forecast", *names], rows, caption)
    return [*fans(tracks, tracks.ranked), table]


def _evidence(tracks: Tracks, backtest: Backtest) -> Iterator[Block]:
    findings, output = tracks.findings, tracks.findings.output
    tested = tracks.ranked[np.isin(tracks.ranked, tracks.tested)]
    charts = replays(tracks, tested[: 2 if len(backtest.models) == 1 else 1])
    yield from (replace(chart, small=True) for chart in charts) if len(tested) > 1 else charts
    yield from evidence.error_by_step(findings, backtest)
    yield from evidence.coverage(findings, backtest)

    labels = evidence.baselines(findings) | {model: model for model in backtest.models}
    scores = {model: backtest.scores(model, "all", output.point, output.scored_levels) for model in labels}
    columns = {"mae": "MAE", "rmse": "RMSE", "mase": "MASE", "smape": "sMAPE", "quantile_loss": "Quantile loss"}
    columns |= {f"coverage{level:g}": f"{level:g}% held" for level in output.scored_levels}
    columns = {score: name for score, name in columns.items() if score in scores[findings.label]}
    ranking = sorted(
        labels, key=lambda model: np.nan_to_num([scores[model]["mase"][0], scores[model]["mae"][0]]).tolist()
    )
    rows = [[labels[model], *(_score(name, scores[model][name][0]) for name in columns)] for model in ranking]
    caption = (
        "On held-out data, the lowest MASE first. MAE and RMSE are in the data's units. MASE is the error over that of "
        "“same as last season” in the training part."
    )
    yield Grid("Leaderboard", ["Model", *columns.values()], rows, caption, strong=1)
    yield from weights_grid(findings.predictor.fitted.weights)


def _score(name: str, value: float) -> str:
    if name.startswith("coverage"):
        return percent(value / 100)
    return NOTHING if np.isnan(value) else number(value) + "%" * (name == "smape")


def _anomalies(tracks: Tracks, odd: Sequence[Anomaly], reach: int) -> list[Block]:
    calendar, named = tracks.findings.history.calendar, len(tracks) > 1
    where = f"the last {counted(reach, calendar.period)}"
    if not odd:
        return (
            [Grid("Possible anomalies", (), (), f"None: no value in {where} lay far outside its range.")]
            if reach
            else []
        )
    rows = []
    for each in odd[:MOST_ANOMALIES]:
        write = writer(np.array([each.low, each.high, each.actual]))
        cells = [calendar.label(each.tick), write(each.actual), f"{write(each.low)} to {write(each.high)}"]
        rows.append(
            [shortened(tracks.names[each.series * tracks.findings.history.width + each.target], 60)] * named + cells
        )
    caption = (
        f"Values in {where} that lay over twice as far from their forecast as the edge of its 95% range. Each may be a "
        "slip in the data or a real event. None was changed."
    )
    caption += f" These are the farthest {MOST_ANOMALIES} of {len(odd):,}." * (len(odd) > MOST_ANOMALIES)
    names = ["Series"] * named + [tracks.findings.history.schema.time, "Actual", "95% range"]
    return [Grid("Possible anomalies", names, rows, caption, words=1 + named)]


def _patterns(tracks: Tracks, odd: Sequence[Anomaly]) -> list[Block]:
    history, track, summed = tracks.findings.history, int(tracks.ranked[0]), total(tracks)
    name, past = ("all series added up", summed) if summed else (tracks.names[track], tracks.past(track))
    own = [] if summed else [each for each in odd if (each.series, each.target) == tracks.place(track)]
    charts = [*patterns.trend(name, history, *past, own), *patterns.season(name, history, *past)]
    return [replace(chart, small=len(charts) > 1) for chart in charts]


def _settings(findings: Findings, command: str) -> Facts:
    schema, backtest = findings.history.schema, findings.backtest
    roles = {"time": [schema.time], "target": schema.targets, "id": schema.ids}
    roles |= {role: [column.name for column in getattr(schema, role)] for role in ("known", "past", "static")}
    columns = "; ".join(f"{role}: {shortened(', '.join(names), 400)}" for role, names in roles.items() if names)
    models = [predictor.model for predictor in networks.predictors(findings).values()]
    specs = {f"Model {index}" if len(models) > 1 else "Model": repr(model) for index, model in enumerate(models, 1)}
    cutoffs = counted(int(backtest.split.rounds.max()) + 1, "cutoff") if backtest else ""
    tested = f"the last {counted(backtest.split.test_size, 'step')}, from {cutoffs}" if backtest else ""
    horizon = counted(findings.task.horizon, "step")
    facts = {"Data": findings.source, "Columns": columns, **specs, "Horizon": horizon, "Backtest": tested}
    return origin(command, findings.task.seed, **facts)
