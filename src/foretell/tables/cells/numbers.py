"""Cells to numbers. The marks for decimals and thousands are decided once for a column."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import final

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foretell.core.arrays import LARGEST, Bools, Floats, Ints
from foretell.errors import DataError, counted, listed
from foretell.tables.cells import SAMPLE_ROWS, Cells
from foretell.tables.cells.arrow import (
    as_bools,
    as_floats,
    distinct,
    in_normal_form,
    is_text,
    matching,
    regex_groups,
    value_type,
)
from foretell.tables.cells.samples import Samples
from foretell.tables.cells.words import MISSING
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions

_CURRENCY_SIGN = "[$€£¥￥₹₩₽₺₪₫฿¢]"
_CURRENCY_NAME = r"USD|EUR|GBP|CHF|CNY|RMB|JPY|CAD|AUD|INR|SEK|NOK|DKK|Rs\.?|kr\.?|zł|元"
_CURRENCY = rf"[A-Z]{{0,2}}{_CURRENCY_SIGN}|{_CURRENCY_NAME}"
# After a number, the M of M$ is a million and not a country. So are K, B and T powers.
_CURRENCY_AFTER = rf"(?:[A-Z]{{2}}|[AC-JLN-SU-Z])?{_CURRENCY_SIGN}|{_CURRENCY_NAME}"
_UNIT = r"%|％|‰|° ?[CF]?|℃|[kMG]?Wh?|[kcm]m|k?g|pcs|units?"
_POWERS = {"k": 3, "K": 3, "M": 6, "mn": 6, "B": 9, "bn": 9, "T": 12, "万": 4, "萬": 4, "亿": 8, "億": 8, "万亿": 12}
_SPACE = "[ \u00a0\u202f\u2009]"
_SIGN = "[-+−–]"
# A statistics office's marks for provisional, revised, estimated and the like. Letters that could be a unit or a power
# do not count where they touch the number.
_SYMBOLS = "*#†‡§"
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾ᵃᵇᶜᵈᵉᵖʳªº"
_FOOTNOTE = (
    rf"{_SPACE}*(?:[{_SYMBOLS}{_RAISED}]{{1,4}}|[eprEPR]|\((?:[a-zA-Z]{{1,4}}\.?|\*+)\)|\[[a-zA-Z0-9 ]{{1,8}}\])"
    rf"|{_SPACE}+(?:[bdepru]{{1,3}}|[acfsv]|est\.?|prov\.?|\(?[0-9]\))"
)
_LEADING_FOOTNOTE = r"[*†‡~≈]{1,3}|\([a-zA-Z]\)|[epr] "
NUMBER = (
    rf"'?(?:(?P<leading>{_LEADING_FOOTNOTE}){_SPACE}*)?"
    rf"(?P<below><)?(?P<before>{_SIGN}?\(?){_SPACE}*(?P<currency>{_CURRENCY})?{_SPACE}*(?P<sign>\(?{_SIGN}?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,]|['’][0-9]{{3}}|{_SPACE}[0-9]{{3}})*)(?P<exponent>[eE][-+]?[0-9]{{1,3}})?"
    # A power is the last resort, or it would take the k of kg, kWh and kr.
    rf"{_SPACE}*(?P<power>{'|'.join(_POWERS)})??(?P<close>[-)]?)"
    rf"{_SPACE}*(?P<unit>{_CURRENCY_AFTER}|{_UNIT})?(?P<after>[-)]?)"
    rf"(?P<footnote>(?:{_FOOTNOTE}){{0,2}})"
)
_OTHER_MARK = {".": ",", ",": "."}
# The digits as each decimal mark allows them. Groups of two are the Indian way with thousands.
_DIGITS = {
    mark: rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{thousands}_][0-9]{{2,3}})*[{thousands}_][0-9]{{3}})(?:[{mark}][0-9]*)?"
    for mark, thousands in _OTHER_MARK.items()
}
_PLAIN = r"|-?[0-9]+|-?(0\.[0-9]+|[0-9]+\.([0-9]{1,2}|[0-9]{4,}))"  # but not 1.234, which needs more thought
_MARKED = ".*[.,].*"
_IN_DOUBT = "may have decimals or thousands. Give --decimal '.' or ','."
_ACCOUNTANTS_ZERO = rf"({_CURRENCY}){_SPACE}*-|-{_SPACE}*({_CURRENCY})"
_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "+inf": np.inf, "-inf": -np.inf, "infinity": np.inf}
_MOST_UNREADABLE = 0.05  # of a column's cells; more than that is a wrong reading and not a few slips
_ZERO_PADDED = r"'?0[0-9]+"
_NUMBERED_CODE = "[0-9]+([#eprEPR]| [acfsv])"  # in every cell, so that it is no footnote
_SPARSE_SAMPLE = 1000  # distinct cells to judge a column by where its usual sample is blank; bounds the work
_MOST_WITNESSES = 100  # columns that are searched for a decimal mark; bounds the work on a wide table
_NEARLY_THOUSANDS = 100  # whole numbers of about this size or more suggest that 1.234 beside them is over a thousand
_EXAMPLES = 3  # cells that a note quotes


def is_numeric(cells: Cells, name: str, options: ReadOptions) -> bool:
    return bool(numeric_among(cells, [name], options))


def numeric_among(cells: Cells, names: Sequence[str], options: ReadOptions) -> list[str]:
    """The columns that hold mostly numbers. Codes such as 007, or 1# and 2#, are not."""
    samples = Samples.of(cells, names)
    numeric = {name for name in set(names).difference(samples.names) if _has_numeric_type(cells.columns[name])}
    if samples.names:
        numeric |= _mostly_numbers(samples, options)
        blank = samples.names_where(samples.count(~says_missing(samples.text, options)) == 0)
        for name in blank if len(cells) > SAMPLE_ROWS else ():
            values, _ = distinct(cells.columns[name])
            numeric |= _mostly_numbers(Samples.from_chunks([name], [values[:_SPARSE_SAMPLE]]), options)
    return [name for name in names if name in numeric]


