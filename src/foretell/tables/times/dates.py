"""One column's cells to times. The format is decided once for the column."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import final

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Floats, Ints
from foretell.core.calendar import DAY, SECOND, Calendar, Times
from foretell.tables.cells import SAMPLE, Cells, as_text, distinct, is_temporal, matching, words_of
from foretell.tables.times.formats import NOT_A_TIME, Parsed, normalised, parse
from foretell.tables.words import PART_NAMES, STEP_NAMES, YEAR

ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?)?"
_FORMATS = (
    *("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%Y%m%d", "%Y%m%dT%H%M%S"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d-%b-%y", "%b %d %y"),
    *("%Y-%m", "%m-%Y", "%YM%m", "%b %Y", "%Y %b", "%b-%y", "%y-%b", "%y-%m", "%m-%y"),
    *("%Y-Q%q", "Q%q %Y", "%qQ %Y", "Q%q %y", "%qQ%y", "%Y-T%q", "T%q %Y", "%Y-H%h", "%Y-S%h", "H%h %Y"),
    *("%G-W%V", "%G-W%V-%u", "W%V %G", "%Y", "FY%Y", "%Y-%y"),
)
# With no year, or a year of one digit. These are never chosen, but they show that `Jan-02` or `1-02` is in doubt.
_DOUBTS = ("%b %d", "%d %b", "%m-%d", "%d-%m", "%y-%m", "%y-%b")
_PACKED = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_EPOCHS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
_EXCEL_ORIGIN = np.datetime64("1899-12-30", "us")


@final
@dataclass(frozen=True, kw_only=True)
class Stamps:
    """The times of a table's rows. Few of them are distinct as a rule, so each is worked on once."""

    values: Times  # datetime64[us] on the local clock with NaT for a cell that is no time, or steps as floats
    codes: Ints  # (rows,) indices into `values`
    form: str
    offsets: Ints | None = None  # like `values`: microseconds ahead of UTC
    zone: str | None = None

    @property
    def dated(self) -> bool:
        return self.values.dtype.kind == "M"

    @property
    def instants(self) -> Times:
        """The values in UTC, where their zone is known."""
        return self.values if self.offsets is None else self.values - self.offsets.astype("m8[us]")

    def on(self, calendar: Calendar) -> Times:
        """The values on the clock that a calendar's ticks count."""
        return self.instants if calendar.elapsed else self.values

    def take(self, rows: Ints) -> Stamps:
        codes, used = self.codes[rows], np.zeros(len(self.values), bool)
        used[codes] = True
        if not used.all():
            codes = (np.cumsum(used) - 1)[codes]
        offsets = None if self.offsets is None else self.offsets[used]
        return replace(self, values=self.values[used], codes=codes, offsets=offsets)


def looks_dated(text: pa.Array) -> bool:
    """Whether most of the filled cells are dates in some format. Plain numbers do not count."""
    text = normalised(text.filter(matching(text, ".*[0-9].*")))[:SAMPLE]
    text = text.filter(~matching(text, r"[-+]?[0-9]*[.,]?[0-9]*") | matching(text, r"(19|20)[0-9]{2}\.(0[1-9]|1[0-2])"))
    return bool(_fitting(text)) if len(text) else False


