"""What the results of `score` and `anomalies` share."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from foretell.tables.table import Table
from foretell.tables.write import write_table

if TYPE_CHECKING:
    from foretell.report.draw.picture import Picture


@dataclass(frozen=True, eq=False, repr=False)
class Review(ABC):
    """Tables come back in the library that the data came in, and in pandas for a file or an array."""

    table: Table  # the data, as it was read

    @cached_property
    def frame(self) -> Any:
        return self.table.native(self.to_pandas())

    @property
    @abstractmethod
    def notes(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def summary(self) -> str: ...

    @abstractmethod
    def to_pandas(self) -> pd.DataFrame: ...

    @abstractmethod
    def plot(self, path: str | os.PathLike[str] | None = None, *, series: Any = None) -> Picture: ...

    @abstractmethod
    def report(self, path: str | os.PathLike[str], *, command: str = "") -> None: ...

    def write(self, path: str | os.PathLike[str]) -> None:
        """Writes `frame` as CSV, Parquet, JSON or a workbook, by the path's extension."""
        write_table(self.to_pandas(), path)

    def _repr_html_(self) -> str:
        from foretell.report.page.document import notebook

        return notebook([*self.summary.splitlines(), *self.notes], self.plot(), self.to_pandas())

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes, repr(self.frame)])
