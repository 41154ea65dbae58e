"""JSON: records, rows or columns, alone or inside the envelope that a web service puts around them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from foretell.errors import DataError, listed
from foretell.tables.opening.kinds import kind_of

_NOT_SPACE = re.compile(r"\S")


def table_in_json(text: str, source: str, sheet: str | None) -> Any:
    """A frame, a Series or a list. `sheet` is the key to take where an object holds several tables."""
    decoder, position, values = json.JSONDecoder(), 0, []
    try:
        while found := _NOT_SPACE.search(text, position):  # JSON lines are several values in a row
            value, position = decoder.raw_decode(text, found.start())
            values.append(value)
        return _table_in(values[0] if len(values) == 1 else values, source, sheet)
    except DataError:
        raise
    except json.JSONDecodeError as error:
        cell = text[error.pos : error.pos + 20]
        raise DataError(f"{source}, line {error.lineno}: {cell!r} is not JSON ({error.msg}). Correct it.") from None
    except (RecursionError, ValueError, TypeError) as error:
        raise DataError(f"{source} is JSON, but not a table ({error}). Give a list of records.") from None


def _table_in(content: Any, source: str, sheet: str | None) -> Any:
    if isinstance(content, list):
        if [type(item) for item in content[:3]] == [dict, list]:  # a page's particulars, and then its records
            return _table_in(content[1], source, sheet)
        return pd.json_normalize(content) if all(isinstance(row, dict) for row in content) else content
    if {"columns", "data"} <= content.keys():
        return pd.DataFrame(content["data"], content.get("index"), content["columns"])
    sizes = {key: len(str(item)) for key, item in content.items() if _nests(_members(item))}
    if sheet in sizes:
        return _table_in(content[sheet], source, sheet)
    if sizes:
        largest = max(sizes.values())
        key, *rivals = (key for key, size in sizes.items() if size > largest / 4)
        if rivals:
            raise DataError(f"{source} has several tables: {listed([key, *rivals])}. Choose one with --sheet.")
        return _table_in(content[key], source, sheet)
    frame = pd.DataFrame(content) if _nests(content.values()) else pd.Series(content)
    if isinstance(frame, pd.DataFrame) and all(kind_of(key) == "date" for key in content):
        frame = frame.T
    return frame.reset_index(drop=True) if "0" in frame.index else frame


def _members(item: Any) -> Iterable[Any]:
    return item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()


def _nests(items: Iterable[Any]) -> bool:
    return any(isinstance(item, dict | list) for item in items)
