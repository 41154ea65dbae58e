"""A network drawn as its layers, top to bottom, with the shape that each hands on. Lengths are in pixels."""

from __future__ import annotations

from collections.abc import Sequence

from foretell.core.card import LayerCard, NetworkCard
from foretell.core.text import shortened
from foretell.errors import counted
from foretell.report.draw.chart import BLUE, GREY, INK
from foretell.report.draw.picture import Picture
from foretell.report.draw.svg import AXIS_COLOUR, label, tag

MOST_LAYERS = 60  # more make a picture too tall to take in
_WIDTH = 360
_MARGIN = 16
_HEADING_HEIGHT = 60
_FOOT_HEIGHT = 30
_BOX_WIDTH = _WIDTH - 2 * _MARGIN
_BOX_HEIGHT = 40
_PADDING = 12  # inside a box
_LAYER_HEIGHT = _BOX_HEIGHT + 26  # a box and the arrow under it
_KIND_CELLS = 42  # as many as fit across a box
_NAME_CELLS = 28  # and beside the count of parameters
_TINT = "#e6f1f8"
_NO_TINT = "#f6f7f9"


def diagram(card: NetworkCard) -> Picture:
    """Layers with weights are tinted. A very deep network is drawn without its middle."""
    layers = _drawn_layers(card.layers)
    parts = [
        label(card.name, x=_MARGIN, y=28, font_size=16, font_weight="bold", fill=INK),
        label(counted(card.parameters, "parameter"), x=_MARGIN, y=46, font_size=12, fill=GREY),
    ]
    top = _HEADING_HEIGHT
    for layer in layers:
        parts.append(tag("g", _box(layer) + _arrow(layer), transform=f"translate({_MARGIN} {top})"))
        top += _LAYER_HEIGHT
    parts.append(label("output", x=_WIDTH / 2, y=top + 14, font_size=12, fill=GREY, text_anchor="middle"))
    return Picture.framing("".join(parts), _WIDTH, top + _FOOT_HEIGHT)


def shape_text(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape)) or "1"


def _drawn_layers(layers: Sequence[LayerCard]) -> Sequence[LayerCard]:
    if len(layers) <= MOST_LAYERS:
        return layers
    skipped = len(layers) - MOST_LAYERS + 1  # one box stands for them
    start = MOST_LAYERS // 2
    stop = start + skipped
    stand_in = LayerCard("not drawn", f"{skipped:,} more layers", layers[stop - 1].output)
    return [*layers[:start], stand_in, *layers[stop:]]


def _box(layer: LayerCard) -> str:
    fill = _TINT if layer.parameters else _NO_TINT
    stroke = BLUE if layer.parameters else AXIS_COLOUR
    parameters = counted(layer.parameters, "parameter") if layer.parameters else ""
    return (
        tag("rect", width=_BOX_WIDTH, height=_BOX_HEIGHT, rx=6, fill=fill, stroke=stroke)
        + label(shortened(layer.kind, _KIND_CELLS), x=_PADDING, y=17, font_size=13, font_weight="bold", fill=INK)
        + label(shortened(layer.name, _NAME_CELLS), x=_PADDING, y=32, font_size=11, fill=GREY)
        + label(parameters, x=_BOX_WIDTH - _PADDING, y=32, font_size=11, fill=GREY, text_anchor="end")
    )


def _arrow(layer: LayerCard) -> str:
    """Down to just short of the next box, with the shape of the output beside it."""
    middle = _BOX_WIDTH / 2
    shaft = f"M{middle:g} {_BOX_HEIGHT}V{_LAYER_HEIGHT - 2}"
    head = "m-4 -6l4 6l4 -6"
    shape = label(shape_text(layer.output), x=middle + 10, y=_BOX_HEIGHT + 16, font_size=12, fill=INK)
    return tag("path", d=shaft + head, fill="none", stroke=GREY) + shape
