import gzip
import io
import sys

import openpyxl
import pandas as pd
import pytest

from foretell.errors import DataError
from foretell.tables.opening import archives
from foretell.tables.read import read_table
from tests.tables.resaved import BODY, CLEAN, FRAME, HEAD, RESAVED, ROWS, SALES, saved, workbook, zipped
from tests.tables.samples import dates, values_of


@pytest.mark.parametrize("way", RESAVED)
def test_a_resaved_file_reads_as_the_clean_one(read, way):
    pd.testing.assert_frame_equal(read(RESAVED[way]()).frame, FRAME)


def test_encoding_and_separator_can_be_given_and_are_shown(read):
    table = read(CLEAN.replace("sales", "продажи").replace(",", "~").encode("koi8-r"), encoding="koi8-r", separator="~")
    assert table.panel.schema.targets == ("продажи",)
    assert table.decisions.items() >= {"encoding": "koi8-r", "separator": "~", "header_row": 1}.items()


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert values_of(read_table("-")) == SALES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  86 \n 141 \n  95 \n", [86, 141, 95]),
        ("level\n1\n2\n\n4\n5\n\n", [1, 2, None, 4, 5]),
        ("level\nNA\n2\n3\n", [None, 2, 3]),
        ("1\n\n2\n\n3\n\n", [1, 2, 3]),
        ("level\n1,5\n2,25\n3\n", [1.5, 2.25, 3]),
        ("level\n1,5\n7,25\n3,5\n", [1.5, 7.25, 3.5]),
        ("2001\n2002\n2003\n", [2001, 2002, 2003]),
        ("[1, 2.5, null, 4]", [1, 2.5, None, 4]),
        ("".join(BODY), SALES),
        ("Sales by month\n" + "".join(BODY), SALES),
    ],
)
def test_one_value_a_line_and_no_header(read, text, expected):
    assert values_of(read(text)) == expected


def test_several_header_rows_name_the_columns_together(read):
    rows = "".join(f"{day},1.5,2.5,3.5,4.5\n" for day in dates("2024-01-01", 5, "D"))
    for head in ("Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,\n", ",Close,,Open,\nDate,A,B,A,B\n"):
        assert list(read(head + rows, every_column=True).frame) == ["Date", "Close A", "Close B", "Open A", "Open B"]


def test_a_choice_of_sheets_is_the_users(read):
    book = workbook(North=ROWS, South=[["date", "cost"], *ROWS[1:]])
    with pytest.raises(DataError, match=r"'North', 'South'.*--sheet"):
        read(book)
    assert read(book, sheet="south").decisions["sheet"] == read(book, target="cost").decisions["sheet"] == "South"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: "", "is empty"),
        (lambda: HEAD, "no rows"),
        (lambda: CLEAN.replace("130.5", "1,130.5"), r"line 12: '2021-11-01,1,130.5' has 3 cells"),
        (lambda: CLEAN.replace("130.5", '"130.5'), r"line 12.*quote"),
        (lambda: "name,town\nAda,Rome\nBo,Oslo\n", "no column of numbers"),
        (lambda: "<!DOCTYPE html><p>404</p>", "web page"),
        (lambda: '[{"date": "2021", "sales": 1},\n{"date"', "line 2"),
        (lambda: "[" * 100_000, "not a table"),
        (lambda: FRAME.to_parquet()[:-20], "damaged"),
        (lambda: gzip.compress(CLEAN.encode())[:-20], "damaged"),
        (lambda: workbook(Data=ROWS)[:-100], "damaged|cannot be opened"),
        (lambda: zipped(a=CLEAN, b=CLEAN), "archive of 'a', 'b'"),
    ],
)
def test_what_cannot_be_read_is_refused_clearly(read, content, message):
    with pytest.raises(DataError, match=f"data.csv.*(?:{message})"):
        read(content())


def test_a_missing_file_and_a_folder(tmp_path):
    (tmp_path / "sales.csv").write_text(CLEAN, encoding="utf-8")
    with pytest.raises(DataError, match=r"Did you mean 'sales\.csv'"):
        read_table(tmp_path / "sale.csv")
    with pytest.raises(DataError, match="folder"):
        read_table(tmp_path)


def test_archives_and_sheets_that_expand_too_far_are_refused(read, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    with pytest.raises(DataError, match="over the limit"):
        read(saved(book.save))
    cell = '<table:table-cell office:value="1" table:number-columns-repeated="9000"/>'
    rows = f'<table:table><table:table-row table:number-rows-repeated="900000">{cell}</table:table-row></table:table>'
    with pytest.raises(DataError, match="over the limit"):
        read(zipped(**{"content.xml": rows}))
    monkeypatch.setattr(archives, "FREE_EXPANSION", 1_000_000)
    for archive in (gzip.compress(b"1\n" * 3_000_000), zipped(table=b"1\n" * 3_000_000)):
        with pytest.raises(DataError, match="expands to more than"):
            read(archive)


def test_a_late_cell_that_differs_from_the_first_hundreds_is_read_rightly(read):
    days = dates("2000-01-01", 600, "D")
    rows = [f"{item},{day},{index + 0.5}" for item in ("7", "007") for index, day in enumerate(days)]
    table = read("\n".join(["item,date,sales", *rows[:-1], f'007,{days[-1]},"1,000.5"']))
    assert (list(table.panel.names), values_of(table)[599]) == (["007", "7"], 1000.5)


def test_the_separator_of_a_short_file_whose_rows_differ_in_length(read):
    rows = [f"2024-01-{day:02};{day}" + ";" * (day % 3) for day in range(1, 20)]
    assert list(read("\n".join(["day;sales;a;b", *rows])).frame["sales"]) == list(range(1, 20))
