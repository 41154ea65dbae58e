"""A list that keeps within the page's size, however many series there are."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, final

from foretell.core.arrays import Ints, even_indices
from foretell.core.text import printable, shortened
from foretell.report.charts.stacks import Stack
from foretell.report.page.document import Listing
from foretell.report.page.download import Download
from foretell.report.page.lists.packing import Values, packed_json, stencil
from foretell.report.page.lists.tree import Tree

Charting: TypeAlias = Callable[[Ints, float], Stack]  # from some tracks, and the share of the usual past to show

MOST_BYTES = 9_000_000  # of the list, its charts and the download, which leaves the rest of a 10 MB page room
MOST_ROW_BYTES = 2_500_000
FIRST_ROWS = 20  # that show at once, and without a script
_LONGEST_NAME = 120  # in cells
_PAST_SHARES = (1, 1 / 2, 1 / 4)  # tried in turn; with less, a chart would not show a season before its forecast
_SAMPLED = 200  # charts that are packed to guess the size of all
_TO_SPARE = 0.9  # of the room is planned for, since axes take some and a guess may be low


@final
@dataclass(frozen=True, kw_only=True)
class Rows:
    """Each sequence is by track."""

    order: Ints  # the tracks to list, first those that matter most
    names: Sequence[str]
    columns: Mapping[str, Sequence[str]]  # by heading; the script sorts by the number that a cell starts with
    flags: Mapping[int, str] = field(default_factory=dict)
    tree: Tree | None = None  # a parent comes before its children in `order`
    tie_breaker: str = ""  # the column that orders rows which are equal in another


def listing(rows: Rows, charting: Charting, download: Download, caption: str) -> Listing:
    order = rows.order
    packed_rows = _packed_rows(rows, order)
    while len(packed_rows) > MOST_ROW_BYTES:
        order = _fewer(order, MOST_ROW_BYTES / len(packed_rows))
        packed_rows = _packed_rows(rows, order)
    room = MOST_BYTES - len(packed_rows) - len(download.address)
    charted, share = _planned(charting, order, room)
    while True:
        stack = replace(charting(charted, share), shares_axes=True)
        values = Values(stack)
        layout = packed_json(values.layout())
        size = len(values.packed) + len(layout)
        if size <= room or len(charted) == 1:
            break
        charted = _fewer(charted, room / size)
    first = order[:FIRST_ROWS].tolist()
    return Listing(
        names=["Series", *rows.columns],
        first_rows=[[_name(rows.names[track]), *(cells[track] for cells in rows.columns.values())] for track in first],
        count=len(order),
        is_tree=rows.tree is not None,
        caption=" ".join([caption, *_limits(len(rows.order), len(order), len(charted), share)]),
        download=download,
        stencil=stencil(stack),
        packed={"rows": packed_rows, "layout": layout, "values": values.packed},
    )


def _planned(charting: Charting, order: Ints, room: int) -> tuple[Ints, float]:
    """Charts show less of the past before any series goes without one."""
    sample = order[even_indices(len(order), _SAMPLED)]
    for share in _PAST_SHARES:
        size = len(Values(charting(sample, share)).packed) * len(order) / len(sample)
        if size <= _TO_SPARE * room:
            return order, share
    return _fewer(order, room / size), share


def _fewer(order: Ints, share: float) -> Ints:
    return order[: max(int(_TO_SPARE * share * len(order)), 1)]


def _packed_rows(rows: Rows, order: Ints) -> str:
    tracks = order.tolist()
    headings = list(rows.columns)
    content = {
        "names": [_name(rows.names[track]) for track in tracks],
        "columns": [[cells[track] for track in tracks] for cells in rows.columns.values()],
        "flags": [rows.flags.get(track, "") for track in tracks],
        "tieBreaker": headings.index(rows.tie_breaker) if rows.tie_breaker else 0,
    }
    if rows.tree:
        places = {track: place for place, track in enumerate(tracks)}
        content["tree"] = {
            "parents": [places.get(parent, -1) for parent in rows.tree.parents[order].tolist()],
            "labels": [_name(rows.tree.labels[track]) for track in tracks],
            "splits": rows.tree.splits[order].tolist(),
            "splitNames": list(map(_name, rows.tree.split_names)),
        }
    return packed_json(content)


def _name(text: str) -> str:
    return printable(shortened(text, _LONGEST_NAME))


def _limits(count: int, listed: int, charted: int, share: float) -> list[str]:
    limits = []
    if listed < count:
        limits.append(f"To keep this page small, the list leaves out {count - listed:,} series of the {count:,}.")
    if share < 1:
        limits.append("With so many values, the list's charts show less of the past.")
    if charted < listed:
        limits.append(f"Charts are here for the first {charted:,} series; --plot with --plot-series draws any other.")
    return limits
