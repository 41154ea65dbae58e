"""A list's rows and its charts' values, small enough for a page to carry thousands. The scripts unpack them.

Everything about a chart but its lines is drawn here: the script gets each distinct axis as SVG, and only places points.
"""

from __future__ import annotations

import base64
import json
import sys
import zlib
from typing import Any, final

import numpy as np
import pandas as pd

from foretell.core.arrays import Floats, Ints
from foretell.core.text import printable
from foretell.report.charts.stacks import Stack
from foretell.report.draw.axes import Axis
from foretell.report.draw.chart import Chart, Dots, Mark, heights
from foretell.report.draw.svg import FAR, LONE_BANDS_ACROSS, Plot
from foretell.report.text import LEAST_WITH_EXPONENT, PLAIN_PLACES, dates, finer, in_units

CHART_HEIGHT = 240  # in pixels
_MOST_DIGITS = 14  # of a packed value, so that differences of differences are still exact in a script's numbers
_COMPRESSION = 4  # zlib's level; a higher one makes a smaller page, and takes longer


def packed_json(content: Any) -> str:
    return _packed(json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode())


def stencil(stack: Stack) -> Chart:
    """The chart that the script copies and fills in."""
    marks = stack.marks_of(0)
    return Chart(title="", x=stack.x_axis(0), y=stack.y_axis(0), marks=marks, height=CHART_HEIGHT)


@final
class Values:
    """The points of a stack's marks as whole numbers, in arrays of (layers, charts, points)."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._bytes = bytearray()
        by_x: dict[int, list[Mark]] = {}
        for mark in stack.marks:
            by_x.setdefault(id(mark.x), []).append(mark)
        ticks = np.unique(np.concatenate([pd.unique(marks[0].x.ravel()) for marks in by_x.values()]))
        self._ticks = ticks[~np.isnan(ticks)]
        self._locations: dict[int, dict[str, Any]] = {}  # of each mark, by its `id`
        self._groups = [self._group(number, marks) for number, marks in enumerate(by_x.values())]
        self.packed = _packed(self._bytes)

    def layout(self) -> dict[str, Any]:
        """What the script needs to draw from the values."""
        stack = self._stack
        chart = stencil(stack)
        caption_numbers, captions = pd.factorize(np.array(stack.full_captions, object))
        marks = [
            self._locations[id(mark)] | {"label": printable(mark.label)} | _shape(drawn)
            for mark, drawn in zip(stack.marks, chart.marks, strict=True)
        ]
        return {
            "count": len(stack),
            "ticks": self._ticks.astype(np.int64).tolist(),
            "times": dates(stack.calendar, self._ticks),
            "groups": self._groups,
            "marks": marks,
            "legend": [chart.marks.index(mark) for mark in chart.legend],
            "captions": {"all": list(map(printable, captions)), "of": caption_numbers.tolist()},
            "across": _x_axes(stack, chart),
            "up": _y_axes(stack, chart),
            "drawing": {"width": Plot(chart).width, "height": CHART_HEIGHT, "far": FAR, "lone": LONE_BANDS_ACROSS},
            "plain": [PLAIN_PLACES.start, PLAIN_PLACES.stop],
        }

    def _group(self, number: int, marks: list[Mark]) -> dict[str, Any]:
        """Of marks that are read together. An array that two of them draw, as a line and as dots, is kept once."""
        arrays = {id(values): values for mark in marks for values in heights(mark)}
        for mark in marks:
            self._locations[id(mark)] = {
                "group": number,
                "layers": [list(arrays).index(id(each)) for each in heights(mark)],
            }
        layers = np.stack(list(arrays.values()))
        places = _places_of(layers, finer(self._stack.places[:, None], np.moveaxis(layers, 0, -1)))
        x = marks[0].x
        return {
            "ticks": self._added(np.where(np.isnan(x), -1, self._ticks.searchsorted(x))[None]),
            "places": self._added(places),
            "gaps": self._added(np.isnan(layers)),
            "units": self._added(np.nan_to_num(in_units(layers, places)).round()),
        }

    def _added(self, numbers: Any) -> dict[str, Any]:
        """Differences along layers and points, with the sign as their last bit, a byte of all of them at a time."""
        steps = np.diff(np.diff(numbers.astype(np.int64), axis=0, prepend=0), axis=2, prepend=0)
        codes = 2 * np.abs(steps) - (steps < 0)
        width = (int(codes.max()).bit_length() + 7) // 8
        start = len(self._bytes)
        self._bytes += codes.astype("<u8").reshape(-1, 1).view(np.uint8)[:, :width].T.tobytes()
        return {"start": start, "width": width, "shape": numbers.shape}


def _places_of(values: Floats, shared: Ints) -> Ints:
    """Those to which `to_place` writes them, as far as a packed value has digits."""
    sizes = np.fmax(np.abs(values), sys.float_info.min)
    places = np.where((shared >= PLAIN_PLACES.stop) & (sizes < LEAST_WITH_EXPONENT), 0, shared)
    return np.maximum(places, np.ceil(np.log10(sizes)).astype(np.int64) - _MOST_DIGITS)


def _shape(mark: Mark) -> dict[str, Any]:
    if isinstance(mark, Dots):
        return {"kind": "Dots", "radius": mark.radius}
    return {"kind": type(mark).__name__, "joined": getattr(mark, "origin", None) is not None}


def _x_axes(stack: Stack, chart: Chart) -> dict[str, Any]:
    examples, numbers = _distinct(stack.firsts, stack.lasts, np.nan_to_num(stack.shaded, nan=np.inf))
    plots = [_plot(stack.x_axis(index), chart.y, stack.shade(index)) for index in examples]
    return {"all": [[plot.chart.x.low, plot.chart.x.high, plot.bottom, plot.x_axis()] for plot in plots], "of": numbers}


def _y_axes(stack: Stack, chart: Chart) -> dict[str, Any]:
    examples, numbers = _distinct(*stack.extents.T)
    plots = [_plot(chart.x, stack.y_axis(index)) for index in examples]
    return {"all": [[plot.chart.y.low, plot.chart.y.high, plot.left, plot.y_axis()] for plot in plots], "of": numbers}


def _plot(x: Axis, y: Axis, shaded: tuple[float, str] | None = None) -> Plot:
    return Plot(Chart(title="", x=x, y=y, marks=(), shaded=shaded), height=CHART_HEIGHT)


def _distinct(*columns: Floats | Ints) -> tuple[list[int], list[int]]:
    """An example of each distinct row, and the number of each row's example."""
    _, examples, numbers = np.unique(np.column_stack(columns), axis=0, return_index=True, return_inverse=True)
    return examples.tolist(), numbers.ravel().tolist()


def _packed(content: bytes | bytearray) -> str:
    return base64.b64encode(zlib.compress(content, _COMPRESSION)).decode()
