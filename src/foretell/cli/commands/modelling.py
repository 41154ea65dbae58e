"""The commands that can show a model's insides: curve, models and describe."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import foretell
from foretell.cli import options as o
from foretell.cli.call import Call
from foretell.cli.commands.declaring import command
from foretell.cli.screen import write_lines

if TYPE_CHECKING:
    from foretell.api.describe import Description


@command(
    o.DATA,
    o.CURVE,
    o.pick(o.MODEL, "model"),
    o.pick(o.NUMBERS, "level", "quantiles", "floor"),
    o.pick(o.OUTPUT, "out", "plot", "report", "quiet"),
    o.CURVE_PICTURE,
    o.LAYERS,
    o.pick(o.READING, "sheet", "encoding", "separator", "decimal", "missing"),
    o.pick(o.RUNNING, "seed", "time_limit", "device", "workers"),
)
def curve(call: Call) -> None:
    """Fit a curve through points, and estimate y between them."""
    layers = _take_layers(call)
    result = call.run(foretell.fit_curve)
    described = () if layers is None else _described(foretell.describe(result), layers)
    call.deliver(result)
    write_lines(described, sys.stderr)  # standard output is the table's


@command()
def models(call: Call) -> None:
    """List every model."""
    from foretell.catalog import presets

    entries = presets()
    width = max(map(len, entries))
    write_lines((f"{name:{width}}  {entry.summary}" for name, entry in entries.items()), sys.stdout)


@command(o.SUBJECT, o.LAYERS, o.DESCRIBE)
def describe(call: Call) -> None:
    """Show a model's layers, shapes and parameter counts."""
    layers = _take_layers(call)
    description = foretell.describe(call.options.pop("subject"), **call.options)
    described = _described(description, layers)
    call.write("diagram", description.diagram)
    write_lines(described, sys.stdout)


def _take_layers(call: Call) -> Sequence[str] | None:
    """The layers whose weights are wanted: None for none, and empty for all."""
    every = call.options.pop("weights", False)
    layers = call.options.pop("layer", ())
    return layers if every or layers else None


def _described(description: Description, layers: Sequence[str] | None) -> list[str]:
    from foretell.cli.tables import weights_text

    lines = repr(description).split("\n")
    if layers is not None:
        lines += weights_text(description.weights(*layers))
    return lines
