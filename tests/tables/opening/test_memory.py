import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.tables.samples import long, next_times, values_of


def test_a_table_goes_back_in_the_library_it_came_in(read):
    frame = pl.from_pandas(long()).with_columns(pl.col("date").cast(pl.Date))
    assert read(frame).frame.equals(frame)
    assert read(frame.lazy()).frame.equals(frame)
    assert read(frame.with_columns(pl.col("store").cast(pl.Categorical))).frame["store"].dtype == pl.Categorical
    arrow = pa.Table.from_pandas(long())
    assert read(arrow).frame.to_pylist() == arrow.to_pylist()


@pytest.mark.parametrize("make", [list, tuple, np.array, pd.Series, pl.Series, pa.array])
def test_a_bare_sequence_counts_steps_from_one(read, make):
    assert read(make([4.0, 5.0, 7.0])).frame.to_dict("list") == {"step": [1, 2, 3], "value": [4, 5, 7]}


def test_a_series_indexed_by_years_is_yearly(read):
    assert list(next_times(read(pd.Series([1.0, 2, 3], [2020, 2021, 2022])), 1)) == [pd.Timestamp("2023")]


def test_the_callers_data_is_left_as_it_was(read):
    values = np.array([1.0, 2, 3, 4, -999, 5, -999, 6])
    table = read(values)
    assert values[4] == -999
    values[0] = 77
    assert values_of(table)[:5] == [1, 2, 3, 4, None]
