"""A network drawn as its layers, top to bottom, with the shape that each hands on."""

from __future__ import annotations

from foretell.core.card import LayerCard, NetworkCard
from foretell.core.text import shortened
from foretell.errors import counted
from foretell.report.chart import BLUE, GREY, INK
from foretell.report.picture import Picture
from foretell.report.svg import label, tag

MOST_LAYERS = 60
_WIDTH, _BOX, _GAP, _EDGE = 360, 40, 26, 16


def diagram(card: NetworkCard) -> Picture:
    """Layers with weights are tinted. A very deep network is drawn without its middle."""
    layers: list[LayerCard] = list(card.layers)
    if (extra := len(layers) - MOST_LAYERS) > 0:
        skipped = slice(MOST_LAYERS // 2, MOST_LAYERS // 2 + extra + 1)
        layers[skipped] = [LayerCard("not drawn", f"{extra + 1:,} more layers", layers[skipped][-1].output)]
    parts = [
        label(card.name, _EDGE, 28, font_size=16, font_weight="bold", fill=INK),
        label(counted(card.parameters, "parameter"), _EDGE, 46, font_size=12, fill=GREY),
    ]
    for index, layer in enumerate(layers):
        parts.append(tag("g", _layer(layer), transform=f"translate({_EDGE} {60 + index * (_BOX + _GAP)})"))
    bottom = 60 + len(layers) * (_BOX + _GAP)
    parts.append(label("output", _WIDTH / 2, bottom + 14, font_size=12, fill=GREY, text_anchor="middle"))
    return Picture.framing("".join(parts), _WIDTH, bottom + 30)


def shape_text(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape)) or "1"


def _layer(layer: LayerCard) -> str:
    width = _WIDTH - 2 * _EDGE
    middle, tip = width / 2, _BOX + _GAP - 2
    fill, stroke = ("#e6f1f8", BLUE) if layer.parameters else ("#f6f7f9", "#aab2bb")
    parameters = counted(layer.parameters, "parameter") if layer.parameters else ""
    return (
        tag("rect", width=width, height=_BOX, rx=6, fill=fill, stroke=stroke)
        + label(shortened(layer.kind, 42), 12, 17, font_size=13, font_weight="bold", fill=INK)
        + label(shortened(layer.name, 28), 12, 32, font_size=11, fill=GREY)
        + label(parameters, width - 12, 32, font_size=11, fill=GREY, text_anchor="end")
        + tag("path", d=f"M{middle:g} {_BOX}V{tip}m-4 -6l4 6l4 -6", fill="none", stroke=GREY)
        + label(shape_text(layer.output), middle + 10, _BOX + 16, font_size=12, fill=INK)
    )
