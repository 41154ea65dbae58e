"""The search, in rounds. A round's trials run side by side, and the next round is drawn from their scores.

Rounds are sized by the number of trials alone, so that the result does not depend on the workers or on their pace.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, final

from foretell.core.model import Model
from foretell.core.task import Task
from foretell.predict.split import Split
from foretell.search.findings import Score, Search, Trial
from foretell.search.journal import Journal
from foretell.search.sampling import Candidate, Sampler
from foretell.search.trials import Job, Validator

# A larger round keeps more workers busy, and its trials know less of each other.
_SMALLEST_ROUND = 10
_ROUND_SHARE = 0.25  # of the trials so far, where that is more


def run_search(space: Any, first: Model | None, count: int, split: Split, task: Task, journal: Journal) -> Search:
    """Up to `count` trials, of which `first`, if there is one, is not drawn from the space."""
    study = _Study(Sampler(space, task.seed), Validator.of(split), task, journal)
    trials: list[Trial] = []
    ending: Literal["trials", "space", "time"] = "trials"
    while len(trials) < count and ending == "trials":
        task.progress("Trials", len(trials), count)
        size = min(max(_SMALLEST_ROUND, int(_ROUND_SHARE * len(trials))), count - len(trials))
        candidates = [study.sampler.given(first)] if first and not trials else []
        while len(candidates) < size and (candidate := study.sampler.draw()):
            candidates.append(candidate)
        latest = study.run_round(candidates, len(trials) + 1)
        trials += latest
        if any(trial.status == "out of time" for trial in latest):
            ending = "time"
        elif len(candidates) < size:
            ending = "space"
    task.progress("Trials", count, count)
    scored = [trial for trial in trials if trial.early or trial.full]
    return Search(
        space=str(space),
        score=study.validator.score_name,
        validation_size=split.test_size,
        trials=tuple(sorted(scored, key=lambda trial: trial.order)),
        resumed=study.resumed,
        ending=ending,
    )


@final
class _Study:
    def __init__(self, sampler: Sampler, validator: Validator, task: Task, journal: Journal) -> None:
        self.sampler = sampler
        self.validator = validator
        self.resumed = 0
        self._task = task
        self._journal = journal

    def run_round(self, candidates: Sequence[Candidate], first_number: int) -> list[Trial]:
        """A trial that survives its first look is trained afresh, so that its spec alone gives its score again."""
        looks = [Job(each.model, is_first_look=True) for each in candidates]
        early = self._scores([job for job in looks if self.validator.has_first_look(job.model)])
        trials = [
            self._after_first_look(candidate, number, early.get(candidate.model))
            for number, candidate in enumerate(candidates, first_number)
        ]
        # The most promising go first, in case the time runs out.
        waiting = sorted((trial for trial in trials if trial.status == "out of time"), key=lambda trial: trial.order)
        full = self._scores([Job(trial.model, is_first_look=False) for trial in waiting])
        for index, trial in enumerate(trials):
            score = full.get(trial.model)
            if score:
                trials[index] = replace(trial, status="failed" if score.failure else "finished", full=score)
            self.sampler.tell(candidates[index], score.error if score and not score.failure else None)
        return trials

    def _after_first_look(self, candidate: Candidate, number: int, early: Score | None) -> Trial:
        """One that goes on is "out of time" until it finishes."""
        if early and early.failure:
            return Trial(number, candidate.model, "failed", early)
        if early and self.sampler.is_hopeless(candidate, early.error):
            return Trial(number, candidate.model, "stopped early", early)
        return Trial(number, candidate.model, "out of time", early)

    def _scores(self, jobs: Sequence[Job]) -> dict[Model, Score]:
        """Of those jobs that there was time for."""
        earlier = self._journal.earlier
        scores = {job.model: earlier[job.key] for job in jobs if job.key in earlier}
        self.resumed += len(scores)
        waiting = [job for job in jobs if job.model not in scores]

        def record(index: int, score: Score | None) -> None:
            if score:
                scores[waiting[index].model] = score
                self._journal.add(waiting[index].key, score)

        self._task.executor.map(partial(self.validator.score, self._task), waiting, record)
        return scores
