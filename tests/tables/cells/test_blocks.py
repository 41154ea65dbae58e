import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from foretell.errors import DataError
from foretell.tables.cells import Cells, blocks
from foretell.tables.cells.numbers import numeric_among, read_column
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions

PLAIN = ["1.5", "2", "", "NA"]
ODD = [
    ["1,5", "2", "3", "4"],
    ["1,234", "2,345", "3", "4"],
    ["1.234", "2.345", "3", "4"],
    ["1.234e2", "2.345", "3", "4"],
    ["$1,234.50", "$2", "($3)", "$ -"],
    ["5%", "6%", "0%", ""],
    ["0%", "0", "", ""],
    ["1*", "2", "<3", "inf"],
    ["1", "2", "many", "few"],
    ["1e200", "2", "3", "4"],
    [1.5, None, np.inf, -9.0],
    [1, 2, None, -9],
]


def table(columns, separator):
    return Cells("t", {f"c{n}": pa.chunked_array([cells]) for n, cells in enumerate(columns)}, separator=separator)


def one_by_one(cells, names, options, journal):
    return [read_column(cells, name, options, journal) for name in names]


def outcome(read, cells):
    journal = Journal()
    try:
        values = read(cells, list(cells.columns), ReadOptions(missing=("-9",)), journal)
    except DataError as error:
        return str(error)
    return np.nan_to_num(values, nan=-1).tolist(), journal.notes, journal.decisions


@pytest.mark.parametrize("odd", ODD)
def test_columns_read_together_are_as_read_one_by_one(odd, monkeypatch):
    monkeypatch.setattr(blocks, "_FEWEST_COLUMNS", 2)
    for columns in ([odd] * 2, [PLAIN, odd, PLAIN], [ODD[0], odd]):
        for separator in (";", None):
            cells = table(columns, separator)
            assert outcome(blocks.read_columns, cells) == outcome(one_by_one, cells)


def test_each_of_many_columns_is_judged_by_its_own_cells():
    late = [""] * 60 + ["7"] + [""] * 939  # between the runs of a sample
    columns = [["1", "2"] * 500, ["007", "1"] * 500, ["1#", "2#"] * 500, ["a", "1"] * 500, [""] * 1000, late]
    cells = table([*columns, [1.0] * 1000], ",")
    assert numeric_among(cells, list(cells.columns), ReadOptions()) == ["c0", "c5", "c6"]


@pytest.mark.parametrize(("style", "separator"), [("{}.5", ","), ("{},5", ";"), ("${}.50", ","), ("{}.5%", ",")])
def test_arrow_is_called_no_more_often_for_more_columns(read, monkeypatch, style, separator):
    calls = []
    match = pa.compute.match_substring_regex
    monkeypatch.setattr(pa.compute, "match_substring_regex", lambda *given: calls.append(1) or match(*given))

    def calls_for(columns):
        cells = [[style.format(row + column) for column in range(columns)] for row in range(12)]
        frame = pd.DataFrame(cells, pd.date_range("2020", periods=12, freq="MS", name="month")).add_suffix(" sold")
        calls.clear()
        values = read(frame.to_csv(sep=separator), every_column=True).panel.targets.values
        assert values[-1, -1] == columns + 10.5
        return len(calls)

    assert calls_for(600) == calls_for(300) > 0
