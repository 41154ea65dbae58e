"""One run of a command: what the user gave, and the way to hand over what came of it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, final

from foretell.cli.screen import progress_bars, show, write_lines

if TYPE_CHECKING:
    from foretell.api.curve import CurveResult
    from foretell.api.result import Result
    from foretell.api.routine.review import Review

Made = TypeVar("Made")


@final
@dataclass(frozen=True, kw_only=True)
class Call:
    options: dict[str, Any]  # those that were given, under the API's names
    files: dict[str, Path]  # to write, by option
    drawing: dict[str, Any]  # what the plot shows
    quiet: bool
    command: str  # as it would be typed

    def run(self, function: Callable[..., Made], **more: Any) -> Made:
        with progress_bars(self.quiet) as progress:
            return function(**self.options, **more, progress=progress)

    def tell(self, lines: Iterable[str], notes: Iterable[str] = ()) -> None:
        if self.quiet:
            return
        with suppress(BrokenPipeError):  # the files are still wanted
            write_lines([*lines, *(f"Note: {note}" for note in notes)], sys.stderr)

    def write(self, option: str, writer: Callable[[Path], object]) -> None:
        if option in self.files:
            writer(self.files[option])
            self.tell([f"Wrote {self.files[option]}."])

    def write_files(self, result: Any) -> None:
        """The plot comes last: it alone can turn out not to exist, and the training should not be lost with it."""
        if "save" in self.files:  # a curve has no `save`
            self.write("save", result.save)
        self.write("out", result.write)
        self.write("report", partial(result.report, command=self.command))
        self.write("plot", partial(result.plot, **self.drawing))

    def deliver(self, result: Result | CurveResult | Review, more: Callable[[Any], None] | None = None) -> None:
        """`more` adds to the summary. The files come before standard output, whose reader may leave early."""
        from foretell.cli.tables import MOST_ROWS, with_chart
        from foretell.tables.write import write_csv

        if not self.quiet:
            self.tell(result.summary.splitlines(), result.notes)
            if more:
                with suppress(BrokenPipeError):
                    more(result)
        self.write_files(result)
        if "out" in self.files:
            return
        frame = result.to_pandas()
        if not sys.stdout.isatty():
            write_csv(frame, sys.stdout.buffer)
            return
        if frame.empty:
            return
        self.tell([""])
        show(with_chart(frame, getattr(result, "findings", None)), sys.stdout)
        if len(frame) > MOST_ROWS:
            self.tell([f"These are the two ends of {len(frame):,} rows. --out FILE or a pipe gets them all."])
