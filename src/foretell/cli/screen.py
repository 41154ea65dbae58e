"""Text for people. What came from a user stays text: no markup in it is read, and no control character is sent."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from foretell.core.task import Progress, silent

if TYPE_CHECKING:  # Rich takes time to load, and a forecast in a pipe has no use for it
    from rich.console import Console, RenderableType
    from rich.progress import TaskID
    from rich.table import Table

# Control characters, the marks that reorder text, and the bytes of a file name that could not be decoded.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNDECODED = re.compile("[\udc80-\udcff]+")
_UNLIMITED_WIDTH = 100_000
_FOLDED = 14  # cells that a column of text keeps at the least


def decoded(text: str) -> str:
    """Bytes of an argument that the locale could not decode are taken as UTF-8."""
    return _UNDECODED.sub(lambda run: run[0].encode(errors="surrogateescape").decode(errors="surrogateescape"), text)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], decoded(text))


def write_lines(lines: Iterable[str], stream: TextIO) -> None:
    stream.writelines(f"{printable(line)}\n" for line in lines)
    stream.flush()


def console(stream: TextIO) -> Console:
    from rich.console import Console

    width = None if stream.isatty() else _UNLIMITED_WIDTH
    return Console(file=stream, width=width, force_terminal=stream.isatty(), markup=False, highlight=False, emoji=False)


def show(renderable: RenderableType, stream: TextIO) -> None:
    # Captured, since Rich would exit by itself on a closed pipe.
    with (screen := console(stream)).capture() as captured:
        screen.print(renderable, crop=False)
    stream.writelines(f"{line.rstrip()}\n" for line in captured.get().splitlines())
    stream.flush()


def grid(names: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool], stream: TextIO) -> Table:
    """Where room is short, long text is folded. Numbers stay whole, even if the terminal must then wrap the lines."""
    from rich.cells import cell_len
    from rich.table import Table

    widths = [max(cell_len(printable(cell)) for cell in column) for column in zip(names, *rows, strict=True)]
    least = sum(2 + (each if number else min(each, _FOLDED)) for each, number in zip(widths, numeric, strict=True)) - 2
    table = Table(box=None, pad_edge=False, width=least if least > console(stream).width else None)
    for name, number in zip(names, numeric, strict=True):
        table.add_column(printable(name), justify="right" if number else "left", no_wrap=number, overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    return table


@contextmanager
def progress_bars(quiet: bool) -> Iterator[Progress]:
    """On a terminal: a bar for each job of known length, under one line for whatever else is running."""
    if quiet or not sys.stderr.isatty():
        yield silent
        return
    from rich import progress

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console(sys.stderr),
        transient=True,
        refresh_per_second=5,
        redirect_stdout=False,
    )
    overall, lock = bars.add_task("Working", total=None), threading.Lock()
    running: dict[str, TaskID] = {}

    def advance(label: str, done: int, total: int) -> None:
        with lock:
            if not total:
                bars.update(overall, description=printable(label))
            elif done < total:
                if label not in running:
                    running[label] = bars.add_task(printable(label))
                bars.update(running[label], completed=done, total=total)
            elif label in running:
                bars.remove_task(running.pop(label))

    with bars:
        yield advance
