"""The page of an issued forecast beside what happened."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from foretell.core.text import shortened
from foretell.evaluate.scoring import ISSUED, Scorecard
from foretell.report.charts.evidence import BASELINE_NAMES
from foretell.report.charts.outcomes import most_wrong
from foretell.report.outcome import MOST_TARGETS, Outcome, extent, outcomes
from foretell.report.page.document import LONGEST_NAME, Block, Document, Download, Figure, Grid, Passage
from foretell.report.page.sections import MOST_RESULT_ROWS, first_rows_remark, origin, subject_of
from foretell.report.past import Past
from foretell.report.plots import outcome_charts
from foretell.report.text import against, dates, number, percent, writer

_HEADINGS = {"mae": "MAE", "rmse": "RMSE", "wape": "Error, %", "bias": "Bias", "bias_percent": "Bias, %"}
_BIAS = "Bias is the mean of actual less forecast, so it is above zero where the forecast ran low."


def page(card: Scorecard, frame: pd.DataFrame, command: str = "") -> Document:
    past = Past(card.history)
    found = outcomes(card)[:MOST_TARGETS]
    passages: list[list[str | Figure]] = [[extent(card), *_figures(found[0])]]
    passages += [[*_whose(outcome), *outcome.sentences] for outcome in found]
    return Document(
        title=f"How the forecast of {subject_of(card.history)} turned out",
        subtitle=f"{card.source}, checked against {card.data}",
        passages=passages,
        notes=[f"Read {card.reading}.", *card.notes],
        sections={
            "Forecast and actual": [*outcome_charts(card, past), *([_values(card)] if len(past) == 1 else [])],
            "Scores": [_leaderboard(outcome) for outcome in found],
            "Series": [block for outcome in found for block in _series(outcome, past)],
            "Repeat it": [origin(command, Forecast=card.source, Data=card.data), Download.of(frame, "scored")],
        },
    )


def _whose(outcome: Outcome) -> list[str]:
    history = outcome.card.history
    return [f"{shortened(history.schema.targets[outcome.target], LONGEST_NAME)}:"] if history.width > 1 else []


def _figures(outcome: Outcome) -> Passage:
    """The gain is on the harder baseline, so that a weak one cannot flatter the forecast."""
    scores = outcome.scores
    whose = " ".join([*_whose(outcome), ""])
    yield Figure(
        f"{whose}Average error", number(scores["mae"]), f"{percent(scores['wape'] / 100)} of the actual values"
    )
    yield Figure("It ran low by" if scores["bias"] > 0 else "It ran high by", number(abs(scores["bias"])), "on average")
    gains = outcome.gains
    if gains:
        harder = min(gains, key=gains.__getitem__)
        amount, _, preposition = against(-gains[harder], "less than", "more than", "level with").rpartition(" ")
        yield Figure("Error", amount, f"{preposition} “{BASELINE_NAMES[harder].lower()}”")
    for level in list(outcome.card.intervals)[:1]:
        yield Figure(f"The {level:g}% range held", percent(scores[f"coverage{level:g}"] / 100), "of the actual values")


def _headings(card: Scorecard) -> dict[str, str]:
    return _HEADINGS | {f"coverage{level:g}": f"{level:g}% held" for level in card.intervals}


def _cell(score: str, value: float) -> str:
    return percent(value / 100) if score.startswith("coverage") else number(value)


def _leaderboard(outcome: Outcome) -> Grid:
    names = {ISSUED: "The forecast"} | {name: BASELINE_NAMES[name] for name in outcome.gains}
    headings = _headings(outcome.card)
    rows = []
    for model, name in names.items():
        scores = outcome.scores_of(model)
        rows.append([name, f"{scores['rows']:,.0f}", *(_cell(score, scores[score]) for score in headings)])
    title = " ".join([*_whose(outcome), "Beside the baselines"])
    caption = f"The baselines are made from the values before the forecast's first row. {_BIAS}"
    return Grid(title, ["", "Rows", *headings.values()], rows, caption, strong=1)


def _series(outcome: Outcome, past: Past) -> Iterator[Block]:
    card = outcome.card
    if len(outcome.worst) < 2:
        return
    yield most_wrong(outcome, past)
    headings = _headings(card)
    scores = card.scores(ISSUED, card.tracks, card.track_count, outcome.rows)
    rows = [
        [shortened(past.names[track]), *(_cell(score, scores[score][track]) for score in headings)]
        for track in outcome.worst[:MOST_RESULT_ROWS].tolist()
    ]
    yield Grid("", ["Series", *headings.values()], rows, f"{_BIAS} {first_rows_remark(len(outcome.worst))}".rstrip())


def _values(card: Scorecard) -> Grid:
    """Of a forecast of one series and one target."""
    rows = card.rows[:MOST_RESULT_ROWS]
    columns = np.column_stack([card.forecasts[ISSUED], card.actual, card.errors])[rows]
    write = writer(columns[:, :-1])
    missed = ["" if np.isnan(level) else f"{level:g}% range" for level in card.outside[rows]]
    times = dates(card.steps.calendar, card.steps.ticks[rows])
    cells = [[when, *map(write, values), level] for when, values, level in zip(times, columns, missed, strict=True)]
    names = [card.history.schema.time, "Forecast", "Actual", "Error", "Outside"]
    return Grid("The values", names, cells, first_rows_remark(len(card.rows)))
