"""One column's cells to times. The format is decided once for the column."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Ints
from foretell.core.calendar import Times
from foretell.tables.cells import SAMPLE_ROWS, Cells
from foretell.tables.cells.arrow import as_floats, as_text, distinct, is_temporal, matching, mostly
from foretell.tables.cells.formats import NOT_A_TIME, Parsed, normalised, parse
from foretell.tables.cells.numeric_dates import from_numbers
from foretell.tables.cells.stamps import DURATION_UNITS, ISO_8601, Stamps, evenness, one_a_month
from foretell.tables.cells.words import GROUPED_YEAR, YEAR

ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?)?"
HAS_DIGIT = ".*[0-9].*"
DECIMAL = r"[-+]?[0-9]*[.,]?[0-9]*"
_PLAIN_NUMBER = r"-?[0-9]{1,19}(\.[0-9]+)?(e\+?[0-9]{1,2})?"
_FORMATS = (
    *("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%Y%m%d", "%Y%m%dT%H%M%S"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d-%b-%y", "%b %d %y"),
    *("%Y-%m", "%m-%Y", "%YM%m", "%b %Y", "%Y %b", "%b-%y", "%y-%b", "%y-%m", "%m-%y"),
    *("%Y-Q%q", "Q%q %Y", "%qQ %Y", "Q%q %y", "%qQ%y", "%Y-T%q", "T%q %Y", "%Y-H%h", "%Y-S%h", "H%h %Y"),
    *("%G-W%V", "%G-W%V-%u", "W%V %G", "%Y", "FY%Y", "%Y-%y"),
)
_FORMATS_WITHOUT_LETTERS = tuple(
    date_format for date_format in _FORMATS if not re.search("%b|(?<!%)[A-Z]", date_format)
)
# With no year, or a year of one digit. These are never chosen, but they show that `Jan-02` or `1-02` is in doubt.
_DOUBTFUL_FORMATS = ("%b %d", "%d %b", "%m-%d", "%d-%m", "%y-%m", "%y-%b")
_OR_IN_ORDER = "or --time none to take the rows in their order."

# The share of a sample that a format has to read. A few cells with no day could be anything, so more of those must fit.
_LEAST_SHARE_WITH_DAY = 0.5
_LEAST_SHARE_WITHOUT_DAY = 0.7
# A slip in one cell must not turn the whole column round, so spacing counts for more than a few impossible dates.
_LEAST_SHARE_OF_BEST = 0.9  # of the cells that the best format reads
_EVENTS_EVENNESS = 0.5  # below it in every format, the rows are events and their spacing says nothing
_DECISIVE_EVENNESS = 1.5  # times a rival's; a lower ratio would guess more, and a higher one refuse more
_QUICK_LOOK_ROWS = 1000  # spares a pass over a long column whose times repeat from early on


def looks_dated(text: pa.Array) -> bool:
    """Whether most of the filled cells are dates in some format. Plain numbers do not count."""
    text = normalised(text.filter(matching(text, HAS_DIGIT)))[:SAMPLE_ROWS]
    dotted_months = matching(text, r"(19|20)[0-9]{2}\.(0[1-9]|1[0-2])")
    text = text.filter(~matching(text, DECIMAL) | dotted_months)
    return len(text) > 0 and bool(_fitting_formats(text))


def read_stamps(cells: Cells, name: str, date_format: str | None, preferred: str | None = None) -> Stamps:
    """By `date_format` if it is given. `preferred` is used if it reads every cell."""
    column = cells.columns[name]
    if is_temporal(column):
        return _from_temporal(column)
    if pa.types.is_duration(column.type):
        return _from_durations(column, preferred)
    if pa.types.is_nested(column.type):
        raise cells.error(name, 0, "is not a time. Name the time's column with --time.")
    values, codes = distinct(column)
    if is_temporal(values):
        stamps = _from_temporal(pa.chunked_array([values]))
        return replace(stamps, codes=stamps.codes[codes])
    if date_format is None:
        date_format, parsed = _detected(cells, name, as_text(values), codes, preferred)
    else:
        parsed = parse(normalised(as_text(values)), date_format)
    return Stamps(values=parsed.times, offsets=parsed.offsets, codes=codes, date_format=date_format)


def _from_temporal(column: pa.ChunkedArray) -> Stamps:
    zone = getattr(column.type, "tz", None)
    times = column.cast(pa.timestamp("us", zone), safe=False).cast(pa.timestamp("us")).to_numpy()
    numbers = times.view(np.int64)
    codes: Ints
    if is_ascending(numbers[:_QUICK_LOOK_ROWS]) and is_ascending(numbers):
        codes = np.arange(len(times))
    else:
        values, codes = distinct(pa.array(numbers))
        times = values.to_numpy().view("M8[us]")
    real = (times >= np.datetime64("0001")) & (times < np.datetime64("9999-12-31"))
    stamps = Stamps(values=np.where(real, times, NOT_A_TIME), codes=codes, date_format=ISO_8601)
    return stamps if zone is None else stamps.in_zone(zone)


def _from_durations(column: pa.ChunkedArray, preferred: str | None) -> Stamps:
    values, codes = distinct(column)
    nanoseconds = values.to_numpy(zero_copy_only=False) / np.timedelta64(1, "ns")
    whole = [unit for unit, length in DURATION_UNITS.items() if not (nanoseconds % length > 0).any()]
    unit = preferred if preferred in DURATION_UNITS else whole[0]
    return Stamps(values=nanoseconds / DURATION_UNITS[unit], codes=codes, date_format=unit)


def without_number_format(text: pa.Array) -> pa.Array:
    """A spreadsheet may write the month 2020.01 as 2020,01, 1958.25 as 1958,25, and the year 2020 as 2,020."""
    if mostly(text, GROUPED_YEAR) and not matching(text, ".*[.].*").any():  # with a point, it may be a decimal
        return pc.replace_substring_regex(text, f"^{GROUPED_YEAR}$", r"\1\2")
    if mostly(text, f"{YEAR}(,[0-9]+)?|[0-9]{{1,2}},{YEAR}"):
        return pc.replace_substring(text, ",", ".")
    return text


def is_ascending(times: Times) -> bool:
    """Strictly, so that all are distinct."""
    return bool((times[1:] > times[:-1]).all())


def _detected(cells: Cells, name: str, text: pa.Array, codes: Ints, preferred: str | None) -> tuple[str, Parsed]:
    """The format of a column's distinct cells, and their times."""
    with suppress(pa.ArrowInvalid):
        if matching(text[:1], ISO).all():
            return ISO_8601, Parsed(np.array(text.cast(pa.timestamp("us"))))
    text = without_number_format(normalised(text))
    if _are_numbered_quarters(text):
        date_format = "%Y%q" if matching(text, "[0-9]{5}").any() else "%Y.%q"
        return date_format, parse(text, date_format)
    if matching(text, r"[0-9]{4}\.0[1-9]").any():  # kept as a number, October's 2020.10 has lost its zero
        text = pc.replace_substring_regex(text, r"^([0-9]{4}\.1)$", r"\10")
    plain = matching(text, _PLAIN_NUMBER)
    if plain.sum() > matching(text, HAS_DIGIT).sum() / 2 and not _are_dotted_months(text.filter(plain)):
        times, date_format = from_numbers(as_floats(text, where=plain), name)
        return date_format, Parsed(times)
    if preferred is not None and "%" in preferred:
        parsed = parse(text, preferred)
        if not np.isnat(parsed.times).any():
            return preferred, parsed
    return _chosen_reading(cells, name, text, codes)


