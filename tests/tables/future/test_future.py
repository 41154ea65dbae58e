import numpy as np
import pandas as pd
import pytest

from foretell.errors import DataError
from tests.tables.samples import long, next_times, noted, planned


def test_future_rows_are_joined_by_id_and_time_whatever_their_order(read):
    future = planned(long(["b", "c", "a"], 5, "2024-01-05")).drop(columns="sales").sample(frac=1, random_state=0)
    table = read(planned(long()), future=future.to_csv(index=False))
    assert table.future_steps == 3
    assert noted(table, "the data lacks: 'c'")
    assert table.frame.drop(columns="sales").equals(planned(long(steps=9)).drop(columns="sales"))
    assert list(table.panel.lengths) == [6, 6]
    table.require_future(3)
    with pytest.raises(DataError, match=r"'price', 'event' cover 3 of the 4 steps.*2024-01-10"):
        table.require_future(4)


def test_a_missing_future_row_is_named(read):
    future = planned(long(steps=3, start="2024-01-07")).drop(columns="sales", index=4)
    table = read(planned(long()), future=future)
    with pytest.raises(DataError, match=r"for 'b'.*2024-01-08"):
        table.require_future(table.future_steps)
    with pytest.raises(DataError, match="no column 'price'"):
        read(planned(long()), known="price", future=future.drop(columns="price"))


def test_a_future_without_ids_serves_every_series_and_its_dates_follow_the_datas(read):
    frame = planned(long(steps=31))
    text = frame.assign(date=frame["date"].dt.strftime("%d/%m/%Y")).to_csv(index=False)
    table = read(text, target="sales", future="date,price\n01/02/2024,7\n02/02/2024,8\n")
    assert table.panel.known.at(np.array([[0], [1]]), np.array([31, 32]))[..., 0].tolist() == [[7, 8], [7, 8]]


def test_a_market_holiday_needs_no_future_row(read):
    frame = planned(long(["a"], 17, "2024-12-02", "B")).drop(columns="store")
    table = read(frame[:15], target="sales", future="date,price\n2024-12-23,1\n2024-12-24,2\n2024-12-26,3\n")
    assert table.future_steps == 4
    table.require_future(4)


def test_trailing_rows_without_a_target_are_the_future(read):
    frame = planned(long())
    frame.loc[frame["date"] > "2024-01-04", "sales"] = np.nan
    table = read(frame, target="sales", known="price", past="event")
    assert (table.future_steps, list(table.panel.lengths), list(table.panel.past.lengths)) == (2, [4, 4], [4, 4])
    assert table.panel.known.values[:, 0].tolist() == list(frame["price"])
    assert list(next_times(read(frame, target="sales"), 1)) == [pd.Timestamp("2024-01-05")]
