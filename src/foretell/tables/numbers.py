"""Cells to numbers. The marks for decimals and thousands are decided once for a column."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools, Floats, Ints
from foretell.errors import DataError, counted, listed
from foretell.tables.cells import Cells, Journal, distinct, flags, is_text, matching
from foretell.tables.options import ReadOptions
from foretell.tables.words import MISSING

_CURRENCY = r"[A-Z]{0,2}[$€£¥￥₹₩₽₺₪₫฿¢]|USD|EUR|GBP|CHF|CNY|RMB|JPY|CAD|AUD|INR|SEK|NOK|DKK|Rs\.?|kr\.?|zł|元"
_UNIT = r"%|％|‰|° ?[CF]?|℃|[kMG]?Wh?|[kcm]m|k?g|pcs|units?"
_POWERS = {"k": 3, "K": 3, "M": 6, "mn": 6, "B": 9, "bn": 9, "T": 12, "万": 4, "萬": 4, "亿": 8, "億": 8, "万亿": 12}
_GAP = "[ \u00a0\u202f\u2009]"
_SIGN = "[-+−–]"
_FLAG = r"(?:\*| [bdepru]{1,3}| ?\([a-zA-Z]\))?"  # a statistics office's mark for provisional, revised and the like
NUMBER = (
    rf"'?(?P<below><)?(?P<before>{_SIGN}?\(?){_GAP}*(?P<currency>{_CURRENCY})?{_GAP}*(?P<sign>\(?{_SIGN}?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,]|['’][0-9]{{3}}|{_GAP}[0-9]{{3}})*)(?P<exponent>[eE][-+]?[0-9]{{1,3}})?"
    rf"{_GAP}*(?P<power>{'|'.join(_POWERS)})?(?P<close>[-)]?){_GAP}*(?P<unit>{_CURRENCY}|{_UNIT})?(?P<after>[-)]?){_FLAG}"
)
# The digits as each decimal mark allows them. Groups of two are the Indian way with thousands.
_DIGITS = {
    mark: rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}_][0-9]{{2,3}})*[{group}_][0-9]{{3}})(?:[{mark}][0-9]*)?"
    for mark, group in (".,", ",.")
}
_PLAIN = r"|-?[0-9]+|-?(0\.[0-9]+|[0-9]+\.([0-9]{1,2}|[0-9]{4,}))"  # but not 1.234, which needs more thought
_OTHER = {".": ",", ",": "."}
_ACCOUNTANTS_ZERO = rf"({_CURRENCY}){_GAP}*-|-{_GAP}*({_CURRENCY})"
_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "+inf": np.inf, "-inf": -np.inf, "infinity": np.inf}
_MOST_UNREADABLE = 0.05  # of a column's cells; more than that is a wrong reading and not a few slips


def is_numeric(cells: Cells, name: str, options: ReadOptions) -> bool:
    """Whether most of what a column holds is numbers. Codes such as 007 are not."""
    column = cells.columns[name]
    if not is_text(column):
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
        return any(check(kind) for check in checks) and column.null_count < len(column)
    text = cells.sample(name)
    if blank(text, options).all():
        text = distinct(column)[0][:1000]
    text = text.filter(~blank(text, options))
    readable = np.any(list(_fits(_parts(text)["digits"]).values()), axis=0) | matching(text, _ACCOUNTANTS_ZERO)
    return bool(readable.sum() > len(text) / 2 and not matching(text, r"'?0[0-9]+").any())


def blank(text: pa.Array, options: ReadOptions) -> Bools:
    """Which cells say that there is no value."""
    marks = pa.array([*MISSING, *(mark.strip().lower() for mark in options.missing)])
    return flags(pc.is_in(pc.utf8_lower(text), marks))


def numbers(cells: Cells, name: str, options: ReadOptions, journal: Journal) -> Floats:
    """A column's values, finite or NaN."""
    column = cells.columns[name]
    if is_text(column):
        text, codes = distinct(column)
        values = _parsed(cells, name, text, codes, options, journal)[codes]
    elif column.null_count == len(column) or is_numeric(cells, name, options):
        values = column.cast(pa.float64(), safe=False).to_numpy()
    else:
        raise DataError(f"{cells.source}: column {name!r} holds {column.type} values, not numbers. Name another.")
    if (infinite := np.isinf(values)).any():
        first = cells.place(int(infinite.argmax()))
        journal.note(f"{name!r}: {counted(infinite.sum(), 'infinite value')} taken as missing, first on {first}.")
        values = np.where(infinite, np.nan, values)
    for mark in options.missing:
        with suppress(ValueError):
            if (marked := values == float(mark)).any():
                values = np.where(marked, np.nan, values)
    return values


