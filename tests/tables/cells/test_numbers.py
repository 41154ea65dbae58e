import pytest

from foretell.errors import DataError
from tests.tables.samples import column, csv, dates, noted, values_of


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,5", "2,25", "1.234,5"], ";", [1.5, 2.25, 1234.5]),
        (["1,5", "1,234", "3"], ",", [1.5, 1.234, 3]),
        (["1,234", "12,345", "1,000"], ",", [1234, 12345, 1000]),
        (["1.234", "12.345", "1.000"], ",", [1.234, 12.345, 1]),
        (["987", "1.234", "1.100"], ";", [987, 1234, 1100]),
        (["1.234.567", "1.234", "12"], ";", [1234567, 1234, 12]),
        (["1 234,5", "2\u00a0345,5", "3\u202f456"], ";", [1234.5, 2345.5, 3456]),
        (["1'234.5", "12,34,567", "1"], ";", [1234.5, 1234567, 1]),
        (["$1,200.50", "-$3", "$-4", "($5.00)", "$ (6)"], ",", [1200.5, -3, -4, -5, -6]),
        (["1.200,50 €", "−3 €", "4,00- €"], ";", [1200.5, -3, -4]),
        (["(1,200)", "300", "45-", "+7"], ",", [-1200, 300, -45, 7]),
        (["-1.28%", "0.5%", "0"], ",", [-1.28, 0.5, 0]),
        *(([f"3 {unit}", f"40{unit}"], ",", [3, 40]) for unit in ("kg", "kW", "kWh", "MW", "MWh", "kr", "MX$")),
        (["5M$", "7 K$", "2 k$", "1B$", "3$"], ",", [5e6, 7e3, 2e3, 1e9, 3]),
        (["5 MEUR", "7 kEUR"], ",", [5e6, 7e3]),
        (["175.64K", "7.70B", "1.1M", "950", "3.5万", "2亿"], ",", [175640, 7.7e9, 1.1e6, 950, 35000, 2e8]),
        (["2.20E+12", "1e-3", ".5", "5."], ",", [2.2e12, 0.001, 0.5, 5]),
        (["21.5 °C", "22 °C", "-3 °C"], ",", [21.5, 22, -3]),
        (["１２３", "４．５", "7.584E+03", "12.3 p", "8 (e)"], ",", [123, 4.5, 7584, 12.3, 8]),
        (["<1", "3", "40"], ",", [0.5, 3, 40]),
        (["$ -", "$ 5.00", "$ 7.00"], ",", [0, 5, 7]),
        (["1", "NA", "n/a", ".", "-", "null", "#N/A", "?", "", " NaN ", "2"], ",", [1, *[None] * 9, 2]),
    ],
)
def test_numbers_as_people_write_them(read, cells, separator, expected):
    assert values_of(read(column(cells, separator))) == expected


@pytest.mark.parametrize("mark", ".,")
def test_a_mark_that_could_be_either_is_settled_by_the_file_or_refused(read, mark):
    cells = [f"1{mark}234", f"2{mark}500", f"3{mark}125"]
    with pytest.raises(DataError, match=r"line 2.*--decimal"):
        read(column(cells, ";"))
    assert values_of(read(column(cells, ";"), decimal=mark)) == [1.234, 2.5, 3.125]
    beside = csv(dates("2024-01-01", 3, "D"), [f"{cell};0,5" for cell in cells], "date;sales;rate", ";")
    assert values_of(read(beside, target="sales"))[0] == (1.234 if mark == "," else 1234)


@pytest.mark.parametrize(
    ("cells", "culprit"),
    [
        (["1.5", "2.25", "3,5"], "3,5"),
        (["$1", "$2", "€3"], "€3"),
        (["0.05", "0.06", "7%"], "7%"),
        (["1", "2", "x7"], "x7"),
    ],
)
def test_a_column_is_never_read_cell_by_cell(read, cells, culprit):
    with pytest.raises(DataError, match=f"line 4, column 'sales': '{culprit}'"):
        read(column(cells), target="sales")


def test_a_few_garbled_cells_are_missing_and_reported(read):
    table = read(column([*range(40), "?0.2", 7]))
    assert values_of(table)[-3:] == [39, None, 7]
    assert noted(table, "line 42: '?0.2'")
    assert values_of(read(column(["1", "closed", "3"]), missing="closed")) == [1, None, 3]


def test_infinity_is_masked_and_reported_and_a_series_with_no_value_is_named(read):
    days = dates("2024-01-01", 4, "D")
    text = csv([f"{item},{day}" for item in "ab" for day in days], ["", 1.5, "inf", 2, *[""] * 4], "item,date,sales")
    table = read(text)
    assert values_of(table) == [None, 1.5, None, 2]
    assert noted(table, "1 infinite value")
    assert noted(table, "no value at all: 'b'")


@pytest.mark.parametrize("cell", ["55,2#", "55,2 **", "55,2 p", "55,2E", "55,2 [x]", "55,2²", "55,2 1)", "*55,2"])
def test_a_number_with_a_footnote_mark_is_a_value(read, cell):
    table = read(column(["1,5", cell, cell], ";"))
    assert values_of(table) == [1.5, 55.2, 55.2]
    assert noted(table, "2 cells read without a footnote mark")


def test_numbered_machines_are_no_numbers_with_a_mark(read):
    days = dates("2024-01-01", 4, "D")
    table = read(csv([f"{unit}#,{day}" for unit in (1, 2) for day in days], header="unit,date,output"))
    assert list(table.panel.names) == ["1#", "2#"]
