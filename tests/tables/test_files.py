import gzip
import io
import json
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from foretell.errors import DataError
from foretell.tables.opening import archives
from foretell.tables.read import read_table
from tests.tables.samples import csv, dates, noted, times_of, values_of

MONTHS = pd.date_range("2021-01-01", periods=24, freq="MS")
SALES = [100.5 + 3 * index for index in range(24)]
FRAME = pd.DataFrame({"date": MONTHS, "sales": SALES})
CLEAN = csv(MONTHS.strftime("%Y-%m-%d"), SALES)
HEAD, *BODY = CLEAN.splitlines(keepends=True)


def saved(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


ROWS = [["date", "sales"], *FRAME.to_numpy().tolist()]
RESAVED = {
    "windows": lambda: b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "old mac": lambda: CLEAN.replace("\n", "\r"),
    "unicode text": lambda: CLEAN.replace(",", "\t").encode("utf-16"),
    "european": lambda: CLEAN.replace(",", ";").replace(".", ","),
    "separator line": lambda: "sep=;\n" + CLEAN.replace(",", ";"),
    "aligned": lambda: "  " + CLEAN.replace(",", "     "),
    "padded": lambda: CLEAN.replace(",", " , "),
    "markdown": lambda: "".join(f"| {line.strip().replace(',', ' | ')} |\n" for line in [HEAD, "---,---", *BODY]),
    "all quoted": lambda: FRAME.to_csv(index=False, quoting=1),
    "pandas index": lambda: FRAME.to_csv(),
    "r row names": lambda: HEAD + "".join(f"{index},{line}" for index, line in enumerate(BODY, 1)),
    "titles": lambda: "Sales report, 2023\nExported 2023-01-05 10:00\n\n" + CLEAN + "\nSource: the shop, 2023\n",
    "title against the header": lambda: "Sales report,\nUpdated,2023-01-05\n" + CLEAN,
    "comments": lambda: "# made by a script\n# on 5 January\n# " + CLEAN,
    "aligned under comments": lambda: "# made in 2023, by a script\n" * 40 + "# " + CLEAN.replace(",", "  "),
    "margins": lambda: ",,,\n" + "".join(f",{line.strip()},\n" for line in [HEAD, *BODY]) + ",,,\n",
    "double spaced": lambda: CLEAN.replace("\n", "\r\r\n"),
    "units": lambda: HEAD + ",(EUR)\n" + "".join(BODY),
    "totals": lambda: HEAD + "".join([*BODY[:12], "Total 2021,1404\n", *BODY[12:], "Total,3240\nAverage,135\n"]),
    "repeated header": lambda: HEAD + "".join([*BODY[:12], HEAD, *BODY[12:]]),
    "newest first": lambda: HEAD + "".join(BODY[::-1]),
    "gzip": lambda: gzip.compress(CLEAN.encode()),
    "zip": lambda: zipped(table=CLEAN),
    "parquet": lambda: FRAME.to_parquet(),
    "parquet with an index": lambda: FRAME.set_index("date").to_parquet(),
    "parquet of periods": lambda: FRAME.set_index("date").to_period("M").to_parquet(),
    "json records": lambda: FRAME.to_json(orient="records", date_format="iso"),
    "json lines": lambda: FRAME.to_json(orient="records", lines=True, date_format="iso"),
    "json columns": lambda: FRAME.to_json(date_format="iso"),
    "json split": lambda: FRAME.to_json(orient="split", date_format="iso"),
    "json wrapped": lambda: json.dumps({"count": 24, "rows": FRAME.astype(str).to_dict("records")}),
    "xlsx": lambda: workbook(Notes=[["Made in", 2023]], Data=[["Sales"], [], *([None, *row] for row in ROWS)]),
    "ods": lambda: saved(lambda stream: FRAME.to_excel(stream, engine="odf", index=False)),
}


@pytest.mark.parametrize("way", RESAVED)
def test_a_resaved_file_reads_as_the_clean_one(read, way):
    pd.testing.assert_frame_equal(read(RESAVED[way]()).frame, FRAME)


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("utf-8", "日期,销量"),
        ("gbk", "日期,销售额"),
        ("gbk", "日期,收盘价"),
        ("big5", "日期,銷售數量"),
        ("cp1252", "Période,Quantité vendue"),
        ("cp1252", "Datum,Größe"),
        ("cp1252", "Datum,Umsatz in €"),
        ("cp1252", "Año,Producción"),
        ("cp1252", "Date,Température"),
    ],
)
def test_names_come_out_right(read, encoding, header):
    schema = read(CLEAN.replace("date,sales", header).encode(encoding)).panel.schema
    assert f"{schema.time},{schema.targets[0]}" == header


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


