"""The page of an issued forecast beside what happened."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from foretell.core.arrays import Floats
from foretell.core.text import shortened
from foretell.evaluate.metrics import group_means
from foretell.evaluate.scoring import ISSUED, Scorecard
from foretell.report.charts.outcomes import beside_actual, most_wrong
from foretell.report.outcome import MOST_TARGETS, Outcome, extent, outcomes
from foretell.report.page.document import LONGEST_NAME, Block, Document, Figure, Grid, Listing, Passage, Trust
from foretell.report.page.download import Download
from foretell.report.page.lists.fitting import Rows, listing
from foretell.report.page.sections import (
    MOST_RESULT_ROWS,
    first_rows_remark,
    origin,
    subject_of,
    time_heading,
    with_lead,
)
from foretell.report.page.trust import gain_figure, with_ranges_judged
from foretell.report.past import Past
from foretell.report.plots import outcome_charts
from foretell.report.record import BASELINE_NAMES, error_shares
from foretell.report.text import LEAST_PERCENT, dates, number, percent, usual_precision, written

_HEADINGS = {"mae": "MAE", "rmse": "RMSE", "wape": "Error, %", "bias": "Bias", "bias_percent": "Bias, %"}
_BIAS = "Bias is the mean of actual less forecast, so it is above zero where the forecast ran low."


def page(card: Scorecard, frame: pd.DataFrame, command: str = "") -> Document:
    past = Past(card.history)
    found = outcomes(card)[:MOST_TARGETS]
    passages: list[list[str | Figure]] = [[extent(card), *_figures(found[0])]]
    passages += [[*_whose(outcome), *outcome.sentences] for outcome in found]
    lead, others = with_lead(outcome_charts(card, past))
    download = Download.of(frame, "scored")
    series: list[Block] = [most_wrong(outcome, past) for outcome in found if len(outcome.worst) > 1]
    is_listed = len(card.worst_first) > 1
    return Document(
        title=f"How the forecast of {subject_of(card.history, int(card.is_subtotal.sum()))} turned out",
        subtitle=f"{card.source}, checked against {card.data}",
        trust=_trust(found[0]),
        lead=lead,
        passages=passages,
        notes=[f"Read {card.reading}.", *card.notes],
        sections={
            "Forecast and actual": others if is_listed else [_values(card), download],
            "Series": [_listing(card, past, download), *series] if is_listed else [],
            "Scores": [_leaderboard(outcome) for outcome in found],
            "Repeat it": [origin(command, Forecast=card.source, Data=card.data)],
        },
    )


def _whose(outcome: Outcome) -> list[str]:
    history = outcome.card.history
    return [f"{shortened(history.schema.targets[outcome.target], LONGEST_NAME)}:"] if history.width > 1 else []


def _trust(outcome: Outcome) -> Trust | None:
    """None where no baseline can be compared."""
    gains = outcome.gains
    if not gains:
        return None
    harder = min(gains, key=gains.__getitem__)
    errors = f"{number(outcome.scores['mae'])}, beside {number(outcome.scores_of(harder)['mae'])}"
    reason = " ".join([*_whose(outcome), f"Its average error was {errors} for “{BASELINE_NAMES[harder].lower()}”."])
    if gains[harder] > LEAST_PERCENT:
        verdict = Trust("good", "It beat a simple guess this time", reason)
    else:
        verdict = Trust("poor", "It did no better than a simple guess", reason)
    coverages = {level: outcome.scores[f"coverage{level:g}"] for level in outcome.card.intervals}
    return with_ranges_judged(verdict, coverages if outcome.scores["mae"] else {})


def _figures(outcome: Outcome) -> Passage:
    """The gain is on the harder baseline, so that a weak one cannot flatter the forecast."""
    scores = outcome.scores
    whose = " ".join([*_whose(outcome), ""])
    share = "" if np.isnan(scores["wape"]) else f"{scores['wape']:,.1f}% of the actual values"
    yield Figure(f"{whose}Average error", number(scores["mae"]), share)
    yield Figure("It ran low by" if scores["bias"] > 0 else "It ran high by", number(abs(scores["bias"])), "on average")
    gains = outcome.gains
    if gains:
        harder = min(gains, key=gains.__getitem__)
        yield gain_figure("Error", gains[harder], harder)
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


def _listing(card: Scorecard, past: Past, download: Download) -> Listing:
    scores = card.scores(ISSUED, card.tracks, card.track_count, ~np.isnan(card.errors))
    sizes = group_means(np.abs(card.actual), card.tracks, card.track_count)

    def texts(score: str, values: Floats) -> list[str]:
        return [_cell(score, value) for value in values.tolist()]

    errors = scores["mae"]
    columns = {
        "Average error": texts("mae", errors),
        "Of the actual values": list(map(percent, error_shares(errors, sizes).tolist())),
        "RMSE": texts("rmse", scores["rmse"]),
        "Bias": texts("bias", scores["bias"]),
    }
    for level in card.intervals:
        columns[f"{level:g}% held"] = texts("coverage", scores[f"coverage{level:g}"])
    subtotals = np.flatnonzero(card.is_subtotal.repeat(card.history.width))
    flags = dict.fromkeys(subtotals.tolist(), "subtotal")
    rows = Rows(order=card.worst_first, names=past.names, columns=columns, flags=flags, tie_breaker="Average error")
    return listing(rows, partial(beside_actual, card, past), download, f"The most wrong come first. {_BIAS}")


def _values(card: Scorecard) -> Grid:
    """Of a forecast of which one track has actual values."""
    rows = card.rows[:MOST_RESULT_ROWS]
    forecasts = card.forecasts[ISSUED][card.rows]
    place = usual_precision(card.actual[card.rows], forecasts)
    columns = written(np.column_stack([card.forecasts[ISSUED], card.actual, card.errors])[rows], place)
    missed = ["" if np.isnan(level) else f"{level:g}% range" for level in card.outside[rows]]
    times = dates(card.steps.calendar, card.steps.ticks[rows])
    cells = [[when, *values, level] for when, values, level in zip(times, columns, missed, strict=True)]
    names = [time_heading(card.history, card.steps.calendar), "Forecast", "Actual", "Error", "Outside"]
    return Grid("The values", names, cells, first_rows_remark(len(card.rows)))
