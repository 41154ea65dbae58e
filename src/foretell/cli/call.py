"""One run of a command: what the user gave, and the way to hand over what came of it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, final

from foretell.cli import process
from foretell.cli.screen import progress_bars, show, write_lines

if TYPE_CHECKING:
    from foretell.api.curve import CurveResult
    from foretell.api.result import Result

Made = TypeVar("Made")


@final
@dataclass(frozen=True, kw_only=True)
class Call:
    options: dict[str, Any]  # those that were given, under the API's names
    files: dict[str, Path]  # to write, by option
    quiet: bool
    command: str  # as it would be typed

    def run(self, function: Callable[..., Made], **more: Any) -> Made:
        with progress_bars(self.quiet) as progress:
            return function(**self.options, **more, progress=progress)

    def tell(self, lines: Iterable[str], notes: Iterable[str] = ()) -> None:
        if not self.quiet:
            write_lines([*lines, *(f"Note: {note}" for note in notes)], sys.stderr)

    def write(self, option: str, writer: Callable[[Path], object]) -> None:
        if option in self.files:
            with process.writing:
                writer(self.files[option])
            self.tell([f"Wrote {self.files[option]}."])

    def deliver(self, result: Result | CurveResult, *, scores: bool = False) -> None:
        """The files come before standard output, whose reader may leave early."""
        from foretell.cli.tables import show_scores

        result = replace(result, findings=replace(result.findings, command=self.command))  # type: ignore[arg-type]
        if not self.quiet:
            self.tell(result.summary.splitlines(), result.notes)
            if scores:
                show_scores(result)
        for option, method in {"save": "save", "out": "write", "plot": "plot", "report": "report"}.items():
            if option in self.files:
                self.write(option, getattr(result, method))
        if "out" not in self.files:
            self._print(result)

    def _print(self, result: Result | CurveResult) -> None:
        from foretell.cli.tables import MOST_ROWS, tidy
        from foretell.tables.write import write_csv

        frame = result.to_pandas()
        if not sys.stdout.isatty():
            write_csv(frame, sys.stdout.buffer)
            return
        self.tell([""])
        show(tidy(frame), sys.stdout)
        if len(frame) > MOST_ROWS:
            self.tell([f"These are the two ends of {len(frame):,} rows. --out FILE or a pipe gets them all."])