def _parsed(cells: Cells, name: str, text: pa.Array, codes: Ints, options: ReadOptions, journal: Journal) -> Floats:
    """The value of each distinct cell."""

    def refuse(wrong: Bools, cause: str) -> None:
        if wrong.any():
            raise cells.error(name, int(wrong[codes].argmax()), cause)

    def note(chosen: Bools, fate: str) -> None:
        if chosen.any():
            rows = np.flatnonzero(chosen[codes])
            examples = listed(dict.fromkeys(cells.text(name, row) for row in rows[:3]))
            journal.note(f"{name!r}: {counted(len(rows), 'cell')} {fate}, first on {cells.place(rows[0])}: {examples}.")

    absent = blank(text, options)
    text = pc.if_else(absent, "", text)
    if options.decimal != "," and matching(text, _PLAIN).all():
        return np.asarray(pc.if_else(absent, None, text).cast(pa.float64()), dtype=float)
    parts = _parts(text)
    fits = _fits(parts["digits"])
    mark = options.decimal or _decimal_mark(cells, parts, fits)
    if mark is None:
        refuse(matching(parts["digits"], ".*[.,].*"), "may have decimals or thousands. Give --decimal '.' or ','.")
    mark = str(mark)
    stray = fits[_OTHER[mark]] & ~fits[mark]
    refuse(stray, f"does not fit the column's decimal mark, {mark!r}. Correct the cell, or give --decimal.")
    if mark == ",":
        journal.decisions["decimal"] = mark
    values = _values(parts, fits[mark], mark)

    units, sized = pc.binary_join_element_wise(parts["currency"], parts["unit"], ""), np.abs(values) > 0
    found = pc.unique(units.filter(sized)).to_pylist()
    if len(set(found) - {""}) > 1 or {"", "%"} <= set(found):
        refuse(
            sized & flags(pc.equal(units, found[-1])), "is in another unit than cells above it. Put them all in one."
        )
    if "%" in found:
        journal.note(f"{name!r} is in percent, and stays so: 5% is read as 5.")
    below = sized & flags(pc.equal(parts["below"], "<"))
    values[below] /= 2
    note(below, "below a limit taken as half of it")

    values[matching(text, _ACCOUNTANTS_ZERO)] = 0.0
    words = pc.index_in(pc.utf8_lower(text), pa.array(list(_WORDS))).fill_null(-1).to_numpy()
    values[words >= 0] = np.array(list(_WORDS.values()))[words[words >= 0]]
    unreadable = np.isnan(values) & ~absent
    if unreadable.any() and unreadable[codes].sum() > _MOST_UNREADABLE * (~absent)[codes].sum():
        refuse(unreadable, "is not a number. Correct it, or give it to --missing if it marks a gap.")
    note(unreadable, "with no clear number taken as missing")
    return values


def _fits(digits: pa.Array) -> dict[str, Bools]:
    """By decimal mark, the cells that it could read."""
    filled = flags(pc.not_equal(digits, ""))
    return {mark: filled & matching(digits, pattern) for mark, pattern in _DIGITS.items()}


def _parts(text: pa.Array) -> dict[str, pa.Array]:
    """The groups of `NUMBER`, empty where a cell is no number. Thousands marks but points and commas become `_`."""
    found = pc.extract_regex(pc.utf8_normalize(text, "NFKC"), f"^{NUMBER}$")  # such as full-width digits
    parts = {item.name: part.fill_null("") for item, part in zip(found.type, found.flatten(), strict=True)}
    return parts | {"digits": pc.replace_substring_regex(parts["digits"], "[^0-9.,]", "_")}


def _values(parts: dict[str, pa.Array], readable: Bools, mark: str) -> Floats:
    digits = pc.replace_substring(pc.replace_substring_regex(parts["digits"], f"[_{_OTHER[mark]}]", ""), mark, ".")
    # K and M go in as an exponent, so that 175.64K is 175640 exactly.
    powers = pa.array([f"e{power}" for power in _POWERS.values()])
    exponent = pc.coalesce(powers.take(pc.index_in(parts["power"], pa.array(list(_POWERS)))), parts["exponent"])
    signs = pc.binary_join_element_wise(*(parts[name] for name in ("before", "sign", "close", "after")), "")
    negative = matching(signs, r"[-−–]|\(\)")
    plain = pc.if_else(
        readable & (negative | matching(signs, r"\+?")), pc.binary_join_element_wise(digits, exponent, ""), None
    )
    values: Floats = plain.cast(pa.float64()).to_numpy(zero_copy_only=False) * np.where(negative, -1.0, 1.0)
    return values


def _decimal_mark(cells: Cells, parts: dict[str, pa.Array], fits: dict[str, Bools]) -> str | None:
    """From the column's own cells; where all are like 1,234, from the rest of the file. None if nothing decides."""
    digits, scientific = parts["digits"], matching(parts["exponent"], ".+")
    marked = {mark: fits[mark] & matching(digits, f".*[{mark}].*") for mark in _OTHER}
    votes = {mark: (fits[mark] & ~fits[other] | marked[mark] & scientific).sum() for mark, other in _OTHER.items()}
    if any(votes.values()):
        return max(votes, key=lambda mark: votes[mark])
    used = [mark for mark in _OTHER if marked[mark].any()]
    if len(used) != 1:
        return None if used else "."
    (mark,) = used
    # 987 beside 1.234 suggests thousands, as decimals would not stop at three places only when the value is small.
    whole = digits.filter(matching(digits, "[1-9][0-9]{0,2}")).cast(pa.float64()).to_numpy()
    grouped = len(whole) > 0 and np.median(whole) >= 100
    if len(elsewhere := _marks_shown(cells)) == 1:
        return elsewhere.pop()
    if grouped:
        return _OTHER[mark] if mark == "," or cells.separator == ";" else None
    return "." if cells.separator == "," or (mark == "." and cells.separator != ";") else None


def _marks_shown(cells: Cells) -> set[str]:
    """The decimal marks that some cell of a text file leaves in no doubt."""
    marks = set()
    for name, column in list(cells.columns.items())[:100] if cells.separator else ():
        if is_text(column):
            fits = _fits(_parts(cells.sample(name))["digits"])
            marks |= {mark for mark, other in _OTHER.items() if (fits[mark] & ~fits[other]).any()}
        elif pa.types.is_floating(column.type):
            marks.add(".")
    return marks
