"""Finds series by name among those that a model was trained on, however the name was typed this time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Ints
from foretell.core.text import folded


@final
@dataclass(frozen=True, eq=False)
class NameIndex:
    names: Sequence[str]

    def places(self, names: NDArray[np.str_]) -> Ints:
        """Of the same name, or else of one that differs only in case, spacing or Unicode form; -1 if there is none."""
        return np.array([self._place(name) for name in names.tolist()], np.int64)

    def _place(self, name: str) -> int:
        return self._exact[name] if name in self._exact else self._folded.get(folded(name), -1)

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    @cached_property
    def _folded(self) -> dict[str, int]:
        return {folded(name): place for place, name in enumerate(self.names)}
