"""Which of several models won, and whether that could be chance."""

from __future__ import annotations

from foretell.evaluate.ranking import Lead, Ranking
from foretell.report.text import against, model_name, number


def ranking_line(ranking: Ranking) -> str:
    entries = (f"{_name(ranking, model)} {number(error)}" for model, error in ranking.errors.items())
    return f"Ranked by {ranking.score.upper()}: {', '.join(entries)}."


def winner_line(ranking: Ranking) -> str:
    winner = ranking.models[0]
    line = f"Winner: {_name(ranking, winner)}. {lead_sentence(ranking)}"
    if ranking.rank(winner) > 1:
        line += f" The baseline {next(iter(ranking.errors))} beat every model."
    return line


def lead_sentence(ranking: Ranking) -> str:
    """Of the winner over the runner-up."""
    winner, runner_up, *_ = ranking.models
    lead = ranking.lead(winner, runner_up)
    return f"Its {ranking.score.upper()} is {comparison(lead)} that of {_name(ranking, runner_up)}, {doubt(lead)}."


def comparison(lead: Lead) -> str:
    return against(-lead.gain, "below", "above", "level with")


def doubt(lead: Lead) -> str:
    phrases = {
        "clear": "a lead that is unlikely to be chance",
        "unsure": "a lead that could be chance",
        "none": "so the order could be chance",
    }
    return phrases[lead.kind]


def _name(ranking: Ranking, model: str) -> str:
    return model_name(model, ranking.backtest.models)