def _has_numeric_type(column: pa.ChunkedArray) -> bool:
    checks = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean)
    return any(check(value_type(column)) for check in checks) and column.null_count < len(column)


def _mostly_numbers(samples: Samples, options: ReadOptions) -> set[str]:
    text = samples.text
    filled = ~says_missing(text, options)
    readable = matching(text, _PLAIN)
    if not readable.all():
        others = text.filter(~readable)
        fits = _fits(_parts(others)["digits"])
        readable[~readable] = fits["."] | fits[","] | matching(others, _ACCOUNTANTS_ZERO)
    counts = samples.count(filled)
    are_codes = samples.count(filled & matching(text, _NUMBERED_CODE)) == counts
    are_codes |= samples.count(filled & matching(text, _ZERO_PADDED)) > 0
    return samples.names_where((samples.count(filled & readable) > counts / 2) & ~are_codes)


def says_missing(text: pa.Array, options: ReadOptions) -> Bools:
    """Which cells are blank, or say that there is no value."""
    words = pa.array([*MISSING, *(word.strip().lower() for word in options.missing)])
    return as_bools(pc.is_in(pc.utf8_lower(text), words))


def read_column(cells: Cells, name: str, options: ReadOptions, journal: Journal) -> Floats:
    """A column's values, finite or NaN."""
    column = cells.columns[name]
    if is_text(column):
        text, codes = distinct(column)
        if cells.files:
            text, codes, mark = _with_one_mark(text, _Reporter(cells, name, codes, journal), options)
            options = replace(options, decimal=mark)
        values = _parsed(text, _Reporter(cells, name, codes, journal), options)[codes]
    elif column.null_count == len(column) or is_numeric(cells, name, options):
        values = column.cast(pa.float64(), safe=False).to_numpy()
    else:
        raise DataError(f"{cells.source}: column {name!r} holds {column.type} values, not numbers. Name another.")
    infinite = np.isinf(values)
    if infinite.any():
        first = cells.place(int(infinite.argmax()))
        journal.note(f"{name!r}: {counted(infinite.sum(), 'infinite value')} taken as missing, first on {first}.")
        values = np.where(infinite, np.nan, values)
    for word in options.missing:
        with suppress(ValueError):  # a word that is no number
            marked = values == float(word)
            if marked.any():
                values = np.where(marked, np.nan, values)
    too_large = (values > LARGEST) | (values < -LARGEST)
    if too_large.any():
        cause = "is too large. Give the column in larger units, or the value to --missing if it marks a gap."
        raise cells.error(name, int(too_large.argmax()), cause)
    return values


