"""Tables as statistics offices, web services, brokers and pivot tables write them."""

import io
import json

import pandas as pd
import pytest

from foretell.errors import DataError
from tests.tables.samples import csv, noted, times_of, values_of

MONTHS = pd.date_range("2021-01", periods=36, freq="MS")
FISCAL = pd.date_range("2021-04", periods=36, freq="MS")
DAYS = pd.date_range("2024-01-01", periods=36)
HOURS = pd.date_range("2024-01-01", periods=72, freq="h")


def value(time):
    return 100 + time.year % 10 * 50 + time.day_of_year % 37 + time.hour


def lines(header, times, form):
    return "\n".join([header, *(form.format(t=time, v=value(time)) for time in times)]) + "\n"


def grid(times, width, header, label):
    rows = [times[start : start + width] for start in range(0, len(times), width)]
    head = ",".join(["when", *rows[0].strftime(header)])
    return "\n".join([head, *(",".join([label(row[0]), *(str(value(time)) for time in row)]) for row in rows)])


def span(time):
    start = time.year - (time.month < 4)
    return f"{start}-{(start + 1) % 100}"


def fiscal_rows(label, times=FISCAL):
    return "Year,Month,Sales\n" + "".join(f"{label(time)},{time:%b},{value(time)}\n" for time in times)


def pivot():
    years = (lines(f"{year},9999", MONTHS[MONTHS.year == year], "{t:%b},{v}") for year in (2021, 2022, 2023))
    return "Row Labels,Sum of Sales\n" + "".join(years) + "Grand Total,29997\n"


def records(times):
    return [{"date": f"{time:%Y-%m-%d}", "value": value(time)} for time in times]


EXPORTS = {
    "fiscal years by months": (FISCAL, grid(FISCAL, 12, "%b", span)),
    "one fiscal year": (FISCAL[:12], grid(FISCAL[:12], 12, "%b", span)),
    "fiscal years, long": (FISCAL, fiscal_rows(span)),
    "fiscal years, newest first": (FISCAL, fiscal_rows(span, FISCAL[::-1])),
    "days by hours": (HOURS, grid(HOURS, 24, "%H:%M", lambda time: f"{time:%Y-%m-%d}")),
    "pivot table": (MONTHS, pivot()),
    "years and quarters before the months": (
        MONTHS,
        lines("Title,Index\n2021,1\n2022,2\n2021 Q1,3\n2021 Q2,4", MONTHS, "{t:%Y %b},{v}"),
    ),
    "periods as M01": (MONTHS, lines("year,period,value", MONTHS, "{t:%Y},M{t:%m},{v}") + "2023,M13,200\n"),
    "total with no label": (DAYS, lines("day,users", DAYS, "{t:%Y-%m-%d},{v}") + f",{sum(map(value, DAYS))}\n"),
    "packed date after a station": (DAYS, lines("stn,when,tg", DAYS, "a260,{t:%Y%m%d},{v}")),
    "packed clock": (HOURS, lines("<TICKER>,<DATE>,<TIME>,<CLOSE>", HOURS, "X,{t:%Y%m%d},{t:%H%M%S},{v}")),
    "hours as ranges": (
        HOURS,
        "Date,Hours,Price\n" + "".join(f"{t:%Y-%m-%d},{t:%H} - {(t.hour + 1) % 24:02},{value(t)}\n" for t in HOURS),
    ),
    "flags": (MONTHS, lines("month\tvalue", MONTHS, "{t:%Y-%m}\t{v} ep")),
    "records in an envelope": (DAYS, json.dumps({"response": {"total": 36, "data": records(DAYS)}, "asked": {"a": 1}})),
    "records after a page": (DAYS, json.dumps([{"page": 1}, records(DAYS)])),
    "columns in an envelope": (
        DAYS,
        json.dumps({"lat": 52.5, "units": {"value": "C"}, "daily": pd.DataFrame(records(DAYS)).to_dict("list")}),
    ),
    "records keyed by date": (
        DAYS,
        json.dumps({"about": {"a": "b"}, "days": {row["date"]: {"4. close": row["value"]} for row in records(DAYS)}}),
    ),
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_an_export_is_one_series_with_each_value_at_its_time(read, kind):
    times, content = EXPORTS[kind]
    table = read(content)
    assert (list(times_of(table)), values_of(table)) == (list(times), list(map(value, times)))


@pytest.mark.parametrize(
    "content",
    [
        grid(FISCAL, 12, "%b", lambda time: str(time.year)),
        fiscal_rows(lambda time: span(time)[:4]),
        "Month,2021,2022\n" + "".join(f"{time:%b},{value(time)},{value(time) + 1}\n" for time in FISCAL[:12]),
    ],
)
def test_a_fiscal_year_under_one_number_is_refused(read, content):
    with pytest.raises(DataError, match="from month 4 past December"):
        read(content)


def test_series_of_one_calendar_year_are_not_taken_for_a_fiscal_one(read):
    table = read(
        lines("shop,year,month,y", MONTHS[3:12], "a,{t:%Y,%m},{v}") + lines("", MONTHS[:12], "b,{t:%Y,%m},{v}")
    )
    assert list(table.panel.lengths) == [9, 12]


def test_ids_in_merged_cells_hold_for_the_rows_under_them(read):
    index = pd.MultiIndex.from_product([["north", "south"], MONTHS], names=["region", "month"])
    frame, book = pd.DataFrame({"sales": range(100, 172)}, index, dtype=float), io.BytesIO()
    frame.to_excel(book, engine="openpyxl")
    table = read(book.getvalue())
    pd.testing.assert_frame_equal(table.frame, frame.reset_index())
    assert noted(table, "'region' is given once")


def test_an_id_without_blanks_is_preferred(read):
    table = read(lines("Entity,Code,date,y", DAYS, "Africa,,{t:%F},{v}") + lines("", DAYS, "Chad,TCD,{t:%F},{v}"))
    assert list(table.panel.names) == ["Africa", "Chad"]


def test_an_undated_table_leaves_out_its_total(read):
    table = read(csv([*MONTHS[:4].strftime("%b"), "Total"], [1, 2, 3, 5, 11], header="month,sales"))
    assert values_of(table) == [1, 2, 3, 5] and noted(table, "'Total'")


def test_a_last_row_without_a_time_that_is_no_sum_is_refused(read):
    with pytest.raises(DataError, match="line 38"):
        read(lines("day,users", DAYS, "{t:%Y-%m-%d},{v}") + ",120\n")


def test_a_choice_among_tables_in_json_is_the_users(read):
    content = json.dumps({"north": records(DAYS), "south": records(MONTHS)})
    with pytest.raises(DataError, match=r"'north', 'south'.*--sheet"):
        read(content)
    assert list(times_of(read(content, sheet="south"))) == list(MONTHS)
