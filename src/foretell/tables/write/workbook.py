"""Workbooks: a table as it is in any other format, and further sheets that are made for reading."""

from __future__ import annotations

import io
import math
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import count, repeat
from typing import Any, TypeAlias, final

import numpy as np
import pandas as pd
import pyarrow as pa
from rich.cells import cell_len

from foretell.core.arrays import Bools, Floats
from foretell.core.text.decimals import decimals_for
from foretell.errors import OptionError
from foretell.tables.write.columns import plain, python_values

MOST_ROWS = 1_048_575  # Excel's limit, less the header
_FIRST_DATE = pd.Timestamp("1900-03-01")  # Excel's dates start in 1900, and count a 29 February in that year
_DAY_ZERO = pd.Timestamp("1899-12-30")  # from which it counts the later ones
_MONTHS_A_QUARTER = 3
_MONTHS_A_YEAR = 12
_DIGITS = 15  # Excel rounds a number to these
_FIGURES = 3  # significant ones that a column's smaller values show; the cells keep every digit
# The widths of columns, in characters.
_LEAST_WIDTH = 10
_MOST_WIDTH = 50
_MARGIN = 2
_FILTER_BUTTON = 3
_TEXT_WIDTH = 100
_LINE_HEIGHT = 15  # in points. A file gives its rows' heights itself, since not every program fits them to the text.
_PERIODS_A_PAGE = 24

_HEADER = {"bold": True, "bg_color": "#E7ECF1", "bottom": 1}
_OVER_NUMBERS = {"align": "right", "indent": 2}  # clear of the filter's button
_ACTUAL = {"font_color": "#59636E"}
_SUBTOTAL = {"bold": True, "bg_color": "#F3F6F9"}
_DIVIDER = {"left": 1}


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Across:
    """A row for each series, and a column for each period."""

    keys: pd.DataFrame  # what names each row
    periods: pd.Series[Any]
    months: int  # in each period, or 0 where periods are not whole months
    values: Floats  # (rows, periods)
    parts: Mapping[int, str]  # the headings over the periods, by the one at which each starts; the last is the forecast
    is_subtotal: Bools  # (rows,)


@final
@dataclass(frozen=True)
class Text:
    sections: Mapping[str, list[str]]  # paragraphs, by their heading


Sheet: TypeAlias = pd.DataFrame | Across | Text


@final
@dataclass(frozen=True, eq=False)
class _Column:
    cells: list[Any]
    number_format: str
    width: int


def workbook_bytes(sheets: Mapping[str, Sheet]) -> bytes:
    import xlsxwriter

    stream = io.BytesIO()
    text_stays_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(stream, {"in_memory": True, **text_stays_text}) as book:
        style = cache(lambda **properties: book.add_format(properties))
        for name, content in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.set_landscape()
            if isinstance(content, Across):
                _write_across(sheet, content, style)
            elif isinstance(content, Text):
                _write_text(sheet, content, style)
            else:
                _write_frame(sheet, content, style)
    return stream.getvalue()


def _write_frame(sheet: Any, frame: pd.DataFrame, style: Any) -> None:
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(frame), len(frame.columns) - 1)
    sheet.repeat_rows(0)
    sheet.fit_to_pages(1, 0)
    for position, (name, values) in enumerate(frame.items()):
        column = _column(values)
        alignment = {} if column.number_format == "General" else _OVER_NUMBERS
        sheet.write_string(0, position, str(name), style(**_HEADER, **alignment))
        sheet.set_column(position, position, _width(column.width, cell_len(str(name)) + _FILTER_BUTTON))
        _write_down(sheet, 1, position, column.cells, repeat(style(num_format=column.number_format)))