def _are_numbered_quarters(text: pa.Array) -> bool:
    """2020.1, 2020:01 and 20201 are quarters if they start over after the fourth."""
    quarters = matching(text, YEAR + r"(\.|:0?)?[1-4]")
    return bool(quarters.sum() > 4 and (quarters == matching(text, HAS_DIGIT)).all())


def _are_dotted_months(text: pa.Array) -> bool:
    """2020.01 to 2020.12 and 01.2020 are months, and no decimals."""
    months = matching(text, r"[12][0-9]{3}\.(0?[1-9]|1[0-2])|(0?[1-9]|1[0-2])\.[12][0-9]{3}")
    return bool(months.all() and not matching(text, r"[0-9]{4}\.[3-9]").any())


def _fitting_formats(sample: pa.Array) -> list[str]:
    """The formats that read most of some normalised cells."""
    text = pc.unique(sample)[:SAMPLE_ROWS]
    candidates = _FORMATS if matching(text, ".*[a-z].*").any() else _FORMATS_WITHOUT_LETTERS
    fitting = []
    for date_format in candidates:
        share = _count_real(parse(text, date_format, strict=True).times) / max(len(text), 1)
        least = _LEAST_SHARE_WITH_DAY if "%d" in date_format else _LEAST_SHARE_WITHOUT_DAY
        if share > least:
            fitting.append(date_format)
    return fitting


