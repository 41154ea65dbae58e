"""The scores so far, on disk. The search repeats exactly, so with these an interrupted one is soon where it was."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from dataclasses import astuple
from importlib.metadata import version
from pathlib import Path
from typing import final

from foretell.core.runtime.cache import cache_folder
from foretell.core.task import Task
from foretell.predict.split import Split
from foretell.search.findings import Score


@final
class Journal:
    """Whatever goes wrong with its file only costs the time to train again."""

    def __init__(self, space: object, split: Split, task: Task) -> None:
        self.earlier: dict[str, Score] = {}  # what an interrupted run left
        self._path: Path | None = None
        with suppress(OSError):
            self._path = cache_folder("searches") / f"{_fingerprint(space, split, task)}.jsonl"
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a line that was cut short
                    key, score = json.loads(line)
                    self.earlier[key] = Score(*score)

    def add(self, key: str, score: Score) -> None:
        if self._path:
            with suppress(OSError), self._path.open("a", encoding="utf-8") as file:
                file.write(f"\n{json.dumps([key, astuple(score)])}")  # the break comes first, to end such a line

    def discard(self) -> None:
        """A finished search is not remembered, since the code of a user's model may have changed by the next."""
        if self._path:
            with suppress(OSError):
                self._path.unlink()


def _fingerprint(space: object, split: Split, task: Task) -> str:
    """Of all that a trial's score depends on, but for its model."""
    history, _ = split.views.latest()
    settings = (version("foretell"), space, task.horizon, task.seed, task.device, history.schema, history.calendar)
    digest = hashlib.sha256(repr((*settings, history.seasons)).encode(errors="replace"))
    for part in (split.training, history):
        for rows in (part.targets(), part.past(), part.known(task.horizon)):
            digest.update(rows.values.tobytes())
        for array in (part.starts, part.lengths, part.static, part.full_scale):
            digest.update(array.tobytes())
    digest.update(split.actual.tobytes())
    return digest.hexdigest()
