"""Date formats in strftime's notation, applied to a whole column at once and lenient about padding and separators."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import MAXYEAR, MINYEAR, date
from typing import final

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools, Ints
from foretell.core.calendar import HOUR, SECOND, Times, weekday_of
from foretell.errors import OptionError
from foretell.tables.cells.arrow import as_bools, in_normal_form, matching, regex_groups
from foretell.tables.cells.words import MONTHS, WEEKDAYS

NOT_A_TIME = np.datetime64("NaT", "us")
EPOCH_YEAR = 1970  # NumPy counts time from its start
MINUTE = 60 * SECOND
_DEFAULT_YEAR = 2000  # for a format with none; a leap year, so that 29 February fits
_YEARS_AHEAD = 10  # a two-digit year that would lie further in the future is of the century before
_MICROSECOND_DIGITS = 6
_ZONE = r"(?P<z>z|(?:utc|gmt)? ?[-+][0-9]{2}(?::?[0-9]{2})?|utc|gmt)"
_CLOCK = (
    r"(?P<H>[0-9]{1,2})(?:[:.h](?P<M>[0-9]{2})(?:[:.](?P<S>[0-9]{2})(?:[.,](?P<f>[0-9]{1,9}))?)?)?"
    rf" ?(?P<p>[ap]\.?m\.?)? ?{_ZONE}? ?(?:[a-z]{{1,3}}t|mes?z|uhr)?"
)
_WEEKDAY = rf"(?:(?:{WEEKDAYS})\.?,? )?"
# The pattern of each code. Besides strftime's, %q is the quarter and %h the half of the year.
_FIELDS = {
    "Y": "[0-9]{4}",
    "G": "[0-9]{4}",
    "b": r"[a-zà-ÿ]{3,10}",
    "q": "0?[1-4]",
    "h": "[12]",
    "u": "[1-7]",
    "j": "[0-9]{1,3}",
    "f": "[0-9]{1,9}",
    "p": r"[ap]\.?m\.?",
    "s": "-?[0-9]{1,11}",
} | dict.fromkeys("ymdHMSV", "[0-9]{1,2}")
_NUMERIC_CODES = frozenset(f"%{code}" for code in "YGymdHMSVjqh")
_CLOCK_CODES = frozenset("HMSfpz")
_SYNONYMS = {
    "%B": "%b",
    "%I": "%H",
    "%e": "%d",
    "%-d": "%d",
    "%-m": "%m",
    "%F": "%Y-%m-%d",
    "%T": "%H:%M:%S",
    "%A": "%a",
}
# Most columns have only digits and separators, in cells too short to be ranges, and are spared the rewrites.
_MAY_NEED_REWRITES = "[^-0-9/:., ]|  |.{21}"
_REWRITES = (
    (r"^(.{8,}?)(?: [-–~] | to |/)[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}.*", r"\1"),  # a period, by its start
    (r"\*+$| ?\([a-z. ]+\)$", ""),  # marks for a footnote or an estimate
    (r"\s*(?:星期|周|週)[一二三四五六日天]|^'", ""),
    (r"(?:年 ?)?第? ?([1-4]) ?季度?", r"q\1"),
    (r"([0-9]) ?[年月] ?([0-9])", r"\1-\2"),
    (r"([0-9]) ?[年月] ?([0-9])", r"\1-\2"),  # again, as one digit can end a match and start the next
    (r"[时時点分：] ?([0-9])", r":\1"),
    (r"[年月日号时時点分秒]|份", " "),
    (r"上午 ?([0-9:]+)", r" \1 am"),
    (r"下午 ?([0-9:]+)", r" \1 pm"),
    (r"^([a-z ]+[0-9]{1,2}) ([0-9]{2}:[0-9:]+(?: \S+)?) ([0-9]{4})$", r"\1 \3 \2"),  # C's asctime has the year last
    (r"^(?:day|week|month|period|step) ?([0-9]{1,3})$", r"\1"),
    (r"([0-9])(?:st|nd|rd|th|er)\b", r"\1"),
    (r" (?:de|of|at) |[\s\x{a0}\x{202f}]+", " "),
)


@final
@dataclass(frozen=True)
class Parsed:
    times: Times  # on the clock as written; NaT where a cell does not fit
    offsets: Ints | None = None  # microseconds ahead of UTC, where the cells say


def normalised(text: pa.Array) -> pa.Array:
    """Lower case, with Chinese dates, ordinals and ranges in the form of any other date."""
    text = pc.utf8_lower(in_normal_form(text))
    if pc.any(pc.match_substring_regex(text, _MAY_NEED_REWRITES)).as_py():
        for pattern, replacement in _REWRITES:
            text = pc.replace_substring_regex(text, pattern, replacement)
    return pc.utf8_trim_whitespace(text)


def parse(text: pa.Array, date_format: str, strict: bool = False) -> Parsed:
    """Normalised text by a format. A clock time may follow a day. Strictly, %y takes two digits and no fewer."""
    found = pc.extract_regex(text, _pattern(date_format, strict))
    valid = as_bools(found.is_valid())
    if not valid.any():
        return Parsed(np.full(len(text), NOT_A_TIME))
    fields = _Fields(regex_groups(found), len(text))
    if "s" in fields.texts:
        since_epoch = fields.numbers("s", 0) * SECOND
        return Parsed(np.where(valid, since_epoch.astype("M8[us]"), NOT_A_TIME))
    days = _days(fields, valid)
    times = np.where(valid, days + _clock(fields), NOT_A_TIME)
    if "z" not in fields.texts:
        return Parsed(times)
    return _with_offsets(times, fields.texts["z"])


def from_days(year: Ints, month: Ints, day: Ints) -> Times:
    """NaT where there is no such date."""
    months = ((year - EPOCH_YEAR) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    real = (year >= MINYEAR) & (year <= MAXYEAR) & (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(real, days, NOT_A_TIME)


def from_weeks(year: Ints, week: Ints) -> Times:
    """The Mondays of ISO weeks, of which the first holds 4 January. A week is in the year of its Thursday."""
    fourth = from_days(year, np.ones_like(year), np.full_like(year, 4))
    mondays = fourth + (7 * (week - 1) - weekday_of(fourth)).astype("m8[D]")
    thursdays = mondays + np.timedelta64(3, "D")
    return np.where(thursdays.astype("M8[Y]") == fourth.astype("M8[Y]"), mondays, NOT_A_TIME)


def month_numbers(names: pa.Array) -> Ints:
    """0 for a word that is no month."""
    words = pc.utf8_rtrim(pc.utf8_lower(names), ".")
    index = pc.index_in(words, pa.array(list(MONTHS))).fill_null(len(MONTHS))
    return np.asarray(np.take([*MONTHS.values(), 0], index.to_numpy()))


def full_years(short: Ints, valid: Bools) -> Ints:
    """Two-digit years as one run, which ends as late as it can without ending over ten years from now."""
    used = np.unique(short[valid])
    if not used.size:
        return short + _DEFAULT_YEAR
    # Going round the century, the run ends before the widest gap.
    gaps = np.diff(used, append=used[0] + 100)
    last_short = used[gaps.argmax()]
    latest = date.today().year + _YEARS_AHEAD
    last_full = latest - (latest - last_short) % 100
    return np.asarray(last_full - (last_short - short) % 100)


@final
@dataclass(frozen=True)
class _Fields:
    texts: dict[str, pa.Array]  # by each code of the format, what the cells have there
    count: int  # of cells

    def numbers(self, code: str, default: int) -> Ints:
        if code not in self.texts:
            return np.full(self.count, default)
        return _numbers(self.texts[code], default)


def _days(fields: _Fields, valid: Bools) -> Times:
    year = fields.numbers("G" if "G" in fields.texts else "Y", _DEFAULT_YEAR)
    if "y" in fields.texts and "Y" in fields.texts:  # a year that runs into the next, as 2023-24 does
        runs_on = fields.numbers("y", 0) == (year + 1) % 100
        year = np.where(runs_on, year, MINYEAR - 1)  # in which no date is real
    elif "y" in fields.texts:
        year = full_years(fields.numbers("y", 0), valid)
    if "V" in fields.texts:
        weekday = fields.numbers("u", 1)
        return np.asarray(from_weeks(year, fields.numbers("V", 1)) + (weekday - 1).astype("m8[D]"))
    month = month_numbers(fields.texts["b"]) if "b" in fields.texts else fields.numbers("m", 1)
    quarter = fields.numbers("q", 1)
    half = fields.numbers("h", 1)
    month = month + 3 * (quarter - 1) + 6 * (half - 1)
    day_of_year = fields.numbers("j", 1)
    return np.asarray(from_days(year, month, fields.numbers("d", 1)) + (day_of_year - 1).astype("m8[D]"))


def _clock(fields: _Fields) -> Times:
    """The time since midnight, or NaT where no clock shows it. A leap second and 24:00 are allowed."""
    hour = fields.numbers("H", 0)
    minute = fields.numbers("M", 0)
    second = fields.numbers("S", 0)
    real = (minute < 60) & (second <= 60) & (hour * 60 + minute <= 24 * 60)
    if "p" in fields.texts:
        half_day = fields.texts["p"]
        of_twelve = hour % 12 + np.where(matching(half_day, "p.*"), 12, 0)
        hour = np.where(matching(half_day, ".+"), of_twelve, hour)
    clock = hour * HOUR + minute * MINUTE + second * SECOND
    if "f" in fields.texts:
        padded = pc.utf8_rpad(fields.texts["f"], _MICROSECOND_DIGITS, "0")
        clock += _numbers(pc.utf8_slice_codeunits(padded, 0, _MICROSECOND_DIGITS), 0)
    return np.where(real, clock.astype("m8[us]"), np.timedelta64("NaT", "us"))


def _with_offsets(times: Times, zones: pa.Array) -> Parsed:
    """`zones` are such as Z, +02 or -05:30. If any cell has one, a cell without is no time."""
    zoned = matching(zones, ".+")
    if not zoned.any():
        return Parsed(times)
    digits = pc.utf8_rpad(pc.replace_substring_regex(zones, "[^0-9]", ""), len("hhmm"), "0")
    hours, minutes = np.divmod(_numbers(digits, 0), 100)
    signs = np.where(matching(zones, ".*-.*"), -1, 1)
    real = zoned & (hours < 24) & (minutes < 60)
    return Parsed(np.where(real, times, NOT_A_TIME), signs * (hours * HOUR + minutes * MINUTE))


def _numbers(digits: pa.Array, default: int) -> Ints:
    return np.array(pc.if_else(pc.equal(digits, ""), str(default), digits).cast(pa.int64()))


def _pattern(date_format: str, strict: bool) -> str:
    """A regular expression with a group for each code."""
    for code, synonym in _SYNONYMS.items():
        date_format = date_format.replace(code, synonym)
    pieces = re.findall(r"%.|[^%]+", date_format, flags=re.DOTALL)
    codes = [piece[1] for piece in pieces if piece.startswith("%")]
    if not codes or len(set(codes)) < len(codes) or set(codes) - {*_FIELDS, "a", "z", "Z"}:
        raise OptionError(
            f"--date-format {date_format!r} is not a format. Write one such as '%d/%m/%Y %H:%M', with each of "
            "%Y %y %m %b %d %j %G %V %q %H %I %M %S %f %p %z %a at most once."
        )
    pattern = _WEEKDAY
    for before, piece, after in zip(["", *pieces[:-1]], pieces, [*pieces[1:], ""], strict=True):
        if piece.startswith("%"):
            beside_number = before in _NUMERIC_CODES or after in _NUMERIC_CODES
            pattern += _code_pattern(piece, padded=beside_number or (strict and piece == "%y"))
        else:
            pattern += _literal_pattern(piece, between_numbers=before in _NUMERIC_CODES and after in _NUMERIC_CODES)
    if "d" in codes and _CLOCK_CODES.isdisjoint(codes):
        pattern += rf"(?:(?:[ t_:]|, | - ){_CLOCK})?"
    return f"^{pattern}\\.?$"


def _code_pattern(piece: str, padded: bool) -> str:
    code = piece.removeprefix("%")
    if code == "z":
        return _ZONE
    if code not in _FIELDS:  # the name of a weekday or a zone, which is passed over
        return r"[a-zà-ÿ]+\.?"
    field = _FIELDS[code]
    if padded and piece in _NUMERIC_CODES:
        field = field.replace("{1,", "{")  # all its digits, and not one or more
    return f"(?P<{code}>{field})"


def _literal_pattern(piece: str, between_numbers: bool) -> str:
    literal = normalised(pa.array([piece]))[0].as_py()
    words = re.findall(r"[^\W_]+", literal)
    # Only between two numbers must there be a separator at all.
    repeats = "+" if between_numbers and not words else "*"
    separators = f"[-/.,:_' ]{repeats}"
    return separators + "".join(word + separators for word in words)
