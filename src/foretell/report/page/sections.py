"""The parts that the pages share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version

from foretell.core.calendar import Calendar
from foretell.core.card import NetworkCard
from foretell.core.history import History
from foretell.core.text import shortened
from foretell.errors import counted
from foretell.report.charts import networks
from foretell.report.draw.chart import Chart
from foretell.report.draw.diagram import diagram, shape_text
from foretell.report.page.document import LONGEST_NAME, Block, Facts, Grid, Network
from foretell.report.summary import main_members
from foretell.report.text import percent

# Longer tables would not be read, and only add to the page's size.
MOST_RESULT_ROWS = 60
MOST_LAYER_ROWS = 200
_MOST_NAMED_TARGETS = 3  # in a title; more are counted


def time_heading(history: History, calendar: Calendar) -> str:
    """For times on this calendar. The data's own name, such as "month", would be wrong for sums by quarter."""
    return history.schema.time if calendar.duration == history.calendar.duration else calendar.period.capitalize()


def subject_of(history: History, subtotals: int = 0) -> str:
    """What a page is about, for its title. So many of the history's series are subtotals."""
    targets = history.schema.targets
    subject = f"{len(targets):,} columns"
    if len(targets) <= _MOST_NAMED_TARGETS:
        subject = shortened(", ".join(targets), LONGEST_NAME)
    if len(history) == 1:
        return subject
    series = f"{len(history) - subtotals:,} series"
    if subtotals:
        series += f" and {counted(subtotals, 'subtotal')}"
    return series if subject == "value" else f"{subject} in {series}"  # a column with no name is called "value"


def with_lead(charts: Sequence[Chart]) -> tuple[list[Chart], list[Chart]]:
    """The first at full width, to lead a page, and the others."""
    return [replace(chart, small=False) for chart in charts[:1]], list(charts[1:])


def first_rows_remark(count: int) -> str:
    """For the caption of a table of results with this many rows. Empty if it shows them all."""
    if count <= MOST_RESULT_ROWS:
        return ""
    return f"These are the first {MOST_RESULT_ROWS} of {count:,}."


def network_section(cards: dict[str, NetworkCard], *, folded: bool = False) -> list[Block]:
    layers = [Network(name, diagram(card), _layer_grid(card), folded) for name, card in cards.items()]
    return [*networks.training(cards), *layers]


def origin(command: str, seed: int | None = None, **facts: str) -> Facts:
    """How a run was made."""
    known = {
        "Command": command,
        **facts,
        "Seed": "" if seed is None else str(seed),
        "Version": f"foretell {version('foretell')}",
    }
    return Facts({name: value for name, value in known.items() if value})


def weights_grid(weights: Mapping[str, float]) -> list[Grid]:
    rows = [(name, percent(weight)) for name, weight in main_members(weights).items()]
    caption = "The result is a weighted mean of these models."
    return [Grid("The ensemble's weights", ("Model", "Weight"), rows, caption)] if rows else []


def _layer_grid(card: NetworkCard) -> Grid:
    rows = [(each.name, each.kind, shape_text(each.output), f"{each.parameters:,}") for each in card.layers]
    caption = (
        f"{counted(card.parameters, 'parameter')} in all. Shapes are for one example. "
        "Layers stand in the order that they run; branches are not drawn."
    )
    if len(rows) > MOST_LAYER_ROWS:
        caption += f" The table has the first {MOST_LAYER_ROWS} layers of {len(rows):,}."
    return Grid("", ("Layer", "Kind", "Output", "Parameters"), rows[:MOST_LAYER_ROWS], caption, words=2, tall=True)