def read_stamps(cells: Cells, name: str, form: str | None, preferred: str | None = None) -> Stamps:
    """By `form` if it is given. `preferred` is used if it reads every cell."""
    column = cells.columns[name]
    if is_temporal(column):
        return _typed(column)
    if pa.types.is_nested(column.type):
        raise cells.error(name, 0, "is not a time. Name the time's column with --time.")
    values, codes = distinct(column)
    if is_temporal(values):
        typed = _typed(pa.chunked_array([values]))
        return replace(typed, codes=typed.codes[codes])
    text = as_text(values)
    if form is not None:
        parsed = parse(normalised(text), form)
        return Stamps(values=parsed.times, offsets=parsed.offsets, codes=codes, form=form)
    with suppress(pa.ArrowInvalid):
        if matching(text[:1], ISO).all():
            return Stamps(values=np.array(text.cast(pa.timestamp("us"))), codes=codes, form="ISO 8601")
    text = normalised(text)
    if _numbered_quarters(text):
        form = "%Y%q" if matching(text, "[0-9]{5}").any() else "%Y.%q"
        return Stamps(values=parse(text, form).times, codes=codes, form=form)
    if matching(text, r"[0-9]{4}\.0[1-9]").any():  # kept as a number, October's 2020.10 has lost its zero
        text = pc.replace_substring_regex(text, r"^([0-9]{4}\.1)$", r"\10")
    plain = matching(text, r"-?[0-9]{1,19}(\.[0-9]+)?(e\+?[0-9]{1,2})?")
    if plain.sum() > matching(text, ".*[0-9].*").sum() / 2 and not _dotted_months(text.filter(plain)):
        numbers = pc.if_else(plain, text, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
        times, form = _from_numbers(numbers, name)
        return Stamps(values=times, codes=codes, form=form)
    form, parsed = _from_text(cells, name, text, codes, preferred)
    return Stamps(values=parsed.times, offsets=parsed.offsets, codes=codes, form=form)


def evenness(times: Times) -> float:
    """The share of a regular grid that the distinct days fill."""
    times = np.unique(times[~np.isnat(times)])
    days = np.unique(times.astype("M8[D]"))
    if len(days) < 2:
        return 1.0
    if len(times) > 2 * len(days):  # readings by the hour are taken day after day, and not on one day of each month
        return len(days) / float((days[-1] - days[0]).astype(np.int64) + 1)
    steps = np.diff((days.astype("M8[M]") if _one_a_month(days) else days).astype(np.int64))
    return float(min(1.0, np.quantile(steps, 0.25, method="lower") / steps.mean()))


def _one_a_month(times: Times) -> bool:
    return len(np.unique(times.astype("M8[M]"))) == len(np.unique(times))


def _typed(column: pa.ChunkedArray) -> Stamps:
    zone = getattr(column.type, "tz", None)
    times = column.cast(pa.timestamp("us", zone), safe=False).cast(pa.timestamp("us")).to_numpy()
    numbers = times.view(np.int64)
    codes: Ints
    if (numbers[1:1000] > numbers[: len(numbers[1:1000])]).all() and (numbers[1:] > numbers[:-1]).all():
        codes = np.arange(len(times))
    else:
        values, codes = distinct(pa.array(numbers))
        times = values.to_numpy().view("M8[us]")
    times = np.where((times >= np.datetime64("0001")) & (times < np.datetime64("9999-12-31")), times, NOT_A_TIME)
    stamps = Stamps(values=times, codes=codes, form="ISO 8601")
    return stamps if zone is None else in_zone(replace(stamps, offsets=np.zeros(len(times), np.int64)), zone)


def in_zone(stamps: Stamps, zone: str) -> Stamps:
    """The same instants on another zone's clock."""
    local = pd.DatetimeIndex(stamps.instants, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy()
    offsets = np.where(np.isnat(local), 0, (local - stamps.instants).astype(np.int64))
    return replace(stamps, values=local, offsets=offsets, zone=zone)


def _numbered_quarters(text: pa.Array) -> bool:
    """2020.1, 2020:01 and 20201 are quarters if they start over after the fourth."""
    quarters = matching(text, YEAR + r"(\.|:0?)?[1-4]")
    return bool(quarters.sum() > 4 and (quarters == matching(text, ".*[0-9].*")).all())


def _dotted_months(text: pa.Array) -> bool:
    """2020.01 to 2020.12 and 01.2020 are months, and no decimals."""
    months = matching(text, r"[12][0-9]{3}\.(0?[1-9]|1[0-2])|(0?[1-9]|1[0-2])\.[12][0-9]{3}")
    return bool(months.all() and not matching(text, r"[0-9]{4}\.[3-9]").any())


def _from_numbers(numbers: Floats, name: str) -> tuple[Times, str]:
    """Packed dates, years, epochs and a spreadsheet's serial days by their size; any other numbers are steps."""
    seen = ~np.isnan(numbers)
    typical, words = float(np.median(numbers[seen])), set(words_of(name))
    whole = bool((numbers[seen] % 1 == 0).all())
    if words & STEP_NAMES and typical < 1e8:
        return numbers, "steps"
    digits = len(str(int(typical)))
    lead = typical / 10 ** (digits - 4)
    is_year = bool(words & PART_NAMES["year"]) and digits in (3, 4)
    if whole and (is_year or (digits in _PACKED and 1600 <= lead < 2200)):
        text = pa.array(np.where(seen & (np.abs(numbers) < 1e15), numbers, 0).astype(np.int64)).cast(pa.string())
        forms = ["%Y%m", "%G%V"] if digits == 6 else [_PACKED[max(digits, 4)]]
        for form in forms[::-1] if words & PART_NAMES["week"] else forms:
            times = parse(pc.utf8_lpad(text, 4, "0") if is_year else text, form).times
            counts_on = digits == 4 and not is_year and not 1000 < numbers[seen].min() <= numbers[seen].max() < 2200
            if (~np.isnat(times[seen])).mean() > 0.9 and not counts_on:
                return np.where(seen, times, NOT_A_TIME), form
    if 1600 <= typical < 2200 and not whole:
        months = np.where(seen & (np.abs(numbers) < 9999), numbers, 1970) * 12
        for shift in (0.0, 0.5):  # a month's start, or its middle
            if (np.abs(months - shift - np.round(months - shift))[seen] < 0.15).all():
                times = (np.round(months - shift).astype(np.int64) - 1970 * 12).astype("M8[M]")
                return np.where(seen, times, NOT_A_TIME), "years with decimals"
    for unit, per_second in _EPOCHS.items():
        if 1e8 <= np.nanmax(np.abs(numbers)) / per_second < 1e10:
            micros = np.round(np.where(seen, numbers, 0) * (SECOND / per_second)).astype(np.int64)
            return np.where(seen, micros.astype("M8[us]"), NOT_A_TIME), f"epoch {unit}"
    if 10_000 <= np.nanmin(numbers) <= np.nanmax(numbers) < 80_000:
        seconds: Times = np.round(np.where(seen, numbers, 0) * (DAY / SECOND)).astype(np.int64).astype("m8[s]")
        return np.where(seen, _EXCEL_ORIGIN + seconds, NOT_A_TIME), "spreadsheet serial days"
    return numbers, "steps"


def _fitting(sample: pa.Array) -> list[str]:
    """The formats that read most of some normalised cells."""
    cells = pc.unique(sample)[:SAMPLE]
    worded = matching(cells, ".*[a-z].*").any()
    forms = [form for form in _FORMATS if worded or not re.search("%b|(?<!%)[A-Z]", form)]
    # A few cells with no day could be anything, so more of them have to fit.
    shares = {form: (~np.isnat(parse(cells, form, strict=True).times)).sum() / max(len(cells), 1) for form in forms}
    return [form for form, share in shares.items() if share > (0.5 if "%d" in form else 0.7)]


def _from_text(cells: Cells, name: str, text: pa.Array, codes: Ints, preferred: str | None) -> tuple[str, Parsed]:
    if preferred is not None and "%" in preferred and not np.isnat((parsed := parse(text, preferred)).times).any():
        return preferred, parsed
    filled = np.flatnonzero(matching(text, ".*[0-9].*"))
    example = int((codes == filled[len(filled) // 2]).argmax()) if filled.size else 0
    forms = _fitting(text.take(filled[:: len(filled) // SAMPLE + 1]))
    in_order = "or --time none to take the rows in their order."
    if not forms:
        guess = next((form for form in ("%y-%m", "%y-%b") if not np.isnat(parse(text, form).times).any()), "%d/%m/%Y")
        raise cells.error(
            name, example, f"is not a date in a known form. Give --date-format like '{guess}', {in_order}"
        )
    mark = next((mark for mark in "/." if mark in cells.text(name, example)[:6]), "-")  # only for show
    readings = {form.replace("-", mark): parse(text, form, strict=True) for form in forms}
    short = not any(re.search("%[dYG]", form) for form in forms)
    doubts = {form.replace("-", mark): parse(text, form) for form in _DOUBTS if short and form not in forms}
    # The same day of every month, with no year, is no rival to the months of a year.
    readings |= {form: parsed for form, parsed in doubts.items() if "%y" in form or not _one_a_month(parsed.times)}
    best, *rivals = _likeliest({form: parsed.times for form, parsed in readings.items()})
    if rivals:
        row = int((readings[best].times != readings[rivals[0]].times)[codes].argmax())
        cause = f"could be read in two ways. Give --date-format '{best}' or --date-format '{rivals[0]}'."
        raise cells.error(name, row, cause)
    if best in doubts:
        raise cells.error(name, 0, f"has no clear year. Give --date-format '{best}' if that is its form, {in_order}")
    return best, readings[best]


def _likeliest(readings: dict[str, Times]) -> list[str]:
    """The format that impossible dates and even spacing speak for, and then any that fit as well but differ."""
    counts = {form: int((~np.isnat(times)).sum()) for form, times in readings.items()}
    # A slip in one cell must not turn the whole column round, so spacing counts for more than a few impossible dates.
    scores = {form: evenness(readings[form]) for form in readings if counts[form] >= 0.9 * max(counts.values())}
    uneven = max(scores.values()) < 0.5  # events: only impossible dates tell
    close = [form for form in scores if uneven or scores[form] > max(scores.values()) / 1.5]
    best, *rivals = [form for form in close if counts[form] == max(counts[form] for form in close)]
    rivals = [form for form in rivals if not np.array_equal(readings[form], readings[best], equal_nan=True)]
    if "%d" in best and best.endswith("%y"):  # the year comes last, unless the spacing says otherwise
        rivals = [form for form in rivals if not form.startswith("%y")]
    return [best, *rivals]
