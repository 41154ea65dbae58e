"""A chart in a few lines of text."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.text import Text

from foretell.core.arrays import Bools, Floats, Ints
from foretell.report.draw.chart import INK, Band, Chart, Dots, Line, extremes

_BLANK_BRAILLE = 0x2800
_BRAILLE_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])  # of each dot, by row and column
_DOTS_DOWN, _DOTS_ACROSS = _BRAILLE_BITS.shape
_FEWEST_COLUMNS = 8  # narrower than this, no shape can be made out
_POINTS_PER_COLUMN = 4  # of dots; twice the lowest and highest that a column can show


class _Cells(NamedTuple):
    """The plot area. Each array is (rows, columns)."""

    bits: Ints  # of the Braille dots
    styles: NDArray[np.object_]
    in_band: Bools


def sketch(chart: Chart, width: int = 48, height: int = 12, *, ascii_only: bool = False) -> Text:
    """`height` lines of `width` cells, axes included: the marks in Braille dots, over the widest band."""
    rows = height - 1
    labels = {min(int((1 - chart.y.share(at)) * rows), rows - 1): text for at, text in chart.y.ticks}
    label_width = max(map(len, labels.values()), default=0)
    margin = label_width + len(" |")
    columns = max(width - margin, _FEWEST_COLUMNS)
    cells = _painted(chart, rows, columns)

    text = Text(no_wrap=True, overflow="crop")
    tick, edge, shade = "+|:" if ascii_only else "┤│░"
    for row in range(rows):
        text.append(f"{labels.get(row, ''):>{label_width}} {tick if row in labels else edge}", "dim")
        for bits, style, in_band in zip(cells.bits[row].tolist(), cells.styles[row], cells.in_band[row], strict=True):
            if not bits:
                text.append(shade if in_band else " ", "dim cyan")
            elif ascii_only:
                text.append("o" if style else "*", style)
            else:
                text.append(chr(_BLANK_BRAILLE + bits), style)
        text.append("\n")
    first, last = chart.x.describe(np.array([chart.x.low, chart.x.high]))
    if len(first) + len(last) >= columns:
        first = ""
    return text.append(" " * margin + first + last.rjust(columns - len(first)), "dim")


def _painted(chart: Chart, rows: int, columns: int) -> _Cells:
    dots = np.zeros((_DOTS_DOWN * rows, _DOTS_ACROSS * columns), bool)
    in_band = np.zeros((rows, columns), bool)
    styles = np.full((rows, columns), "", object)
    for mark in chart.marks:
        if isinstance(mark, Band):
            in_band |= _inside(chart, mark, rows, columns)
        elif isinstance(mark, Line | Dots):
            row, column = _traced(chart, mark, *dots.shape)
            dots[row, column] = True
            styles[row // _DOTS_DOWN, column // _DOTS_ACROSS] = "" if mark.colour == INK else "bold cyan"
    by_cell = dots.reshape(rows, _DOTS_DOWN, columns, _DOTS_ACROSS)
    return _Cells((by_cell * _BRAILLE_BITS[:, None]).sum(axis=(1, 3)), styles, in_band)


def _traced(chart: Chart, mark: Line | Dots, rows: int, columns: int) -> tuple[Ints, Ints]:
    """The row and column of every dot on the mark."""
    kept = extremes(mark.y, _POINTS_PER_COLUMN * columns)
    points: Floats = np.column_stack([mark.x[kept], mark.y[kept]])
    if isinstance(mark, Line):
        if mark.origin:
            points = np.vstack([mark.origin, points])
        between = points[:-1] + np.linspace(0, 1, max(rows, columns))[:, None, None] * np.diff(points, axis=0)
        points = np.vstack([points, between.reshape(-1, 2)])
    x, y = points[~np.isnan(points).any(axis=1)].T
    row = (1 - chart.y.share(y)) * rows
    column = chart.x.share(x) * columns
    return row.astype(int).clip(0, rows - 1), column.astype(int).clip(0, columns - 1)


def _inside(chart: Chart, band: Band, rows: int, columns: int) -> Bools:
    """The cells whose middles lie in the band."""
    across = (np.arange(columns) + 0.5) / columns
    up = 1 - (np.arange(rows)[:, None] + 0.5) / rows
    x = chart.x.share(band.x)
    low = np.interp(across, x, chart.y.share(band.low), left=np.nan, right=np.nan)
    high = np.interp(across, x, chart.y.share(band.high), left=np.nan, right=np.nan)
    return np.asarray((low <= up) & (up <= high))