def _write_across(sheet: Any, across: Across, style: Any) -> None:
    """Two rows of headings, with the keys' names and the periods in the second."""
    first = len(across.keys.columns)
    sheet.freeze_panes(2, first)
    sheet.repeat_rows(0, 1)
    sheet.fit_to_pages(math.ceil(len(across.periods) / _PERIODS_A_PAGE), 0)
    sheet.repeat_columns(0, first - 1)
    sheet.autofilter(1, 0, len(across.keys) + 1, first - 1)

    def row_styles(**properties: Any) -> list[Any]:
        usual = style(**properties)
        return [style(**properties, **_SUBTOTAL) if is_subtotal else usual for is_subtotal in across.is_subtotal]

    for position, (name, values) in enumerate(across.keys.items()):
        column = _column(values)
        sheet.set_column(position, position, _width(column.width, cell_len(str(name)) + _FILTER_BUTTON))
        sheet.write_blank(0, position, None, style(**_HEADER | {"bottom": 0}))
        sheet.write_string(1, position, str(name), style(**_HEADER))
        _write_down(sheet, 2, position, column.cells, row_styles(num_format=column.number_format))

    periods = _column(across.periods)
    number_format, number_width = _number_format(across.values)
    sheet.set_column(first, first + len(periods.cells) - 1, _width(number_width, periods.width))
    for index, (time, period) in enumerate(zip(across.periods, periods.cells, strict=True)):
        position = first + index
        period_format = periods.number_format
        if not isinstance(period, str):
            period_format = _period_format(time, across.months) or period_format
        divider = _DIVIDER if index in across.parts else {}
        shade = _ACTUAL if index < max(across.parts) else {}
        cells = [across.parts.get(index), period, *python_values(pa.array(across.values[:, index]))]
        styles = [
            style(**_HEADER | {"bottom": 0}, **divider),
            style(num_format=period_format, align="right", **_HEADER, **divider),
            *row_styles(num_format=number_format, **divider, **shade),
        ]
        _write_down(sheet, 0, position, cells, styles)


def _period_format(period: Any, months: int) -> str | None:
    """None where the period's date names it best."""
    if not months or not isinstance(period, pd.Timestamp):
        return None
    if months == _MONTHS_A_QUARTER and period.is_quarter_start:
        return f'"Q{period.quarter}" yyyy'
    return "yyyy" if months == _MONTHS_A_YEAR and period.is_year_start else "mmm yyyy"


def _write_text(sheet: Any, text: Text, style: Any) -> None:
    sheet.set_column(0, 0, _TEXT_WIDTH)
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    row = 0
    for heading, paragraphs in text.sections.items():
        if not paragraphs:
            continue
        sheet.write_string(row, 0, heading, style(**_HEADER))
        for line, paragraph in enumerate(paragraphs, row + 1):
            sheet.write_string(line, 0, paragraph, style(text_wrap=True, valign="top"))
            sheet.set_row(line, _LINE_HEIGHT * len(textwrap.wrap(paragraph, _TEXT_WIDTH - _LEAST_WIDTH)))
        row += len(paragraphs) + 2


def _write_down(sheet: Any, first_row: int, position: int, cells: list[Any], styles: Iterable[Any]) -> None:
    writers = {str: sheet.write_string, float: sheet.write_number, int: sheet.write_number}
    for row, value, cell_style in zip(count(first_row), cells, styles):
        error_code = writers.get(type(value), sheet.write)(row, position, value, cell_style)
        if error_code:
            raise OptionError(
                f"A cell in column {position + 1:,} does not fit a workbook's sheet. Write a .csv instead."
            )


def _width(*needed: int) -> int:
    return min(_MOST_WIDTH, max(_LEAST_WIDTH, *needed) + _MARGIN)


def _column(values: pd.Series[Any]) -> _Column:
    kind = values.dtype.kind
    if kind == "f":
        return _Column(python_values(plain(values)), *_number_format(values.to_numpy(float, na_value=np.nan)))
    texts = plain(values).cast(pa.string())
    width = max((cell_len(text) for text in texts.unique().to_pylist() if text), default=0)
    if kind in "iu" and values.notna().any() and max(int(values.max()), -int(values.min())) < 10**_DIGITS:
        return _Column(python_values(plain(values)), "0", width)  # the general format shows a barcode as 4.00638E+12
    if kind == "b":
        return _Column(python_values(plain(values)), "General", width)
    # A workbook's dates have no zone and start in 1900, so other times stay ISO text.
    if kind == "M" and values.dt.tz is None and values.min() >= _FIRST_DATE:
        days = (values.dt.as_unit("us") - _DAY_ZERO) / pd.Timedelta(days=1)
        return _Column(
            python_values(plain(days)), "yyyy-mm-dd" if width == len("yyyy-mm-dd") else "yyyy-mm-dd hh:mm:ss", width
        )
    return _Column(python_values(texts), "General", width)


def _number_format(values: Floats) -> tuple[str, int]:
    """And the width of the longest number in it."""
    seen = values[np.isfinite(values)]
    decimals = decimals_for(seen, _FIGURES)
    if decimals is None:
        return "0.00E+00", len("-0.00E+000")
    if (seen == seen.round()).all():
        decimals = 0
    longest = f"-{np.abs(seen).max(initial=0):,.{decimals}f}"
    return f"#,##0.{'0' * decimals}".rstrip("."), len(longest)
