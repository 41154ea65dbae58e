"""What the scores and the verdict claim."""

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.core.forecast import LEVELS
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.predict.evidence import squared_correlation
from tests.everyday import forecast, generator, noted, table, times, weekly_pattern, width

MONTHS = times("2024-06", 72, "MS")


def panel(rows, when=MONTHS):
    return pd.concat(pd.DataFrame({"t": when, "y": row, "item": f"i{number:03}"}) for number, row in enumerate(rows))


@pytest.mark.parametrize("model", ["Auto(effort='fast')", "linear", "ets"])
@pytest.mark.parametrize("count", [1, 35])
def test_nothing_after_a_cutoff_reaches_the_scores_that_a_forecast_prints(model, count):
    values = 100 + generator().normal(size=(count, 72)).cumsum(axis=1)
    poisoned = values.copy()
    poisoned[:, -8:] *= 7
    clean, dirty = (forecast(panel(each), 6, model=model).findings.backtest for each in (values, poisoned))
    earlier = clean.split.views.lengths <= 72 - 8
    assert 0 < earlier.sum() < len(earlier)
    np.testing.assert_array_equal(*(each.predictions[model].at(LEVELS)[earlier] for each in (clean, dirty)))


def test_coverage_is_not_flattered_by_other_series_at_the_same_dates():
    values = 100 + generator().normal(size=(35, 72)) * np.where(np.arange(72) >= 58, 5, 1)
    assert forecast(panel(values), 6, model="linear").scores["coverage80"][0] < 70


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_how_series_move_together_is_measured(correlation):
    rng = generator()
    common = rng.normal(size=200) * rng.choice([-1, 1], (40, 1))
    steps = np.sqrt(correlation) * common + np.sqrt(1 - correlation) * rng.normal(size=(40, 200))
    assert squared_correlation(History.of(Panel.of(*steps.cumsum(axis=1)))) == pytest.approx(correlation**2, abs=0.1)


def test_walks_that_move_together_are_seldom_called_forecastable():
    rng = generator()
    walks = (300 + (rng.normal(size=72) + 0.5 * rng.normal(size=(30, 72))).cumsum(axis=1) for _ in range(20))
    assert sum(forecast(panel(each), 6, model="theta").findings.verdict.kind == "better" for each in walks) <= 1


ODD = {
    "switched on": lambda noise: np.where(np.arange(200) < 175, 3 + 0.001 * noise, 200 + 9 * noise),
    "a walk that explodes": lambda noise: 50 + (noise * np.where(np.arange(200) < 160, 0.01, 30)).cumsum(),
    "one slip": lambda noise: (100 + noise) * np.where(np.arange(200) == 190, 1e5, 1),
}


@pytest.mark.parametrize("kind", ODD)
def test_an_odd_series_moves_neither_the_others_nor_the_verdict(kind):
    rng = generator()
    days = times("2024-06-30", 200)
    usual = [table(days, weekly_pattern(days), 0.05, rng)["y"] for _ in range(12)]
    alone = forecast(panel(usual, days))
    beside = forecast(panel([*usual, ODD[kind](rng.normal(size=200))], days))
    others = slice(len(alone.frame))
    np.testing.assert_allclose(beside.frame["forecast"][others], alone.frame["forecast"], rtol=0.015)
    assert width(beside)[others].mean() == pytest.approx(width(alone).mean(), rel=0.12)
    assert beside.findings.verdict.kind == alone.findings.verdict.kind == "better"


def test_a_backtest_too_short_to_calibrate_does_not_say_that_it_did():
    tested = ft.backtest(np.arange(8.0), 1, model="naive", test_size=4)
    assert not tested.forecaster.calibrated
    assert noted(tested, "too short to calibrate")
    assert noted(tested.forecaster.predict(), "unchecked")
