"""A column of times from several files, which may each write them in their own way."""

from __future__ import annotations

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from foretell.core.arrays import Ints
from foretell.errors import DataError
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import as_text, is_text
from foretell.tables.cells.dates import DECIMAL, read_stamps
from foretell.tables.cells.formats import normalised, parse
from foretell.tables.cells.stamps import Stamps

_Piece = tuple[Ints, Stamps]  # some rows, and their times


def stamps_by_style(cells: Cells, name: str, date_format: str | None, preferred: str | None) -> Stamps:
    """As `read_stamps`. Files whose times look alike are read together, as a short one may not show day from month."""
    if not cells.files or not is_text(cells.columns[name]):
        return read_stamps(cells, name, date_format, preferred)
    groups: dict[str, list[Ints]] = {}
    for rows in cells.rows_by_file().values():
        groups.setdefault(_look(_example(cells, name, rows)), []).append(rows)
    formats = {
        look: date_format if _fits(cells, name, files[0], date_format) else None for look, files in groups.items()
    }
    if not any(formats.values()):  # a format that fits no file is refused, as it is for one
        formats = dict.fromkeys(groups, date_format)
    pieces = [piece for look, files in groups.items() for piece in _read(cells, name, files, formats[look], preferred)]
    return pieces[0][1] if len(pieces) == 1 else _joined(cells, name, pieces)


def _example(cells: Cells, name: str, rows: Ints) -> pa.Array:
    """From the middle of a file, clear of any total."""
    return as_text(cells.columns[name].slice(int(rows[(len(rows) - 1) // 2]), 1))


def _look(example: pa.Array) -> str:
    """Such as 9/9/Y, the same for any day and time of day."""
    text = example[0].as_py()
    if re.fullmatch(DECIMAL, text):
        return "number"
    date = re.sub(r"[ T]+[0-9]+:.*", "", text)
    return re.sub("[0-9]+", "9", re.sub("[0-9]{4}", "Y", re.sub(r"[^\W0-9]+\.?", "a", date)))


def _fits(cells: Cells, name: str, rows: Ints, date_format: str | None) -> bool:
    if date_format is None:
        return False
    return not np.isnat(parse(normalised(_example(cells, name, rows)), date_format).times).all()


def _read(cells: Cells, name: str, files: list[Ints], date_format: str | None, preferred: str | None) -> list[_Piece]:
    """Together, unless each file alone gives more times: one may have the day first, and another the month."""

    def read(rows: Ints) -> _Piece:
        return rows, read_stamps(cells.take(rows), name, date_format, preferred)

    try:
        together = [read(np.concatenate(files))]
    except DataError as error:
        with suppress(DataError):
            return list(map(read, files))
        raise error from None
    if _count_timeless(together):
        with suppress(DataError):
            return min(together, list(map(read, files)), key=_count_timeless)
    return together


def _count_timeless(pieces: list[_Piece]) -> int:
    return sum(int(np.isnan(stamps.values)[stamps.codes].sum()) for _, stamps in pieces)


def _joined(cells: Cells, name: str, pieces: list[_Piece]) -> Stamps:
    _require_one_kind(cells, name, pieces)
    parts = [stamps for _, stamps in pieces]
    values = np.concatenate([stamps.values for stamps in parts])
    offsets = np.concatenate(
        [np.zeros(len(each.values), int) if each.offsets is None else each.offsets for each in parts]
    )
    # Several files may have one time, and it has to have one code.
    merged = pd.Series(offsets).groupby([values, offsets], dropna=False).ngroup().to_numpy()
    _, firsts = np.unique(merged, return_index=True)
    codes = np.empty(len(cells), np.int64)
    before = 0
    for rows, stamps in pieces:
        codes[rows] = merged[before + stamps.codes]
        before += len(stamps.values)
    latest = parts[-1]  # whose format newer data is the likeliest to have
    return Stamps(
        values=values[firsts],
        codes=codes,
        date_format=latest.date_format,
        offsets=None if latest.offsets is None else offsets[firsts],
    )


def _require_one_kind(cells: Cells, name: str, pieces: list[_Piece]) -> None:
    first_rows, first = pieces[0]
    for rows, stamps in pieces:
        if _kind(stamps) != _kind(first):
            other = f"{cells.place(int(first_rows[0]))} has {_kind(first)}"
            raise cells.error(name, int(rows[0]), f"is {_kind(stamps)}, and {other}. Save the files alike.")


def _kind(stamps: Stamps) -> str:
    if not stamps.dated:
        return "a step"
    return "a time with no zone" if stamps.offsets is None else "a time with a zone"
