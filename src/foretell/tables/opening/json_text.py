"""JSON: records, rows or columns, alone or inside the envelope that a web service puts around them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from foretell.errors import DataError, listed
from foretell.tables.cells.kinds import kind_of

_NOT_SPACE = re.compile(r"\S")
_QUOTED_CHARACTERS = 20  # of what is not JSON
_RIVAL_SHARE = 0.25  # of the largest table's size; anything smaller beside it is taken for metadata


def table_in_json(text: str, source: str, sheet: str | None) -> Any:
    """A frame, a Series or a list. `sheet` is the key to take where an object holds several tables."""
    try:
        return _table_in(_decoded(text), source, sheet)
    except DataError:
        raise
    except json.JSONDecodeError as error:
        cell = text[error.pos : error.pos + _QUOTED_CHARACTERS]
        raise DataError(f"{source}, line {error.lineno}: {cell!r} is not JSON ({error.msg}). Correct it.") from None
    except (RecursionError, ValueError, TypeError) as error:
        raise DataError(f"{source} is JSON, but not a table ({error}). Give a list of records.") from None


def _decoded(text: str) -> Any:
    """One value, or a list where there are several in a row, as in JSON lines."""
    decoder = json.JSONDecoder()
    values = []
    position = 0
    while found := _NOT_SPACE.search(text, position):
        value, position = decoder.raw_decode(text, found.start())
        values.append(value)
    return values[0] if len(values) == 1 else values


def _table_in(content: Any, source: str, sheet: str | None) -> Any:
    if isinstance(content, list):
        match content:
            case [dict(), list() as records]:  # a page's particulars, and then its records
                return _table_in(records, source, sheet)
        return pd.json_normalize(content) if all(isinstance(row, dict) for row in content) else content
    if {"columns", "data"} <= content.keys():
        return pd.DataFrame(content["data"], content.get("index"), content["columns"])
    key = _key_of_table(content, source, sheet)
    if key is not None:
        return _table_in(content[key], source, sheet)
    frame = pd.DataFrame(content) if _any_nested(content.values()) else pd.Series(content)
    if isinstance(frame, pd.DataFrame) and all(kind_of(key) == "date" for key in content):
        frame = frame.T
    keyed_by_row_number = "0" in frame.index
    return frame.reset_index(drop=True) if keyed_by_row_number else frame


def _key_of_table(content: dict[str, Any], source: str, sheet: str | None) -> str | None:
    """The member of an envelope that holds the table. None where the object is the table itself."""
    sizes = {key: len(str(item)) for key, item in content.items() if _any_nested(_members(item))}
    if not sizes:
        return None
    if sheet in sizes:
        return sheet
    largest = max(sizes.values())
    keys = [key for key, size in sizes.items() if size > _RIVAL_SHARE * largest]
    if len(keys) > 1:
        raise DataError(f"{source} has several tables: {listed(keys)}. Choose one with --sheet.")
    return keys[0]


def _members(item: Any) -> Iterable[Any]:
    if isinstance(item, dict):
        return item.values()
    return item if isinstance(item, list) else ()


def _any_nested(items: Iterable[Any]) -> bool:
    return any(isinstance(item, dict | list) for item in items)
