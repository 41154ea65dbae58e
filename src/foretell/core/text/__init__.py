"""Users' text, made fit to compare, or to stand in a message, a terminal or a page."""

from __future__ import annotations

import re
import unicodedata

# Control characters, and the bytes of a file name that could not be decoded.
_NOWHERE = "\x00-\x1f\x7f-\x9f\ud800-\udfff"
_NOT_IN_XML = re.compile(f"[{_NOWHERE}\ufffe\uffff]")
_NOT_ON_TERMINAL = re.compile(f"[{_NOWHERE}\u2028-\u202e\u2066-\u2069]")  # with the marks that break or reorder lines
INVISIBLE = "[\u00ad\u200b\u200e\u200f\u2060\ufeff]"  # a soft hyphen, and marks of no width that pasting brings along
_INVISIBLE = re.compile(INVISIBLE)
_UNDECODED = re.compile("[\udc80-\udcff]+")


def decoded(text: str) -> str:
    """Bytes of an argument that the locale could not decode are taken as UTF-8."""
    return _UNDECODED.sub(lambda run: run[0].encode(errors="surrogateescape").decode(errors="surrogateescape"), text)


def folded(name: str) -> str:
    """Without differences of case, spacing or Unicode form."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", _INVISIBLE.sub("", name))
    return " ".join(name.casefold().split())


def printable(text: object, *, terminal: bool = False) -> str:
    """A character that cannot be shown becomes a space on a page or a picture, and its escape on a terminal."""
    if terminal:
        return _NOT_ON_TERMINAL.sub(lambda found: ascii(found[0]).strip("'"), decoded(str(text)))
    return _NOT_IN_XML.sub(" ", str(text))


def shortened(text: str, cells: int = 60) -> str:
    """At most this wide, where a Chinese character counts as two. The default suits a quotation in a message."""
    if 2 * len(text) <= cells:
        return text
    from rich.cells import cell_len, set_cell_size  # slow to load, and most runs have no long text

    if cell_len(text) <= cells:
        return text
    return set_cell_size(text, cells - 1).rstrip() + "…"
