import numpy as np
import pandas as pd
import pytest

from foretell.errors import DataError
from tests.tables.resaved import MONTHS, SALES
from tests.tables.samples import csv, dates, noted, times_of, values_of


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
