"""Which columns name the series, and which series each row is of."""

from __future__ import annotations

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foretell.core.arrays import Ints
from foretell.core.calendar import Times
from foretell.tables.cells import Cells, as_text, distinct, is_text, matching, unguarded, words_of
from foretell.tables.numbers import is_numeric
from foretell.tables.options import ReadOptions
from foretell.tables.times.dates import Stamps, evenness
from foretell.tables.words import CUSTOMARY, ID_NAMES


def id_columns(cells: Cells, free: list[str], stamps: Stamps | None, options: ReadOptions) -> tuple[str, ...]:
    """Those that the user named, or else those of the free columns that the table needs to make sense."""
    if options.id == ("none",) and cells.lookup("none") is None:
        return ()
    if options.id:
        return tuple(cells.find(name, "--id") for name in options.id)
    if customary := [name for name, _, _ in CUSTOMARY if name in free]:
        return (customary[0],)
    free = [name for name in free if not pa.types.is_nested(cells.columns[name].type)]
    named = [name for name in free if _is_id_name(name)][:8]
    texts = [name for name in free[:30] if is_text(cells.columns[name]) and not is_numeric(cells, name, options)]
    labels = sorted(dict.fromkeys(named + texts), key=lambda name: name in options.static)[:8]
    labels.sort(key=lambda name: bool(matching(as_text(cells.sample(name)), "").any()))  # a blank names no series
    if stamps is None:
        return tuple(name for name in labels if _in_blocks(cells, name))[:1]
    if len(stamps.values) < 0.97 * len(cells):
        whole = [name for name in free[:3] if name not in labels and len(free) > 1 and is_whole(cells, name)]
        if found := _telling_apart(cells, labels, whole, stamps, options):
            return found
    return tuple(name for name in named if _evens_out(cells, name, stamps))[:1]


def is_whole(cells: Cells, name: str) -> bool:
    return bool(matching(as_text(cells.sample(name)), "[0-9]{1,15}").all())


def series_of(cells: Cells, ids: tuple[str, ...]) -> tuple[Ints, pd.DataFrame]:
    """Each row's series, and the ids of the series in their order and in their own types."""
    if not ids:
        return np.zeros(len(cells), np.int32), pd.DataFrame(index=range(1))
    parts = dict(zip(ids, (_labels_of(cells, name, len(ids) == 1) for name in ids), strict=True))
    series = _combined([codes for _, codes in parts.values()])
    rows = np.empty(series.max() + 1, np.int64)
    rows[series] = np.arange(len(series), dtype=np.int32)
    return series, pd.DataFrame({name: labels.take(codes[rows]) for name, (labels, codes) in parts.items()})


def _labels_of(cells: Cells, name: str, alone: bool) -> tuple[pd.Index[Any], Ints]:
    """An id column's sorted labels, and each row's index among them. A file's plain whole numbers become numbers."""
    column = cells.columns[name]
    if pa.types.is_nested(column.type):
        raise cells.error(name, 0, "cannot name a series. Give --id a column of text or numbers.")
    values, codes = distinct(column, trim=cells.from_text)
    empty = matching(as_text(values), "|nan" if pa.types.is_floating(values.type) else "")
    if empty.any() and (alone or not is_text(values) or values.null_count):  # a country need not have a province
        raise cells.error(name, int(empty[codes].argmax()), "names no series. Fill in the id, or remove the row.")
    if is_text(values) and cells.from_text:
        values = values.cast(pa.int64()) if matching(values, "0|-?[1-9][0-9]{0,17}").all() else unguarded(values)
    ranks, labels = pd.factorize(values.to_pandas(), sort=True)
    if pa.types.is_dictionary(column.type) and not cells.from_text:
        labels = pd.CategoricalIndex(labels)
    return pd.Index(labels), ranks.astype(np.int32)[codes]


def _is_id_name(name: str) -> bool:
    words = [word for word in words_of(name) if word not in ("name", "no", "nbr", "number")]
    return bool(words) and words[-1] in ID_NAMES


def _in_blocks(cells: Cells, name: str) -> bool:
    """With no time, an id shows in unbroken runs of rows, or in rows that take turns under a name like "item"."""
    values, codes = distinct(cells.columns[name])
    count = len(values)
    unbroken = np.count_nonzero(np.diff(codes)) + 1 == count
    in_turns = _is_id_name(name) and (codes[count:] == codes[:-count]).all()
    return bool(1 < count <= len(cells) / 3 and (unbroken or in_turns) and not matching(as_text(values), "").any())


def _telling_apart(
    cells: Cells, labels: list[str], whole: list[str], stamps: Stamps, options: ReadOptions
) -> tuple[str, ...]:
    """The fewest columns that leave each series one row for a time, a few slips aside."""
    codes_of = {name: distinct(cells.columns[name])[1] for name in labels + whole}
    varied = [name for name, codes in codes_of.items() if 0 < codes.max() < len(cells) / 1.5]
    left: dict[tuple[str, ...], float] = {}  # the share of the repeated times that still repeat
    for names in (names for size in (1, 2, 3) for names in combinations(varied, size)):
        series = _combined([codes_of[name] for name in names])
        count = int(series.max()) + 1
        # Amounts, or the customers of orders that are to be summed, can tell rows apart too, but leave mostly gaps.
        least = 0.5 if set(names) & set(whole) else 0.15 if options.duplicates else 0.0
        if least * count * len(stamps.values) < len(cells) and count <= len(cells) / 1.5:
            keys = np.sort(series.astype(np.int64) * len(stamps.values) + stamps.codes)
            left[names] = (keys[1:] == keys[:-1]).sum() / (len(cells) - len(stamps.values))
            if left[names] <= 0.02:
                return names
    best = min(left, key=lambda names: (left[names], len(names)), default=())
    return best if best and left[best] <= 0.3 and options.frequency is None else ()


def _evens_out(cells: Cells, name: str, stamps: Stamps) -> bool:
    """Whether series that hardly share a time are each more evenly spaced than the table as a whole."""

    def odd(steps: Times) -> int:
        return int((np.abs(steps - np.median(steps)) > 0.11 * np.median(steps)).sum())

    codes = distinct(cells.columns[name])[1]
    if not 0 < codes.max() < len(cells) / 2:
        return False
    times = stamps.instants.astype(np.int64)[stamps.codes]
    order = np.lexsort((times, codes))
    within = np.diff(times[order])[np.diff(codes[order]) == 0]
    # Years that end in June and years that start in January are about half a year apart, but on no one grid.
    interleaved = not odd(within) and stamps.dated and evenness(stamps.values) < 0.9
    return interleaved or odd(within) < min(odd(np.diff(np.sort(times))), 0.3 * len(within))


def _combined(parts: list[Ints]) -> Ints:
    """One code for each combination, in sorted order."""
    series = parts[0]
    for codes in parts[1:]:
        series = pd.factorize(series.astype(np.int64) * (int(codes.max()) + 1) + codes, sort=True)[0]
    return series
