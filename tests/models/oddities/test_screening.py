"""Slips, one-off events and shifts, under the default model."""

import numpy as np
import pandas as pd
import pytest

from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.models.oddities.screening import Screening
from tests.everyday import assert_near, forecast, generator, noted, table, times, weekly_pattern, width, yearly_pattern


def daily_pattern(hours):
    return 100 + 60 * np.sin(hours.hour.to_numpy() / 24 * 2 * np.pi)


def flat(when):
    return np.full(len(when), 80.0)


def growing(when):
    return 100 * 1.05 ** (when.year - 2000).to_numpy()


SHAPES = {
    "hours": (times("2024-06-30", 800, "h"), daily_pattern),
    "days": (times("2024-06-30", 150), weekly_pattern),
    "weeks": (times("2024-06-30", 60, "W"), flat),
    "months": (times("2024-06", 60, "MS"), yearly_pattern),
    "few months": (times("2024-06", 16, "MS"), flat),
    "years": (times("2024", 25, "YS"), growing),
}


def changed(shape, rows, factor):
    when, pattern = SHAPES[shape]
    data = table(when, pattern(when), 0.03)
    data.iloc[rows, 1] *= factor
    return data, pattern


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("row", "factor"), [(-1, 1000), (-1, 0.2), (-2, 10), (-7, 1000), (-3, -1), (0, 1000)])
def test_a_wild_value_gets_little_weight_and_a_note(shape, row, factor):
    data, pattern = changed(shape, [row], factor)
    result = forecast(data, 6)
    assert_near(result, pattern, 0.12)
    assert result.frame["hi80"].max() < 2 * pattern(pd.DatetimeIndex(result.frame["t"])).max()
    assert noted(result, str(data["t"].iloc[row].date()))


@pytest.mark.parametrize("rows", [[-12, -5], [-8, -1]])
def test_two_slips_a_week_apart_are_no_season(rows):
    data, pattern = changed("days", rows, 1000)
    assert_near(forecast(data), pattern, 0.05)


@pytest.mark.parametrize(("shape", "steps", "factor"), [("hours", 6, 4), ("days", 5, 3), ("weeks", 4, 0)])
def test_a_young_shift_gets_intervals_that_allow_for_both_levels(shape, steps, factor):
    data, pattern = changed(shape, slice(-steps, None), factor)
    result = forecast(data, 12)
    last = result.frame.iloc[-1]
    usual = pattern(pd.DatetimeIndex([last["t"]]))[0]
    assert last["lo95"] <= 1.05 * min(usual, factor * usual)
    assert last["hi95"] >= 0.95 * max(usual, factor * usual)
    assert noted(result, "allow for both")


def test_a_named_model_takes_the_data_as_it_is_and_says_so():
    data, _ = changed("days", [-10], 1000)
    assert noted(forecast(data, model="ets"), "as they are", str(data["t"].iloc[-10].date()))


def test_a_wild_value_in_a_series_that_changes_its_sign():
    data = pd.DataFrame({"t": times("2024-06-30", 120), "y": generator().normal(-1, 2, 120)})
    data.loc[115, "y"] = -9000
    assert forecast(data).frame["forecast"].between(-2.5, 0.5).all()


def test_a_slip_among_sparse_sales():
    data = pd.DataFrame({"t": times("2024-06", 60, "MS"), "y": generator().poisson(0.7, 60)})
    data.loc[57, "y"] = 2000
    assert forecast(data, point="mean").frame["forecast"].max() < 2


@pytest.mark.parametrize(("shape", "zeros"), [("hours", 20), ("days", 5), ("weeks", 2), ("months", 2)])
def test_zeros_at_the_end_get_little_weight_and_widen_the_intervals(shape, zeros):
    data, pattern = changed(shape, slice(-zeros, None), 0)
    result = forecast(data, 6)
    assert_near(result, pattern, 0.07)
    assert width(result).mean() > 1.5 * width(forecast(changed(shape, [], 1)[0], 6)).mean()
    assert noted(result, str(data["t"].iloc[-zeros].date()), "widened")


def test_zeros_at_the_end_of_small_counts():
    counts = np.append(generator().poisson(10, 200), np.zeros(5))
    assert_near(forecast(pd.DataFrame({"t": times("2024-06-30", 205), "y": counts})), 10.0, 0.15)


def test_zeros_at_the_end_of_a_shop_that_is_closed_at_weekends():
    def pattern(days):
        return weekly_pattern(days) * (days.day_of_week < 5)

    days = times("2024-07-02", 200)
    assert_near(forecast(table(days, pattern(days) * (days < days[-6]))), pattern, 0.06)