@pytest.mark.parametrize(
    "periods", ["2021,2022,2023", "Jan-21,Feb-21,Mar-21", "2021Q1,2021Q2,2021Q3", "X2021,X2022,X2023"]
)
def test_a_row_for_each_series(read, periods):
    text = f"Region,Code,{periods},Total\nNorth,N,1,2,3,6\nWorld,W,4,5,,9\n"
    assert read(text).frame["value"].fillna(0).tolist() == [1, 2, 3, 4, 5, 0]
    assert list(read(text).panel.names) == ["North", "World"]
    world = read(text, target="World")
    assert (list(world.frame), values_of(world), times_of(world)[0].year) == (["time", "World"], [4, 5], 2021)
    assert values_of(read(text, like=world.layout)) == [4, 5]
    with pytest.raises(DataError, match="Did you mean 'World'"):
        read(text, target="Wrld")


def test_rows_of_steps_have_their_own_lengths(read):
    head = ",".join(f"V{index}" for index in range(1, 9))
    for text in (f"{head}\nH100,1,2,3,4,5,6,7\nH101,8,9,10,,,,\n", "H100,1,2,3,4,5,6,8\nH101,8,9,10\n"):
        assert list(read(text).panel.lengths) == [7, 3]


def test_a_grid_of_years_and_months(read):
    grid = pd.DataFrame(np.reshape(SALES, (2, 12)), pd.Index([2021, 2022], name="Year"), MONTHS[:12].strftime("%b"))
    numbered = grid.set_axis(range(1, 13), axis=1)
    for frame in (grid.assign(Annual=1.0), grid.T.rename_axis("Month"), numbered, grid.rename_axis(None)):
        table = read(frame.to_csv())
        assert (values_of(table), list(times_of(table))) == (SALES, list(MONTHS))
    assert noted(read(grid.assign(Annual=1.0).to_csv()), "'Annual'")
    assert values_of(read("Year,Q1,Q2,Q3,Q4\n2021,1,2,3,4\n2022,5,6,,\n")) == [1, 2, 3, 4, 5, 6]


def test_columns_named_like_years_stay_columns_beside_dates(read):
    table = read(csv(dates("2024-01-01", 4, "D"), ["1,2,7"] * 4, "date,2001,2002,2003"), every_column=True)
    assert table.panel.schema.targets == ("2001", "2002", "2003")


def test_of_tables_side_by_side_each_has_its_own_dates(read):
    rows = [f"{left},1,,{right},2" for left, right in zip(dates("2024", 9, "D"), dates("2025", 9, "D"), strict=True)]
    text = "\n".join(["Date,A,,Date,B", *rows])
    assert [times_of(read(text, target=name))[0].year for name in "AB"] == [2024, 2025]
    with pytest.raises(DataError, match="no column 'B'"):
        read(text, target=["A", "B"])


def test_a_year_and_a_month_without_names_or_in_merged_cells(read):
    bare = csv(MONTHS.strftime("%Y;%m"), SALES, "# from the office, 2023", ";")
    merged = csv([f"{time.year if time.month == 1 else ''},{time:%b}" for time in MONTHS], SALES, "Year,Month,sales")
    for table in (read(bare), read(merged)):
        assert (values_of(table), list(times_of(table))) == (SALES, list(MONTHS))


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
