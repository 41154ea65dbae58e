"""Labels that are one and the same, however they were typed."""

from __future__ import annotations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Ints
from foretell.core.text import INVISIBLE
from foretell.tables.cells.arrow import as_text, codes_of

_EXAMPLES = 3  # that a note quotes


def plain_text(text: pa.Array) -> pa.Array:
    """Without differences of spacing or Unicode form, such as full-width letters. For comparing, and not to show."""
    visible = pc.replace_substring_regex(pc.utf8_normalize(as_text(text), "NFKD"), INVISIBLE, "")
    return as_text(pc.replace_substring_regex(visible, r"\s+", " "))


def folded_text(text: pa.Array) -> pa.Array:
    """Without differences of letter case either."""
    # By way of upper case, which makes one letter of the two sigmas, and of the Turkish i and ours.
    lower = pc.utf8_lower(pc.utf8_upper(plain_text(text)))
    return pc.replace_substring(lower, "ß", "ss")


def places_among(text: pa.Array, known: pa.Array) -> pa.Array:
    """The index of the same text, or else of one that differs in spacing or form, or else in case too; or null."""
    places = pc.index_in(text, known)
    for form in (plain_text, folded_text):
        if places.null_count:
            places = pc.coalesce(places, pc.index_in(form(text), form(known)))
    return places


def commonest(spellings: pa.Array, keys: pa.Array, codes: Ints) -> Ints:
    """For each spelling, the index of the one with its key that most rows have. `codes` has each row's spelling."""
    groups = codes_of(keys)
    if groups.max() + 1 == len(groups):
        return np.arange(len(groups))
    counts = pd.Series(np.bincount(codes, minlength=len(groups))).groupby(spellings.to_pandas()).transform("sum")
    lengths = pc.binary_length(spellings).to_numpy()
    alphabetical = pc.rank(spellings).to_numpy()
    order = np.lexsort((alphabetical, lengths, -counts, groups))  # so that the order of the rows decides no tie
    _, firsts = np.unique(groups[order], return_index=True)
    return order[firsts][groups]


def described(written: pa.Array, respelled: pa.Array) -> str:
    """Such as "took 'NORTH' as 'North'"."""
    changed = pc.not_equal(written, respelled)
    pairs = sorted(set(zip(written.filter(changed).to_pylist(), respelled.filter(changed).to_pylist(), strict=True)))
    examples = ", ".join(f"{old!r} as {new!r}" for old, new in pairs[:_EXAMPLES])
    others = f", and {len(pairs) - _EXAMPLES:,} more alike" if len(pairs) > _EXAMPLES else ""
    return f"took {examples}{others}"
