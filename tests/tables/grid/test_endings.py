import numpy as np
import pandas as pd
import pytest

from tests.tables.samples import long, noted


def panel_of(lengths, freq="D"):
    return pd.concat(long([f"s{index:03}"], steps, freq=freq) for index, steps in enumerate(lengths))


def forecast_from(table):
    """For each series, how many steps after the table's start its forecast starts; None if it has none."""
    history = table.outlook.history
    origins = dict(zip(history.series.tolist(), (history.cutoffs - table.panel.starts.min() + 1).tolist(), strict=True))
    return [origins.get(series) for series in range(len(table.panel))]


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [
        ([200, 198], [200, 200]),
        ([200, 200, 200, 190, 110], [200, 200, 200, 200, None]),
        ([200, 200, 50, 120], [200, 200, None, None]),
        ([201, 200, 200, 200, 187], [201] * 5),
        ([400, 200, 200, 198], [400, 200, 200, 200]),
        ([400, *[200] * 6, 60], [400, *[200] * 6, None]),
        ([*[400] * 8, *range(20, 380, 18)], [*[400] * 8, *[None] * 20]),
        ([200, 100], [200, 100]),
        ([300, 300, 300, 200, 200], [300, 300, 300, 200, 200]),
        (list(range(100, 400, 10)), list(range(100, 400, 10))),
    ],
)
def test_series_side_by_side_are_forecast_from_one_time_and_others_from_their_own(read, lengths, expected):
    assert forecast_from(read(panel_of(lengths))) == expected


@pytest.mark.parametrize(("freq", "late", "gone"), [("h", 20, 150), ("B", 5, 60), ("W", 2, 20), ("MS", 2, 12)])
def test_a_little_late_follows_the_frequency(read, freq, late, gone):
    table = read(panel_of([200, 200, 200, 200 - late, 200 - gone], freq))
    assert forecast_from(table) == [200, 200, 200, 200, None]
    assert noted(table, "stop earlier: 's003'")
    assert noted(table, "(--ended keep keeps them): 's004'")


def test_blank_cells_end_a_series_as_absent_rows_do(read):
    frame = panel_of([100] * 4).reset_index(drop=True)
    frame.loc[340:, "sales"] = np.nan
    assert forecast_from(read(frame)) == [100, 100, 100, None]
    assert forecast_from(read(frame, ended="keep")) == [100] * 4


def test_a_series_that_never_ran_beside_the_others_has_not_ended(read):
    frame = pd.concat([long(["a"], 50, "2020-01-01"), long(["b", "c", "d"], 50)])
    assert forecast_from(read(frame))[0] == 50


@pytest.mark.parametrize("gaps", [None, "missing", "zero"])
def test_slow_sellers_are_not_taken_for_ended(read, gaps):
    rng = np.random.default_rng(0)
    frame = long([f"s{index:03}" for index in range(300)], 365)
    chances = np.repeat(np.geomspace(0.004, 1, 300), 365)
    table = read(frame[rng.random(len(frame)) < chances], gaps=gaps)
    assert set(forecast_from(table)) == {365}


def test_a_shop_that_is_shut_every_winter_has_not_ended(read):
    frame = long(["a", "b", "c", "kiosk"], 1100)
    shut = (frame["store"] == "kiosk") & ~frame["date"].dt.month.between(5, 9)
    assert forecast_from(read(frame[~shut])) == [1100] * 4