@pytest.mark.parametrize(("shape", "steps"), [("hours", 100), ("days", 12), ("weeks", 8), ("months", 7)])
@pytest.mark.parametrize("factor", [3, 0.4, 1000, 0.001])
def test_a_shift_that_lasts_is_followed(shape, steps, factor):
    data, pattern = changed(shape, slice(-steps, None), factor)
    assert_near(forecast(data, 6), lambda when: factor * pattern(when), 0.08)


@pytest.mark.parametrize(("shape", "zeros"), [("days", 20), ("weeks", 10), ("months", 6), ("months", 20)])
def test_a_product_that_stopped_stays_at_zero(shape, zeros):
    data, _ = changed(shape, slice(-zeros, None), 0)
    assert forecast(data, point="mean").frame["forecast"].max() < 1


@pytest.mark.parametrize(("shape", "selling"), [("days", 35), ("weeks", 6), ("few months", 5)])
def test_the_zeros_before_a_launch_do_not_count(shape, selling):
    data, pattern = changed(shape, slice(None, -selling), 0)
    assert_near(forecast(data, 6), pattern, 0.07)


@pytest.mark.parametrize(
    ("shape", "rows", "factor"),
    [
        ("months", slice(-10, -6), 0.15),
        ("months", slice(-11, -10), 3),
        ("days", slice(-9, -4), 4),
        ("hours", slice(-22, -14), 0),
    ],
)
def test_an_event_seen_once_is_not_a_season(shape, rows, factor):
    data, pattern = changed(shape, rows, factor)
    assert_near(forecast(data), pattern, 0.04, 0.15)


@pytest.mark.parametrize(("frequency", "length", "year", "steps"), [("W", 130, 52, 4), ("D", 600, 365, 30)])
def test_nor_is_one_a_year_before_the_horizon(frequency, length, year, steps):
    data = table(times("2024-06-30", length, frequency), np.full(length, 80.0))
    data.iloc[2 - year : 2 - year + steps, 1] *= 2.5
    assert_near(forecast(data), 80.0, 0.04, 0.1)


def test_a_peak_seen_twice_is_a_season():
    months = times("2024-09", 30, "MS")
    result = forecast(table(months, np.where(months.month == 12, 400, 100)))
    assert result.frame.set_index("t").loc["2024-12-01", "forecast"] > 300


def test_a_total_that_starts_each_year_afresh_is_no_shift():
    days = times("2023-12-19", 718)
    assert not noted(forecast(table(days, 10.0 * days.day_of_year, 0.001)), "change of level")


def test_a_list_price_keeps_its_last_step():
    prices = np.r_[np.full(40, 10.0), np.full(30, 12.0), 16.0]
    assert forecast(prices, 3).frame["forecast"].min() > 14


def screened(history):
    return Screening().adapt(history, 0).history


@pytest.mark.parametrize("length", [12, 30, 100, 1000])
def test_ordinary_series_are_seldom_touched(length):
    rng = generator()
    noise = rng.normal(size=(400, length))
    wave = np.sin(np.arange(length) * np.pi / 6)
    kinds = [
        100 + 5 * noise,
        100 + noise.cumsum(axis=1),
        (100 + 30 * wave) * np.exp(0.1 * noise),
        rng.poisson(2, noise.shape),
    ]
    for values in kinds:
        history = History.of(Panel.of(*values, seasons=(12,)))
        assert (screened(history).window(length) != history.window(length)).any(axis=1).mean() < 0.03


@pytest.mark.parametrize("seed", range(25))
def test_what_a_view_is_shown_depends_on_nothing_after_its_cutoff(seed):
    rng = np.random.default_rng(seed)
    values = 100 + rng.normal(size=120)
    values[: rng.integers(0, 2) * 70] = 0
    for start in rng.integers(50, 120, 4):
        values[start : start + rng.choice([1, 2, 5, 20, 100])] *= rng.choice([0, 0.3, 3, 50])
    lengths = np.arange(60, 121)
    trained = np.full(len(lengths), 60)
    together = screened(History.of(Panel.of(values, seasons=(7,))).cut(np.zeros_like(lengths), lengths, trained))
    for length, shown in zip(lengths, together.window(120), strict=True):
        alone = History.of(Panel.of(values[:length], seasons=(7,))).cut(np.zeros(1, int), [length], [60])
        np.testing.assert_array_equal(shown, screened(alone).window(120)[0])
