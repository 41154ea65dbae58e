import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.predict.calibration import Calibration


def long_table(values):
    series, steps = np.indices(values.shape)
    return pd.DataFrame({"unique_id": series.ravel(), "ds": 1900 + steps.ravel(), "y": values.ravel()})


def covered(frame, actual, level):
    return 100 * ((frame[f"lo{level}"] <= actual.ravel()) & (actual.ravel() <= frame[f"hi{level}"])).mean()


@pytest.mark.parametrize("borrowed", [False, True])
def test_each_step_gets_the_spread_of_its_own_errors(borrowed):
    rng = np.random.default_rng(0)
    history, spread = History.of(Panel.of(*np.tile(np.arange(9.0), (2000, 1)))), np.sqrt(np.arange(1, 13))[:, None]
    claimed = Forecast.normal(np.zeros((2000, 12, 1)), np.full((2000, 12, 1), 0.0 if borrowed else 0.5))
    calibration = Calibration.learn(claimed, history, rng.normal(size=(2000, 12, 1)) * spread, borrowed)
    upper = calibration.apply(claimed, history).at([0.9])[0, ..., 0]
    np.testing.assert_allclose(upper, 1.2816 * spread, rtol=0.25)
    assert upper[-1] > 2 * upper[0]


@pytest.mark.parametrize("model", ["linear", "theta"])
def test_intervals_of_steps_and_of_totals_cover_unseen_values(model):
    values = 200 + np.random.default_rng(1).standard_t(4, size=(600, 70)).cumsum(axis=1)
    table, actual = long_table(values[:, :62]), values[:, 62:]
    steps, totals = (ft.forecast(table, 8, model=model, totals=totals).frame for totals in (False, True))
    for level in (80, 95):
        assert covered(steps, actual, level) == pytest.approx(level, abs=4)
        assert covered(totals, actual.sum(axis=1), level) == pytest.approx(level, abs=5)


def test_few_past_errors_still_give_intervals_that_cover():
    values = np.random.default_rng(2).normal(50, 3, size=(80, 17))
    frames = pd.concat([ft.forecast(each[:14], 3, model="linear").frame for each in values])
    assert (frames["hi95"] > frames["lo95"]).all()
    assert covered(frames, values[:, 14:], 95) >= 88


def test_the_mean_of_skewed_counts_lies_above_the_median_and_adds_up_to_the_total():
    table = long_table(np.random.default_rng(3).poisson(0.4, size=(200, 60)).astype(float))
    options = {"horizon": 6, "effort": "fast"}
    median, mean = ft.forecast(table, **options), ft.forecast(table, point="mean", **options)
    assert median.frame["forecast"].median() == 0
    assert mean.frame["forecast"].mean() == pytest.approx(0.4, rel=0.15)
    assert "is the mean" in mean.summary
    assert "is the median" in median.summary
    totals = ft.forecast(table, totals=True, **options).frame
    assert totals["forecast"].sum() == pytest.approx(mean.frame["forecast"].sum())
