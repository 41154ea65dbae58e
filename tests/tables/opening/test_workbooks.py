import io
import zipfile

import openpyxl
import pandas as pd
import pytest

from foretell.errors import DataError
from tests.tables.resaved import FRAME, ROWS, SALES, saved, workbook, zipped
from tests.tables.samples import noted, values_of

DOUBLED = FRAME.assign(double=[f"=B{row}*2" for row in range(2, 26)])
WRITERS = ["xlsxwriter", "openpyxl"]


def written(frame, engine="xlsxwriter", edit=lambda book: None):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream, engine=engine) as writer:
        frame.to_excel(writer, index=False)
        edit(writer)
    return stream.getvalue()


def edited(book, old, new):
    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in content for content in members.values())
    return zipped(**{name: content.replace(old, new) for name, content in members.items()})


@pytest.mark.parametrize("engine", WRITERS)
@pytest.mark.parametrize(
    ("frame", "target", "place"),
    [
        (DOUBLED, "double", "row 2, column 'double'"),
        (DOUBLED, (), "row 2, column 'double'"),
        (FRAME.assign(sales="=1+1"), (), "row 2, column 'sales'"),
        (FRAME.assign(sales=[*SALES[:23], "=B24+3"]), (), "row 25, column 'sales'"),
        (FRAME.assign(date=[FRAME["date"][0], *["=A2+31"] * 23]), "sales", "row 3, column 'date'"),
    ],
)
def test_formulas_that_were_never_calculated_are_refused(read, engine, frame, target, place):
    with pytest.raises(DataError, match=f"{place} has a formula that was never calculated"):
        read(written(frame, engine), target=target)


@pytest.mark.parametrize("engine", WRITERS)
def test_such_formulas_do_no_harm_in_an_unused_column(read, engine):
    table = read(written(DOUBLED, engine), target="sales")
    assert values_of(table) == SALES
    assert noted(table, "24 formulas")


@pytest.mark.parametrize("engine", WRITERS)
@pytest.mark.parametrize("label", ["Total", None])
def test_such_formulas_do_no_harm_in_a_total(read, engine, label):
    frame = pd.DataFrame([*ROWS[1:], [label, "=SUM(B2:B25)"]], columns=ROWS[0])
    assert values_of(read(written(frame, engine))) == SALES


def test_results_that_were_stored_are_read_even_if_they_are_zero(read):
    def with_results(writer):
        for row in range(24):
            writer.sheets["Sheet1"].write_formula(row + 1, 1, f"={row}", None, row)

    assert values_of(read(written(FRAME, edit=with_results))) == list(range(24))
    calculated = edited(written(FRAME.assign(sales="=1-1")), b'fullCalcOnLoad="1"', b"")
    assert values_of(read(calculated)) == [0] * 24


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_its_name(read, state):
    def with_scratch_hidden(sales):
        book = openpyxl.load_workbook(io.BytesIO(workbook(Scratch=ROWS[:13], Sales=sales)))
        book["Scratch"].sheet_state = state
        return saved(book.save)

    book = with_scratch_hidden(ROWS)
    assert values_of(read(book)) == values_of(read(book, sheet="1")) == SALES
    assert values_of(read(book, sheet="scratch")) == SALES[:12]
    with pytest.raises(DataError, match="--sheet opens one that is hidden: 'Scratch'"):
        read(with_scratch_hidden([["Cover"]]))


def test_formats_far_from_the_table_do_not_count(read):
    def formatted(writer):
        bold = writer.book.add_format({"bold": True})
        writer.sheets["Sheet1"].write_blank("XFD1048576", None, bold)
        writer.sheets["Sheet1"].set_row(1_000_000, 30, bold)

    assert values_of(read(written(FRAME, edit=formatted))) == SALES
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=ROWS)))
    book.active["XFD5000"].number_format = "0.00"
    assert values_of(read(saved(book.save))) == SALES


def test_a_sheet_with_a_chart_alone_is_passed_over(read):
    def charted(writer):
        chart = writer.book.add_chart({"type": "line"})
        chart.add_series({"values": "=Sheet1!$B$2:$B$25"})
        writer.book.add_chartsheet().set_chart(chart)

    assert values_of(read(written(FRAME, edit=charted))) == SALES