def _chosen_reading(cells: Cells, name: str, text: pa.Array, codes: Ints) -> tuple[str, Parsed]:
    """The one format that the cells speak for. Refuses them if there is none, or more than one."""
    filled = np.flatnonzero(matching(text, HAS_DIGIT))
    example_row = int((codes == filled[len(filled) // 2]).argmax()) if filled.size else 0
    stride = len(filled) // SAMPLE_ROWS + 1
    formats = _fitting_formats(text.take(filled[::stride]))
    if not formats:
        cause = f"is not a date in a known form. Give --date-format like '{_suggested_format(text)}', {_OR_IN_ORDER}"
        raise cells.error(name, example_row, cause)

    separator = _separator_in(cells.text(name, example_row))
    readings = {each.replace("-", separator): parse(text, each, strict=True) for each in formats}
    doubtful = _doubtful_readings(text, formats, separator)
    for date_format, parsed in doubtful.items():
        # The same day of every month, with no year, is no rival to the months of a year.
        if "%y" in date_format or not one_a_month(parsed.times):
            readings[date_format] = parsed

    best, *rivals = _likeliest({date_format: parsed.times for date_format, parsed in readings.items()})
    if rivals:
        differ = readings[best].times != readings[rivals[0]].times
        cause = f"could be read in two ways. Give --date-format '{best}' or --date-format '{rivals[0]}'."
        raise cells.error(name, int(differ[codes].argmax()), cause)
    if best in doubtful:
        cause = f"has no clear year. Give --date-format '{best}' if that is its form, {_OR_IN_ORDER}"
        raise cells.error(name, 0, cause)
    return best, readings[best]


def _suggested_format(text: pa.Array) -> str:
    for date_format in ("%y-%m", "%y-%b"):  # which read a year of one digit when they are asked for
        if not np.isnat(parse(text, date_format).times).any():
            return date_format
    return "%d/%m/%Y"


def _separator_in(date: str) -> str:
    """To show a format as the cells are written. Any separator reads them all."""
    start = date[: len("dd/mm/")]  # further on, a point may be a clock's
    return next((separator for separator in "/." if separator in start), "-")


def _doubtful_readings(text: pa.Array, fitting: list[str], separator: str) -> dict[str, Parsed]:
    if any(re.search("%[dYG]", date_format) for date_format in fitting):  # a day or a full year leaves no doubt
        return {}
    return {each.replace("-", separator): parse(text, each) for each in _DOUBTFUL_FORMATS if each not in fitting}


def _likeliest(readings: dict[str, Times]) -> list[str]:
    """The format that impossible dates and even spacing speak for, and then any that fit as well but differ."""
    counts = {each: _count_real(times) for each, times in readings.items()}
    enough = _LEAST_SHARE_OF_BEST * max(counts.values())
    scores = {each: evenness(times) for each, times in readings.items() if counts[each] >= enough}
    best_score = max(scores.values())
    if best_score < _EVENTS_EVENNESS:
        close = list(scores)
    else:
        close = [each for each in scores if scores[each] > best_score / _DECISIVE_EVENNESS]
    most = max(counts[each] for each in close)
    best, *rivals = [each for each in close if counts[each] == most]
    rivals = [each for each in rivals if not np.array_equal(readings[each], readings[best], equal_nan=True)]
    if "%d" in best and best.endswith("%y"):  # the year comes last, unless the spacing says otherwise
        rivals = [each for each in rivals if not each.startswith("%y")]
    return [best, *rivals]


def _count_real(times: Times) -> int:
    return int((~np.isnat(times)).sum())