@final
@dataclass(frozen=True, eq=False)
class _Reporter:
    """Speaks of some of a column's distinct cells in terms of the rows that hold them."""

    cells: Cells
    name: str
    codes: Ints  # (rows,) indices into the distinct cells
    journal: Journal

    def refuse_any(self, wrong: Bools, cause: str) -> None:
        if wrong.any():
            raise self.error(wrong, cause)

    def error(self, wrong: Bools, cause: str) -> DataError:
        return self.cells.error(self.name, int(wrong[self.codes].argmax()), cause)

    def note_any(self, chosen: Bools, outcome: str) -> None:
        if not chosen.any():
            return
        rows = np.flatnonzero(chosen[self.codes])
        examples = listed(dict.fromkeys(self.cells.text(self.name, row) for row in rows[:_EXAMPLES]))
        first = self.cells.place(rows[0])
        self.journal.note(f"{self.name!r}: {counted(len(rows), 'cell')} {outcome}, first on {first}: {examples}.")

    def count_rows(self, chosen: Bools) -> int:
        return int(chosen[self.codes].sum())


def _parsed(text: pa.Array, reporter: _Reporter, options: ReadOptions) -> Floats:
    """The value of each distinct cell."""
    missing = says_missing(text, options)
    text = pc.if_else(missing, "", text)
    if options.decimal != "," and matching(text, _PLAIN).all():
        return np.asarray(pc.if_else(missing, None, text).cast(pa.float64()), dtype=float)

    parts = _parts(text)
    fits = _fits(parts["digits"])
    mark = _checked_mark(parts, fits, reporter, options)
    values = _values(parts, fits[mark], mark)
    nonzero = np.abs(values) > 0
    _check_units(parts, nonzero, reporter)
    below_limit = nonzero & as_bools(pc.equal(parts["below"], "<"))
    values[below_limit] /= 2
    reporter.note_any(below_limit, "below a limit taken as half of it")

    reporter.note_any(_has_footnote(parts) & ~np.isnan(values), "read without a footnote mark")

    values[matching(text, _ACCOUNTANTS_ZERO)] = 0.0
    word_indices = pc.index_in(pc.utf8_lower(text), pa.array(list(_WORDS))).fill_null(-1).to_numpy()
    is_word = word_indices >= 0
    values[is_word] = np.array(list(_WORDS.values()))[word_indices[is_word]]

    unreadable = np.isnan(values) & ~missing
    if unreadable.any() and reporter.count_rows(unreadable) > _MOST_UNREADABLE * reporter.count_rows(~missing):
        raise reporter.error(unreadable, "is not a number. Correct it, or give it to --missing if it marks a gap.")
    reporter.note_any(unreadable, "with no clear number taken as missing")
    return values


def _checked_mark(parts: dict[str, pa.Array], fits: dict[str, Bools], reporter: _Reporter, options: ReadOptions) -> str:
    """The column's decimal mark, which no cell may contradict."""
    mark = options.decimal or _decimal_mark(reporter.cells, parts, fits)
    if mark is None:
        raise reporter.error(matching(parts["digits"], _MARKED), _IN_DOUBT)
    cause = f"does not fit the column's decimal mark, {mark!r}. Correct the cell, or give --decimal."
    reporter.refuse_any(_fits_only(fits, _OTHER_MARK[mark]), cause)
    if mark == ",":
        reporter.journal.decisions["decimal"] = mark
    return mark


