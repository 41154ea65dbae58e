import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import foretell as ft
from foretell.models.local.arima import ARIMA
from foretell.models.local.arima.estimate import Given, Orders, estimate
from tests.models.series import forecast

pytestmark = pytest.mark.filterwarnings("error")

CHOSEN = Given(ordinary=Orders(), seasonal=Orders(), period=4, constant=None)


def solved(given, values, known=None):
    """`values` is (time, series)."""
    known = np.empty((len(values), 0, values.shape[1])) if known is None else known
    lengths = np.full(values.shape[1], len(values))
    return estimate(given, values / np.ptp(values, axis=0), known, lengths, lambda: None)


def test_the_search_finds_the_orders_of_most_series():
    shocks = np.random.default_rng(0).normal(size=(150, 12))
    cycles = lfilter([1], [1, -0.9, 0.6], shocks, axis=0)
    airline = lfilter(np.convolve([1, -0.5], [1, 0, 0, 0, -0.6]), [1, -1, 0, 0, -1, 1], shocks, axis=0)
    solution = solved(CHOSEN, np.hstack([cycles, airline]))
    found = np.column_stack([solution.family.ordinary, solution.family.seasonal, solution.orders])
    assert (found[:12] == (0, 0, 2, 0, 0, 0)).all(axis=1).mean() >= 0.5
    assert (found[12:] == (1, 1, 0, 1, 0, 1)).all(axis=1).mean() >= 0.5


def test_columns_that_are_useless_constant_or_repeated_are_left_out():
    rng = np.random.default_rng(0)
    price, noise = rng.normal(size=(2, 80, 20))
    values = rng.normal(0, 0.2, price.shape).cumsum(axis=0) - 2 * price
    known = np.stack([price, noise, np.ones_like(price), 3 * price], axis=1)
    _, of_price, of_noise, *others = solved(CHOSEN, values, known).regression.coefficients
    assert_allclose(of_price * np.ptp(values, axis=0), -2, atol=0.08)
    assert (of_noise == 0).mean() >= 0.7  # the AIC keeps a useless column one time in six
    assert not np.any(others)


def test_a_holiday_and_a_category_move_the_forecast():
    rng = np.random.default_rng(0)
    days = pd.date_range("2021-09-01", "2021-12-28")
    table = pd.DataFrame({"day": days, "offer": rng.choice(["none", "small", "large"], len(days))})
    is_holiday = days.isin(pd.to_datetime(["2021-09-06", "2021-10-11", "2021-11-11", "2021-11-25", "2021-12-24"]))
    expected = (
        100 + table["offer"].map({"none": 0, "small": 5, "large": 20}) - 30 * (is_holiday | (days == "2021-12-25"))
    )
    past = table.assign(sales=expected + rng.normal(0, 0.3, len(days)))[:-7]
    frame = ft.forecast(past, model="arima", target="sales", future=table[-7:], holidays="US").frame
    assert_allclose(frame["forecast"], expected[-7:], atol=1)


def test_a_note_gives_the_orders_that_were_chosen_and_arrays_need_no_dates():
    table = ft.demo_data()
    result = ft.forecast(table, 3, model="arima(order=(0, None, 1), seasonal_order=(0, None, 1))")
    assert "The orders that ARIMA chose: (0,1,1)(0,1,1)[12]." in result.notes
    assert_allclose(result.forecaster.predict_values(table["passengers"].to_numpy()), result.frame["forecast"])


def test_intervals_grow_without_limit_after_two_differences():
    values = np.random.default_rng(0).normal(size=50).cumsum().cumsum()
    found = forecast(ARIMA(order=(0, 2, 0)), values, horizon=200)
    width = found.at([0.9]).ravel() - found.mean.ravel()
    assert_allclose(width / width[0], np.sqrt(np.cumsum(np.arange(1, 201) ** 2)), rtol=1e-6)


def test_a_series_that_is_too_short_for_its_orders_or_lacks_a_month_falls_back():
    months = pd.date_range("2015-01", periods=60, freq="MS")
    values = np.random.default_rng(0).normal(100, 1, 60)
    series = {"whole": values, "short": values[-14:], "no March": np.where(months.month == 3, np.nan, values)}
    table = pd.concat(pd.DataFrame({"id": name, "month": months[-len(y) :], "y": y}) for name, y in series.items())
    result = ft.forecast(table, 6, model="arima(order=(0, 1, 1), seasonal_order=(0, 1, 1))")
    assert result.frame["forecast"].between(95, 105).all()
    (note,) = (note for note in result.notes if "naive" in note)
    assert "short" in note
    assert "no March" in note
    assert "whole" not in note


@pytest.mark.parametrize(
    ("fields", "season", "message"),
    [
        ({"order": (1, 1)}, 1, "3 to 3 of them"),
        ({"order": (1, 3, 1)}, 1, "at most 30 terms of each kind and 2 differences"),
        ({"seasonal_order": (0, 1, 1)}, 1, "there is no season"),
        ({"seasonal_order": (1, 1, 0)}, 288, "reaches 576 steps back"),
    ],
)
def test_orders_that_cannot_be_had_are_refused(fields, season, message):
    with pytest.raises(ft.OptionError, match=message):
        forecast(ARIMA(**fields), np.arange(50.0), season=season)
