"""Date formats in strftime's notation, applied to a whole column at once and lenient about padding and separators."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date
from typing import final

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.arrays import Bools, Ints
from foretell.core.calendar import HOUR, SECOND, Times, weekday_of
from foretell.errors import OptionError
from foretell.tables.cells import flags, matching
from foretell.tables.words import MONTHS, WEEKDAYS

NOT_A_TIME = np.datetime64("NaT", "us")
_ZONE = r"(?P<z>z|(?:utc|gmt)? ?[-+][0-9]{2}(?::?[0-9]{2})?|utc|gmt)"
CLOCK = (
    r"(?P<H>[0-9]{1,2})(?:[:.h](?P<M>[0-9]{2})(?:[:.](?P<S>[0-9]{2})(?:[.,](?P<f>[0-9]{1,9}))?)?)?"
    rf" ?(?P<p>[ap]\.?m\.?)? ?{_ZONE}? ?(?:[a-z]{{1,3}}t|mes?z|uhr)?"
)
_WEEKDAY = rf"(?:(?:{WEEKDAYS})\.?,? )?"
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
_SAME = {"%B": "%b", "%I": "%H", "%e": "%d", "%-d": "%d", "%-m": "%m", "%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%A": "%a"}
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
    text = pc.utf8_lower(pc.utf8_normalize(text, "NFKC"))
    if pc.any(pc.match_substring_regex(text, "[^-0-9/:., ]|  |.{21}")).as_py():
        for pattern, replacement in _REWRITES:
            text = pc.replace_substring_regex(text, pattern, replacement)
    return pc.utf8_trim_whitespace(text)


def parse(text: pa.Array, form: str, strict: bool = False) -> Parsed:
    """Normalised text by a format. A clock time may follow a day. Strictly, %y takes two digits and no fewer."""
    found = pc.extract_regex(text, _pattern(form, strict))
    valid = flags(found.is_valid())
    if not valid.any():
        return Parsed(np.full(len(text), NOT_A_TIME))
    fields = {item.name: part.fill_null("") for item, part in zip(found.type, found.flatten(), strict=True)}

    def number(name: str, default: int) -> Ints:
        return _numbers(fields[name], default) if name in fields else np.full(len(text), default)

    if "s" in fields:
        return Parsed(np.where(valid, (number("s", 0) * SECOND).astype("M8[us]"), NOT_A_TIME))
    year = number("G" if "G" in fields else "Y", 2000)
    if "y" in fields and "Y" in fields:  # a year that runs into the next, as 2023-24 does
        valid &= number("y", 0) == (year + 1) % 100
    elif "y" in fields:
        year = full_years(number("y", 0), valid)
    month = month_numbers(fields["b"]) if "b" in fields else number("m", 1)
    month = month + 3 * (number("q", 1) - 1) + 6 * (number("h", 1) - 1)
    if "V" in fields:
        days = from_weeks(year, number("V", 1)) + (number("u", 1) - 1).astype("m8[D]")
    else:
        days = from_days(year, month, number("d", 1)) + (number("j", 1) - 1).astype("m8[D]")
    hour, minute, second = number("H", 0), number("M", 0), number("S", 0)
    valid &= (minute < 60) & (second <= 60) & (hour * 60 + minute <= 24 * 60)
    if "p" in fields:
        hour = np.where(matching(fields["p"], ".+"), hour % 12 + 12 * matching(fields["p"], "p.*"), hour)
    clock = (hour * 3600 + minute * 60 + second) * SECOND
    if "f" in fields:
        clock += _numbers(pc.utf8_slice_codeunits(pc.utf8_rpad(fields["f"], 6, "0"), 0, 6), 0)
    times = np.where(valid, days + clock.astype("m8[us]"), NOT_A_TIME)
    if "z" not in fields or not (zoned := matching(fields["z"], ".+")).any():
        return Parsed(times)
    digits = pc.utf8_rpad(pc.replace_substring_regex(fields["z"], "[^0-9]", ""), 4, "0")
    hours, minutes = np.divmod(_numbers(digits, 0), 100)
    offsets = np.where(matching(fields["z"], ".*-.*"), -1, 1) * (hours * HOUR + minutes * 60 * SECOND)
    return Parsed(np.where(zoned & (hours < 24) & (minutes < 60), times, NOT_A_TIME), offsets)


def from_days(year: Ints, month: Ints, day: Ints) -> Times:
    """NaT where there is no such date."""
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    real = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(real, days, NOT_A_TIME)


def from_weeks(year: Ints, week: Ints) -> Times:
    """The Mondays of ISO weeks, of which the first holds 4 January."""
    fourth = from_days(year, np.ones_like(year), np.full_like(year, 4))
    mondays = fourth + (7 * (week - 1) - weekday_of(fourth)).astype("m8[D]")
    return np.where((mondays + np.timedelta64(3, "D")).astype("M8[Y]") == fourth.astype("M8[Y]"), mondays, NOT_A_TIME)


def month_numbers(names: pa.Array) -> Ints:
    """0 for a word that is no month."""
    index = pc.index_in(pc.utf8_rtrim(pc.utf8_lower(names), "."), pa.array(list(MONTHS)))
    return np.asarray(np.take([*MONTHS.values(), 0], index.fill_null(-1).to_numpy()))


def full_years(short: Ints, valid: Bools) -> Ints:
    """Two-digit years as one run, which ends as late as it can without ending over ten years from now."""
    used = np.unique(short[valid])
    if not used.size:
        return short + 2000
    last = used[np.diff(used, append=used[0] + 100).argmax()]
    latest = date.today().year + 10
    return np.asarray(latest - (latest - last) % 100 - (last - short) % 100)


def _numbers(digits: pa.Array, default: int) -> Ints:
    return np.array(pc.if_else(pc.equal(digits, ""), str(default), digits).cast(pa.int64()))


def _pattern(form: str, strict: bool) -> str:
    for code, same in _SAME.items():
        form = form.replace(code, same)
    pieces = re.findall(r"%.|[^%]+", form, flags=re.DOTALL)
    codes = [piece[1] for piece in pieces if piece.startswith("%")]
    if not codes or len(set(codes)) < len(codes) or set(codes) - {*_FIELDS, "a", "z", "Z"}:
        raise OptionError(
            f"--date-format {form!r} is not a format. Write one such as '%d/%m/%Y %H:%M', with each of "
            "%Y %y %m %b %d %j %G %V %q %H %I %M %S %f %p %z %a at most once."
        )
    numeric = [piece[1:] in tuple("YGymdHMSVjqh") and piece[0] == "%" for piece in pieces]
    pattern = _WEEKDAY
    for index, piece in enumerate(pieces):
        before, after = index > 0 and numeric[index - 1], index + 1 < len(pieces) and numeric[index + 1]
        if not piece.startswith("%"):
            literal = normalised(pa.array([piece]))[0].as_py()
            # Only between two numbers must there be a separator at all.
            gap = "[-/.,:_' ]" + ("+" if before and after and not re.search(r"[^\W_]", literal) else "*")
            pattern += gap + "".join(word + gap for word in re.findall(r"[^\W_]+", literal))
        elif piece[1] in _FIELDS:
            field = _FIELDS[piece[1]]
            if numeric[index] and (before or after or (strict and piece == "%y")):
                field = field.replace("{1,", "{")
            pattern += f"(?P<{piece[1]}>{field})"
        else:
            pattern += _ZONE if piece == "%z" else r"[a-zà-ÿ]+\.?"
    if "d" in codes and not set(codes) & set("HMSfpz"):
        pattern += rf"(?:(?:[ t_:]|, | - ){CLOCK})?"
    return f"^{pattern}\\.?$"
