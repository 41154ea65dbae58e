import numpy as np
import pandas as pd
import pytest

import foretell as ft


def test_the_table_holds_each_forecast_beside_its_cutoff_and_actual_value():
    frame = ft.backtest(np.arange(20.0) ** 2, 2, model="naive", test_size=4, level=None).frame
    assert frame.to_dict("list") == {
        "step": [17, 18, 19, 20],
        "cutoff": [16, 16, 18, 18],
        "model": ["naive"] * 4,
        "actual": [256, 289, 324, 361],
        "forecast": [225, 225, 289, 289],
    }


def test_a_refit_gives_what_a_forecast_from_each_cutoff_would():
    table = ft.demo_data()
    frame = ft.backtest(table, 6, model="linear", test_size=12, refit=True).frame
    alone = pd.concat([ft.forecast(table[:cut], 6, model="linear").frame for cut in (132, 138)], ignore_index=True)
    pd.testing.assert_frame_equal(frame[alone.columns], alone)


def test_in_sample_forecasts_are_marked_and_kept_out_of_the_scores():
    options = {"horizon": 1, "model": "linear", "test_size": 48, "level": None}
    result = ft.backtest(ft.demo_data(), in_sample=True, **options)
    assert result.frame["in_sample"].tolist() == [True] * 95 + [False] * 48
    pd.testing.assert_frame_equal(result.scores, ft.backtest(ft.demo_data(), **options).scores)


def test_a_gap_that_spans_the_cutoff_is_not_filled_from_the_far_side():
    values = np.sin(np.arange(80.0))
    values[66:72] = np.nan
    far = np.where(np.arange(80) >= 70, 1e9, values)
    first, second = (ft.backtest(each, 10, model="linear", test_size=10, season=1).frame for each in (values, far))
    pd.testing.assert_frame_equal(first.drop(columns="actual"), second.drop(columns="actual"), check_exact=True)


def test_scores_come_by_cutoff_and_by_step():
    result = ft.backtest(np.arange(30.0), 3, model="naive", level=None)
    assert result.scores_by("step").query("model == 'naive'")["mae"].tolist() == [1, 2, 3]
    assert result.scores_by("cutoff").query("model == 'naive'")["cutoff"].tolist() == [21, 24, 27]


@pytest.mark.parametrize("horizon", [1, 10])
def test_random_walks_are_not_said_to_be_forecastable(horizon):
    walks = 100 + np.random.default_rng(0).normal(size=(15, 200)).cumsum(axis=1)
    assert "better" not in {ft.forecast(walk, horizon, effort="fast").findings.verdict.kind for walk in walks}


def test_a_seasonal_series_is_said_to_be_forecastable():
    assert "can be forecast" in ft.forecast(ft.demo_data(), effort="fast").summary
