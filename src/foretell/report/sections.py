"""The parts that a forecast's page and a curve's page share."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.metadata import version

from foretell.core.card import NetworkCard
from foretell.errors import counted
from foretell.report import networks
from foretell.report.diagram import diagram, shape_text
from foretell.report.document import Block, Facts, Grid, Network
from foretell.report.text import percent

MOST_ROWS = 200  # of a layer table


def network_section(cards: dict[str, NetworkCard], *, folded: bool = False) -> list[Block]:
    blocks: list[Block] = []
    for name, card in cards.items():
        rows = [(each.name, each.kind, shape_text(each.output), f"{each.parameters:,}") for each in card.layers]
        cut = f" The table has the first {MOST_ROWS} layers of {len(rows):,}." * (len(rows) > MOST_ROWS)
        caption = f"{counted(card.parameters, 'parameter')} in all. Shapes are for one example."
        caption += f" Layers stand in the order that they run; branches are not drawn.{cut}"
        table = Grid("", ("Layer", "Kind", "Output", "Parameters"), rows[:MOST_ROWS], caption, words=2, tall=True)
        blocks.append(Network(name, diagram(card), table, folded))
    return [*networks.training(cards), *blocks]


def origin(command: str, seed: int, **facts: str) -> Facts:
    """How a run was made."""
    known = {"Command": command, **facts, "Seed": str(seed), "Version": f"foretell {version('foretell')}"}
    return Facts({name: value for name, value in known.items() if value})


def weights_grid(weights: Mapping[str, float]) -> list[Grid]:
    heaviest_first = sorted(weights.items(), key=lambda member: -member[1])
    rows = [(name, percent(weight)) for name, weight in heaviest_first if weight >= 0.005]
    caption = "The result is a weighted mean of these models."
    return [Grid("The ensemble's weights", ("Model", "Weight"), rows, caption)] if rows else []