def _with_one_mark(text: pa.Array, reporter: _Reporter, options: ReadOptions) -> tuple[pa.Array, Ints, str]:
    """The distinct cells of several files, each row's index among them, and the decimal mark that all now have."""
    codes = reporter.codes
    text = pc.if_else(says_missing(text, options), "", text)  # while a mark such as -99,9 is as the user wrote it
    if options.decimal != "," and matching(text, _PLAIN).all():
        return text, codes, "."
    has_comma = _marks_of_files(_parts(text), reporter, options)[reporter.cells.file_numbers()] == ","
    if has_comma.all():
        return text, codes, ","
    swapped = text
    for old, new in ((".", "\0"), (",", "."), ("\0", ",")):
        swapped = pc.replace_substring(swapped, old, new)
    both = pa.DictionaryArray.from_arrays(
        np.where(has_comma, codes + len(text), codes), pa.concat_arrays([text, swapped])
    )
    return *distinct(both), "."


def _marks_of_files(parts: dict[str, pa.Array], reporter: _Reporter, options: ReadOptions) -> NDArray[np.str_]:
    """The mark that each file's own cells show, or else that of all the files with its separator."""
    cells = reporter.cells
    fits = _fits(parts["digits"])
    numbers = cells.file_numbers()
    points = np.bincount(numbers, _fits_only(fits, ".")[reporter.codes], len(cells.files))
    commas = np.bincount(numbers, _fits_only(fits, ",")[reporter.codes], len(cells.files))
    marks = np.where(commas > points, ",", ".")
    separators = dict.fromkeys(file.separator for file in cells.files)
    for separator in separators:
        alike = np.array([file.separator == separator for file in cells.files])
        is_typed = separator is None and len(separators) > 1  # as a workbook is, which --decimal is then not about
        if options.decimal and not is_typed:
            marks[alike] = options.decimal
            continue
        rows = np.flatnonzero(alike[numbers])
        used = np.unique(reporter.codes[rows])
        own_parts = {group: text.take(used) for group, text in parts.items()}
        mark = _decimal_mark(replace(cells.take(rows), separator=separator), own_parts, _fits(own_parts["digits"]))
        if mark is None:
            in_doubt = rows[matching(parts["digits"], _MARKED)[reporter.codes[rows]]]
            raise cells.error(reporter.name, int(in_doubt[0]), _IN_DOUBT)
        marks[alike & (points == commas)] = mark
    return marks


def _check_units(parts: dict[str, pa.Array], nonzero: Bools, reporter: _Reporter) -> None:
    """A cell may leave out its unit, unless that is percent: 0.5 beside 5% could be 50%."""
    units = pc.binary_join_element_wise(parts["currency"], parts["unit"], "")
    found = pc.unique(units.filter(nonzero)).to_pylist()
    if len(set(found) - {""}) > 1 or {"", "%"} <= set(found):
        in_last_unit = nonzero & as_bools(pc.equal(units, found[-1]))
        raise reporter.error(in_last_unit, "is in another unit than cells above it. Put them all in one.")
    if "%" in found:
        reporter.journal.note(percent_note(reporter.name))


def percent_note(name: str) -> str:
    return f"{name!r} is in percent, and stays so: 5% is read as 5."


def _fits(digits: pa.Array) -> dict[str, Bools]:
    """By decimal mark, the cells that it could read."""
    filled = as_bools(pc.not_equal(digits, ""))
    return {mark: filled & matching(digits, pattern) for mark, pattern in _DIGITS.items()}


def _has_footnote(parts: dict[str, pa.Array]) -> Bools:
    return matching(parts["leading"], ".+") | matching(parts["footnote"], ".+")


