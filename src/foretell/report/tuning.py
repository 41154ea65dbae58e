"""A search and its final test in a few lines of plain words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from foretell.errors import counted
from foretell.evaluate.findings import Findings
from foretell.evaluate.ranking import Ranking
from foretell.report.ranking import comparison, doubt, ranking_line
from foretell.report.summary import ray_workers, verdict_sentence
from foretell.search.findings import Search

# The names of the models in the final test.
TUNED = "tuned"
UNTUNED = "untuned"
AUTO = "auto"


def summary(search: Search, test: Findings, best: str, untuned: str) -> Iterator[str]:
    """`best` and `untuned` are specs."""
    assert test.backtest is not None
    period = test.history.calendar.period
    statuses = Counter(trial.status for trial in search.trials)
    outcomes = ", ".join(f"{count:,} {status}" for status, count in statuses.items()) or "none had time to finish"
    test_size = test.backtest.split.test_size
    yield f"Read {test.source}: {test.reading}."
    yield f"Searched: {search.space}"
    yield (
        f"{counted(len(search.trials), 'trial')}, scored on the {counted(search.validation_size, period)} before the "
        f"last {test_size:,}: {outcomes}."
    )
    yield f"Tuned: {best}"
    yield f"Untuned: {untuned}"
    yield f"Final test on the last {counted(test_size, period)}, which the search never saw:"
    for line in (ranking_line(test.ranking), *_judgements(test.ranking), verdict_sentence(test.verdicts[TUNED])):
        yield f"  {line}"
    if test.ray_workers is not None:
        yield ray_workers(len(test.ray_workers))


def notes(search: Search) -> Iterator[str]:
    if search.resumed:
        yield f"Resumed a search that was interrupted, with the scores of {counted(search.resumed, 'training')}."
    if search.ending == "space":
        yield "The search ended when it found no more settings to try."
    if search.ending == "time":
        yield "The time limit ended the search, so another run may try more settings or fewer."
    failed = [trial for trial in search.trials if trial.status == "failed"]
    if failed:
        yield f"{counted(len(failed), 'trial')} failed. Trial {failed[0].number}: {failed[0].score.failure}"


def _judgements(ranking: Ranking) -> Iterator[str]:
    score = ranking.score.upper()
    if UNTUNED in ranking.errors:
        lead = ranking.lead(TUNED, UNTUNED)
        fact = f"the tuned model's {score} is {comparison(lead)} the untuned one's"
        sentences = {
            "clear": f"Tuning helped: {fact}, {doubt(lead)}.",
            "unsure": f"Tuning may have gained nothing: {fact}, {doubt(lead)}.",
            "none": f"Tuning gained nothing: {fact}.",
        }
        yield sentences[lead.kind]
    else:
        yield "Tuning gained nothing: the search ended with the untuned model."
    if AUTO in ranking.errors:
        own = ranking.lead(TUNED, AUTO)
        theirs = ranking.lead(AUTO, TUNED)
        if own.kind != "none":
            yield f"It did better than auto, the default: its {score} is {comparison(own)} auto's, {doubt(own)}."
        elif theirs.kind != "none":
            fact = f"its {score} is {comparison(theirs)} the tuned model's"
            yield f"The default, auto, did better: {fact}, {doubt(theirs)}."
        else:
            yield "The default, auto, did as well."
