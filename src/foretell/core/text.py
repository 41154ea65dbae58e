"""Users' text, made fit to stand in a message, a terminal or a page."""

from __future__ import annotations


def shortened(text: str, cells: int = 60) -> str:
    """At most this wide, where a Chinese character counts as two. The default suits a quotation in a message."""
    if 2 * len(text) <= cells:
        return text
    from rich.cells import cell_len, set_cell_size  # slow to load, and most runs have no long text

    if cell_len(text) <= cells:
        return text
    return set_cell_size(text, cells - 1).rstrip() + "…"
