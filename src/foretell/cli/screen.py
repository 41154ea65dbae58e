"""Text for people. What came from a user stays text: no markup in it is read, and no control character is sent."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, TextIO

from foretell.core.task import Progress, silent
from foretell.core.text import printable

if TYPE_CHECKING:  # Rich takes time to load, and a forecast in a pipe has no use for it
    from rich.console import Console, RenderableType
    from rich.progress import TaskID
    from rich.table import Table

_UNLIMITED_WIDTH = 100_000  # so that Rich folds nothing in a pipe or a file
_FOLDED = 14  # cells that a column of text keeps at the least
_COLUMN_GAP = 2  # cells, as Rich pads them

escaped = partial(printable, terminal=True)


def write_lines(lines: Iterable[str], stream: TextIO) -> None:
    stream.writelines(f"{escaped(line)}\n" for line in lines)
    stream.flush()


def console(stream: TextIO) -> Console:
    from rich.console import Console

    width = None if stream.isatty() else _UNLIMITED_WIDTH
    return Console(file=stream, width=width, force_terminal=stream.isatty(), markup=False, highlight=False, emoji=False)


def show(renderable: RenderableType, stream: TextIO) -> None:
    screen = console(stream)
    # Captured, since Rich would exit by itself on a closed pipe.
    with screen.capture() as captured:
        screen.print(renderable, crop=False)
    stream.writelines(f"{line.rstrip()}\n" for line in captured.get().splitlines())
    stream.flush()


def grid(names: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool], stream: TextIO) -> Table:
    """Where room is short, long text is folded. Numbers stay whole, even if the terminal must then wrap the lines."""
    from rich.cells import cell_len
    from rich.table import Table

    widths = [max(cell_len(escaped(cell)) for cell in column) for column in zip(names, *rows, strict=True)]
    narrowest = [width if number else min(width, _FOLDED) for width, number in zip(widths, numeric, strict=True)]
    least = sum(narrowest) + _COLUMN_GAP * (len(narrowest) - 1)
    table = Table(box=None, pad_edge=False, width=least if least > console(stream).width else None)
    for name, number in zip(names, numeric, strict=True):
        table.add_column(escaped(name), justify="right" if number else "left", no_wrap=number, overflow="fold")
    for row in rows:
        table.add_row(*map(escaped, row))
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
    overall = bars.add_task("Working", total=None)
    lock = threading.Lock()
    running: dict[str, TaskID] = {}

    def advance(label: str, done: int, total: int) -> None:
        with lock:
            if not total:
                bars.update(overall, description=escaped(label))
            elif done < total:
                if label not in running:
                    running[label] = bars.add_task(escaped(label))
                bars.update(running[label], completed=done, total=total)
            elif label in running:
                bars.remove_task(running.pop(label))

    with bars:
        yield advance
