"""A column that describes the series, as numbers or as labels."""

from __future__ import annotations

import numpy as np
import pandas as pd
import pyarrow as pa

from foretell.core.arrays import Floats
from foretell.core.panel import Column
from foretell.tables.cells import Cells, Journal, as_text, distinct, unguarded
from foretell.tables.numbers import is_numeric, numbers
from foretell.tables.options import ReadOptions

BLANK = "(blank)"


def covariate(
    cells: Cells, name: str, options: ReadOptions, journal: Journal, like: Column | None
) -> tuple[Column, Floats]:
    """Numbers, or for text the index of each row's label. `like` says which of the two the column was before."""
    column = cells.columns[name]
    if pa.types.is_nested(column.type):
        raise cells.error(name, 0, "is neither a number nor text. Leave the column out.")
    labelled = name in options.id or (pa.types.is_dictionary(column.type) and not cells.from_text)
    if like.categories is None if like else not labelled and is_numeric(cells, name, options):
        found = numbers(cells, name, options, journal)
        if name in options.known and like is None:
            _refuse_scattered(cells, name, found)
        return Column(name), found
    values, codes = distinct(column)
    text = unguarded(as_text(values)).to_pandas()
    blank = text.isna() | (text == "")
    if BLANK in (like.categories or ()) if like else name in options.known and blank.to_numpy()[codes].mean() > 0.3:
        text = text.mask(blank, BLANK)  # as in a column that names a promotion when there is one
    # Among labels, "None" and "NA" are labels too.
    indices, labels = pd.factorize(text.mask(text.isin(["", *options.missing])), sort=True)
    return Column(name, tuple(labels)), np.where(indices < 0, np.nan, indices)[codes]


def _refuse_scattered(cells: Cells, name: str, values: Floats) -> None:
    blank = np.isnan(values)
    if blank.mean() > 0.5 and (blank[1:] & ~blank[:-1]).sum() > max(0.1 * (~blank).sum(), 2):
        raise cells.error(
            name,
            int(blank.argmax()),
            "is blank, as most of this known-ahead column is. That may mean none, or no change. Write 0, or the value "
            "that held.",
        )


def recoded(values: Floats, column: Column, labels: tuple[str, ...] | None) -> Floats:
    """A text column's indices into a longer list of labels."""
    if labels is None:
        return values
    codes = pd.Index(labels, dtype="str").get_indexer(pd.Index(column.categories or (), dtype="str"))
    return np.append(codes, np.nan)[np.nan_to_num(values, nan=-1).astype(np.int64)]
