"""A chart in a few lines of text."""

from __future__ import annotations

import numpy as np
from rich.text import Text

from foretell.core.arrays import Bools, Floats, Ints
from foretell.report.chart import INK, Band, Chart, Dots, Line, extremes

_BRAILLE = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])  # each dot's bit, by row and column


def sketch(chart: Chart, width: int = 48, height: int = 12, *, ascii_only: bool = False) -> Text:
    """`height` lines of `width` cells, axes included: the marks in Braille dots, over the widest band."""
    rows = height - 1
    labels = {min(int((1 - chart.y.share(at)) * rows), rows - 1): text for at, text in chart.y.ticks}
    margin = max(map(len, labels.values()), default=0)
    columns = max(width - margin - 2, 8)
    dots, shaded = np.zeros((4 * rows, 2 * columns), bool), np.zeros((rows, columns), bool)
    styles = np.full((rows, columns), "", object)
    for mark in chart.marks:
        if isinstance(mark, Band):
            shaded |= _covered(chart, mark, rows, columns)
        elif isinstance(mark, Line | Dots):
            row, column = _traced(chart, mark, 4 * rows, 2 * columns)
            dots[row, column] = True
            styles[row // 4, column // 2] = "" if mark.colour == INK else "bold cyan"
    codes = (dots.reshape(rows, 4, columns, 2) * _BRAILLE[:, None]).sum(axis=(1, 3))

    text = Text(no_wrap=True, overflow="crop")
    tick, edge, shade = "+|:" if ascii_only else "┤│░"
    for line in range(rows):
        text.append(f"{labels.get(line, ''):>{margin}} {tick if line in labels else edge}", "dim")
        for code, style, inside in zip(codes[line].tolist(), styles[line], shaded[line], strict=True):
            if code:
                text.append(("o" if style else "*") if ascii_only else chr(0x2800 + code), style)
            else:
                text.append(shade if inside else " ", "dim cyan")
        text.append("\n")
    first, last = chart.x.describe(np.array([chart.x.low, chart.x.high]))
    first = first if len(first) + len(last) < columns else ""
    return text.append(" " * (margin + 2) + first + last.rjust(columns - len(first)), "dim")


def _traced(chart: Chart, mark: Line | Dots, rows: int, columns: int) -> tuple[Ints, Ints]:
    """The row and column of every dot on the mark."""
    kept = extremes(mark.y, 4 * columns)
    points: Floats = np.column_stack([mark.x[kept], mark.y[kept]])
    if isinstance(mark, Line):
        points = np.vstack([mark.origin, points]) if mark.origin else points
        between = points[:-1] + np.linspace(0, 1, max(rows, columns))[:, None, None] * np.diff(points, axis=0)
        points = np.vstack([points, between.reshape(-1, 2)])
    x, y = points[~np.isnan(points).any(axis=1)].T
    row, column = (1 - chart.y.share(y)) * rows, chart.x.share(x) * columns
    return row.astype(int).clip(0, rows - 1), column.astype(int).clip(0, columns - 1)


def _covered(chart: Chart, band: Band, rows: int, columns: int) -> Bools:
    across, up = (np.arange(columns) + 0.5) / columns, 1 - (np.arange(rows)[:, None] + 0.5) / rows
    x = chart.x.share(band.x)
    low, high = (np.interp(across, x, chart.y.share(edge), np.nan, np.nan) for edge in (band.low, band.high))
    return np.asarray((low <= up) & (up <= high))
