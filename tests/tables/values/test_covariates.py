from dataclasses import replace

import numpy as np
import pytest

from foretell.core.panel import Column
from foretell.errors import DataError
from tests.tables.samples import long, noted


def test_static_columns_are_one_value_a_series(read):
    frame = long().assign(area=[None, 5, 5, 5, 5, 5, *[9] * 6], region=["south"] * 6 + ["north"] * 6)
    panel = read(frame[::-1], static=["area", "region"]).panel
    assert panel.static.tolist() == [[5, 1], [9, 0]]
    assert panel.schema.static[1].categories == ("north", "south")
    with pytest.raises(DataError, match="'area' changes within series 'a'"):
        read(frame.fillna(4), static="area")


def test_blanks_in_a_known_column_stay_blank_and_are_noted(read):
    frame = long(["a"], 40).assign(discount=[0.1, None, None, None] * 10)
    table = read(frame, target="sales", future="date,discount\n2024-02-10,\n2024-02-11,0.2\n2024-02-12,\n")
    np.testing.assert_array_equal(table.panel.known.values[-5:, 0], [np.nan, np.nan, np.nan, 0.2, np.nan])
    assert noted(table, "'discount': 30 blanks in the table")
    assert noted(table, "'discount': 2 blanks in future.csv")
    assert table.require_future(3).tolist() == [[True] * 3]


def test_a_category_is_one_however_it_is_typed(read):
    frame = long(["a"]).assign(sky=["café", "CAFE\u0301", "light rain", "Light  Rain", "light rain", "café"])
    table = read(frame, target="sales", future="date,sky\n2024-01-07,ＬＩＧＨＴ rain\n2024-01-08,Snow\n")
    assert list(table.frame["sky"]) == ["café"] * 2 + ["light rain"] * 3 + ["café", "light rain", "Snow"]
    assert noted(table, "'Light  Rain' as 'light rain'")


def test_categories_that_a_model_learned_apart_stay_apart(read):
    frame = long(["a"]).assign(grade=["a", "A", "b", "B", "B", "b"])
    layout = read(frame, target="sales", past="grade").layout
    schema = replace(layout.schema, past=(Column("grade", ("A", "a", "b")),))
    assert list(read(frame, like=replace(layout, schema=schema)).frame["grade"]) == ["a", "A", "b", "b", "b", "b"]
