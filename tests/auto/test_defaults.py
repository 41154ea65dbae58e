"""Kinds of data on which the default has to be right."""

import holidays
import numpy as np
import pandas as pd
import pytest

import foretell as ft

NOISE = np.random.default_rng(0).normal(size=(40, 1200))


def dated(values, frequency="MS", **columns):
    return pd.DataFrame({"t": pd.date_range("2022-01-01", periods=len(values), freq=frequency), "y": values, **columns})


def panel(rows):
    return pd.concat([dated(row).assign(id=f"s{number:03}") for number, row in enumerate(rows)])


def forecast(table, horizon, **options):
    return ft.forecast(table, horizon, effort="fast", **options).frame


@pytest.mark.parametrize("level", [0, 10])
def test_series_that_stand_still_leave_the_others_intervals_alone(level):
    live = 100 + 5 * NOISE[:, :60]
    frame, actual = forecast(panel([*live[:, :48], *np.full((160, 48), level)]), 12)[:480], live[:, 48:].ravel()
    assert ((frame["lo80"] <= actual) & (actual <= frame["hi80"])).mean() == pytest.approx(0.8, abs=0.06)


def test_sparse_series_leave_the_others_forecasts_alone():
    months = np.arange(60)
    smooth = 100 + months + 20 * np.sin(months * np.pi / 6) + 3 * NOISE[:, :60]
    tables = panel(smooth[:, :48]), panel([*smooth[:, :48], *np.random.default_rng(1).poisson(0.3, (200, 48))])
    alone, among = (np.abs(forecast(table, 12)["forecast"][:480] - smooth[:, 48:].ravel()).mean() for table in tables)
    assert among < 1.05 * alone


def test_a_series_of_one_value_gets_an_interval():
    table = panel([np.full(40, 370.0), *(100 + NOISE[:5, :40])])
    frame = forecast(table[39:], 3)[:3]
    assert (frame["forecast"] > 300).all()
    assert (frame["hi80"] - frame["lo80"] > 37).all()


def test_a_closed_day_stays_closed():
    days = np.arange(140)
    frame = forecast(dated((100 + 9 * NOISE[0, :140]) * (days % 7 != 6), "D"), 7).set_index("t")
    assert (frame.iloc[6] == 0).all()
    assert (frame["lo95"][:6] > 60).all()


def test_a_payday_falls_on_its_day_of_the_month():
    table = dated(100 + 3 * NOISE[0, :775], "D")
    table.loc[table["t"].dt.day == 1, "y"] += 200
    frame = forecast(table, 31)
    np.testing.assert_allclose(frame["forecast"], np.where(frame["t"].dt.day == 1, 300, 100), atol=8)


def test_each_holiday_has_its_own_effect():
    table, calendar = dated(100 + 3 * NOISE[0, :1085], "D"), holidays.US()
    table.loc[[day in calendar for day in table["t"]], "y"] += 50
    table.loc[table["t"].dt.strftime("%m-%d") == "12-25", "y"] = 0
    by_day = forecast(table, 14, holidays="US").set_index("t")["forecast"]
    assert by_day["2024-12-25"] < 25
    assert by_day["2025-01-01"] == pytest.approx(150, abs=15)


def test_a_known_column_may_act_a_step_later():
    spend = NOISE[1, :111]
    sales = 100 + 20 * spend[:-1] + NOISE[0, :110]
    table = dated(np.where(np.arange(110) < 104, sales, np.nan), "W", spend=spend[1:])
    np.testing.assert_allclose(forecast(table, 6, target="y", known="spend")["forecast"], sales[104:], atol=6)


def test_a_blank_among_named_promotions_is_no_promotion():
    on = NOISE[1, :110] > 0.8
    sales = 100 + 80 * on + NOISE[0, :110]
    table = dated(np.where(np.arange(110) < 100, sales, np.nan), "W", offer=np.where(on, "flyer", None))
    np.testing.assert_allclose(forecast(table, 10, target="y", known="offer")["forecast"], sales[100:], atol=6)


def test_noise_about_a_level_is_not_said_to_be_forecastable():
    summaries = [ft.forecast(dated(100 + noise[:200], "D"), effort="fast").summary for noise in NOISE[:10]]
    assert not any("This data can be forecast" in summary for summary in summaries)


@pytest.mark.parametrize(("at", "wild"), [(50, 9000), (59, 1000), (59, 30)])
def test_one_wild_value_does_not_move_the_forecast_far(at, wild):
    values = 100 + 2 * NOISE[0, :60]
    values[at] = wild
    frame = forecast(dated(values), 12)
    assert ((frame["lo95"] < 100) & (frame["hi95"] > 100)).all()
    assert abs(frame["forecast"].median() - 100) < 0.3 * abs(wild - 100)


def test_steady_compound_growth_goes_on():
    values = 100 * 1.08 ** np.arange(72) * (1 + 0.02 * NOISE[0, :72])
    np.testing.assert_allclose(forecast(dated(values[:60]), 12)["forecast"], values[60:], rtol=0.15)


def test_idle_weekends_do_not_pull_down_the_working_days():
    hours = np.arange(14 * 168)
    usual = np.where(hours // 24 % 7 < 5, 20 + 10 * np.sin(2 * np.pi * hours / 120), 0)[hours % 168]
    jobs = np.random.default_rng(0).poisson(usual).astype(float)
    frame = forecast(dated(jobs[:-504], "h"), 504)
    working = usual[-504:] > 0
    assert frame["forecast"][working].mean() == pytest.approx(usual[-504:][working].mean(), rel=0.04)
    assert frame["forecast"][~working].mean() < 0.2