def _fits_only(fits: dict[str, Bools], mark: str) -> Bools:
    return fits[mark] & ~fits[_OTHER_MARK[mark]]


def _parts(text: pa.Array) -> dict[str, pa.Array]:
    """The groups of `NUMBER`, empty where a cell is no number. Thousands marks but points and commas become `_`."""
    unraised = pc.replace_substring_regex(text, f"[{_RAISED}]+", "*")  # which would otherwise become more digits
    normalised = in_normal_form(unraised)
    parts = regex_groups(pc.extract_regex(normalised, f"^{NUMBER}$"))
    return parts | {"digits": pc.replace_substring_regex(parts["digits"], "[^0-9.,]", "_")}


def _values(parts: dict[str, pa.Array], readable: Bools, mark: str) -> Floats:
    ungrouped = pc.replace_substring_regex(parts["digits"], f"[_{_OTHER_MARK[mark]}]", "")
    digits = pc.replace_substring(ungrouped, mark, ".")
    # K and M go in as an exponent, so that 175.64K is 175640 exactly.
    exponents = pa.array([f"e{power}" for power in _POWERS.values()])
    of_suffix = exponents.take(pc.index_in(parts["power"], pa.array(list(_POWERS))))
    plain = pc.binary_join_element_wise(digits, pc.coalesce(of_suffix, parts["exponent"]), "")
    signs = pc.binary_join_element_wise(parts["before"], parts["sign"], parts["close"], parts["after"], "")
    negative = matching(signs, r"[-−–]|\(\)")
    positive = matching(signs, r"\+?")
    sizes: Floats = as_floats(plain, where=readable & (negative | positive))
    return sizes * np.where(negative, -1.0, 1.0)


def _decimal_mark(cells: Cells, parts: dict[str, pa.Array], fits: dict[str, Bools]) -> str | None:
    """From the column's own cells; where all are like 1,234, from the rest of the file. None if nothing decides."""
    digits = parts["digits"]
    scientific = matching(parts["exponent"], ".+")
    marked = {mark: fits[mark] & matching(digits, f".*[{mark}].*") for mark in _OTHER_MARK}
    votes = {mark: (_fits_only(fits, mark) | (marked[mark] & scientific)).sum() for mark in _OTHER_MARK}
    if any(votes.values()):
        return max(votes, key=lambda mark: votes[mark])
    used = [mark for mark in _OTHER_MARK if marked[mark].any()]
    if not used:
        return "."
    if len(used) > 1:
        return None
    elsewhere = marks_shown(cells)
    if len(elsewhere) == 1:
        return elsewhere.pop()
    return _likely_mark(used[0], digits, cells.separator)


def _likely_mark(used: str, digits: pa.Array, separator: str | None) -> str | None:
    """The decimal mark, where `used` always has three digits after it. Semicolons go with decimal commas."""
    # 987 beside 1.234 suggests thousands, as decimals would not stop at three places only when the value is small.
    unmarked = digits.filter(matching(digits, "[1-9][0-9]{0,2}")).cast(pa.float64()).to_numpy()
    if len(unmarked) > 0 and np.median(unmarked) >= _NEARLY_THOUSANDS:
        return _OTHER_MARK[used] if used == "," or separator == ";" else None
    if separator == "," or (used == "." and separator != ";"):
        return "."
    return None


def marks_shown(cells: Cells) -> set[str]:
    """The decimal marks that some cell of a text file leaves in no doubt."""
    if not cells.separator:
        return set()
    witnesses = list(islice(cells.columns, _MOST_WITNESSES))
    fits = _fits(_parts(Samples.of(cells, witnesses).text)["digits"])
    marks = {mark for mark in _OTHER_MARK if _fits_only(fits, mark).any()}
    if any(pa.types.is_floating(cells.columns[name].type) for name in witnesses):
        marks.add(".")
    return marks
