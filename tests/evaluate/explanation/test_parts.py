import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.core.holidays import public_holidays

WEEK = np.array([-10.0, -8, -4, 0, 8, 24, -10])


def table(times, parts, horizon, **columns):
    """The parts added up, with noise, and blank over the horizon."""
    values = sum(parts.values()) + np.random.default_rng(1).normal(0, 1, len(times))
    values[-horizon:] = np.nan
    return pd.DataFrame({"time": times, "y": values, **columns})


def assert_recovers(frame, parts, within):
    assert [name for name in frame if name.startswith("from_")] == [f"from_{name}" for name in parts]
    assert_adds_up(frame)
    for name, values in parts.items():
        assert frame[f"from_{name}"].to_numpy() == pytest.approx(values[-len(frame) :], abs=within), name


def assert_adds_up(frame):
    assert frame.filter(regex="^from_").sum(axis=1).to_numpy() == pytest.approx(frame["forecast"].to_numpy())


def shop(end="2024-07-10", horizon=14):
    rng = np.random.default_rng(0)
    days = pd.date_range("2021-01-01", end)
    promo = (rng.random(len(days)) < 0.15) * 1.0
    promo[-3] = 1
    price = rng.normal(10, 1, len(days))
    parts = {
        "level": 300 + 0.03 * np.arange(len(days)),
        "week": WEEK[days.day_of_week],
        "year": 30 * np.sin(2 * np.pi * days.day_of_year.to_numpy() / 365.25 - 1),
        "holidays": -60.0 * np.isin(days.date, list(public_holidays("US", range(2021, 2025)))),
        "promo": 40 * promo,
        "price": -8 * (price - np.median(price[:-horizon])),
        "junk": np.zeros(len(days)),
    }
    return table(days, parts, horizon, promo=promo, price=price, junk=rng.normal(size=len(days))), parts


def shops():
    days = pd.date_range("2024-01-01", periods=200)
    frames = []
    for size, name in enumerate(["east", "north", "west"], 1):
        promo = (np.arange(200) % (9 + size) == 0) * 1.0
        parts = {"level": np.full(200, 100.0 * size), "week": size * WEEK[days.day_of_week], "promo": 30 * size * promo}
        frames.append(table(days, parts, 30, promo=promo).assign(shop=name))
    return pd.concat(frames)


@pytest.mark.parametrize("model", ["auto", "linear"])
def test_the_parts_of_daily_sales_are_recovered(model):
    data, parts = shop()
    result = ft.forecast(data, target="y", known=["promo", "price", "junk"], holidays="US", model=model, explain=True)
    assert_recovers(result.frame, parts, within=3)
    assert (result.frame["from_holidays"] < -50).sum() == 1


def test_the_parts_of_hourly_load_are_recovered_from_a_horizon_shorter_than_a_day():
    times = pd.date_range("2024-01-01", "2024-03-09 17:00", freq="h")
    heat = (
        10
        + 4 * np.sin(2 * np.pi * (times.hour.to_numpy() - 9) / 24)
        + np.random.default_rng(0).normal(0, 3, len(times))
    )
    parts = {
        "level": np.full(len(times), 500.0),
        "day": 40 * np.sin(2 * np.pi * times.hour.to_numpy() / 24),
        "week": np.where(times.day_of_week >= 5, -25.0, 10.0),
        "heat": 3 * (heat - np.median(heat[:-6])),
    }
    result = ft.forecast(table(times, parts, 6, heat=heat), target="y", known="heat", model="linear", explain=True)
    assert_recovers(result.frame, parts, within=3)
    assert "the largest part of the forecast is the day of the week" in result.summary


@pytest.mark.parametrize("end", ["2024-03-30 23:00", "2024-10-25"])
def test_the_time_of_day_follows_the_local_clock(end):
    times = pd.date_range(end=end, periods=900, freq="h", tz="Europe/Berlin")
    times = times.append(pd.date_range(times[-1], periods=73, freq="h")[1:])
    parts = {"level": np.full(len(times), 101.0), "day": 24.0 * (times.hour == 8) - 1, "week": np.zeros(len(times))}
    assert_recovers(ft.forecast(table(times, parts, 72)[:-72], 72, model="ets", explain=True).frame, parts, within=1.5)


def test_a_date_that_stands_out_every_year_belongs_to_the_year():
    days = pd.date_range("2020-01-01", "2024-12-30")
    parts = {
        "level": np.full(len(days), 300.0),
        "week": WEEK[days.day_of_week],
        "year": -100.0 * ((days.month == 12) & (days.day == 25)),
    }
    assert_recovers(ft.forecast(table(days, parts, 14)[:-14], 14, effort="fast", explain=True).frame, parts, within=4)


@pytest.mark.parametrize("model", ["ets", "theta"])
def test_a_trend_is_level_and_not_season(model):
    months = pd.date_range("2015-01-01", periods=100, freq="MS")
    parts = {"level": 300 + 2.0 * np.arange(100), "year": 30 * np.sin(2 * np.pi * months.month.to_numpy() / 12)}
    assert_recovers(ft.forecast(table(months, parts, 3)[:-3], 3, model=model, explain=True).frame, parts, within=6)


def test_a_model_without_a_season_is_all_level():
    result = ft.forecast(ft.demo_data(), model="naive", explain=True)
    assert (result.frame["from_year"] == 0).all()
    assert (result.frame["from_level"] == result.frame["forecast"]).all()
    assert "is all level" in result.summary


def test_explaining_changes_no_other_column_and_is_not_saved(tmp_path):
    data = shops()
    options = {"target": "y", "known": "promo", "model": "linear"}
    plain = ft.forecast(data, **options)
    explained = ft.forecast(data, explain=True, **options)
    pd.testing.assert_frame_equal(explained.frame[list(plain.frame)], plain.frame)
    explained.save(tmp_path / "model.foretell")
    saved = ft.load(tmp_path / "model.foretell")
    assert list(saved.predict(data).frame) == list(plain.frame)
    pd.testing.assert_frame_equal(saved.predict(data, explain=True).frame, explained.frame)


def test_past_static_and_text_columns_have_parts_and_names_do_not_collide():
    rng = np.random.default_rng(0)
    frames = []
    for name in "abc":
        lead = rng.normal(size=300)
        sky = rng.choice(["dry", "dry", "dry", "wet"], 300)
        lead[-2] = 2
        sky[-1] = "wet"
        y = 50 + 5 * np.roll(lead, 1) - 10 * (sky == "wet") + rng.normal(0, 0.1, 300)
        y[-1] = np.nan
        frames.append(
            pd.DataFrame({"id": name, "step": range(300), "y": y, "level": lead, "sky": sky, "size": ord(name)})
        )
    roles = {"target": "y", "id": "id", "known": "sky", "past": "level", "static": "size"}
    frame = ft.forecast(pd.concat(frames), 1, model="linear", explain=True, **roles).frame
    assert_adds_up(frame)
    assert frame["from_sky"].to_numpy() == pytest.approx(-10, abs=1.5)
    assert frame["from_level_"].to_numpy() == pytest.approx(10, abs=1.5)
    assert frame["from_size"].to_numpy() == pytest.approx(0, abs=0.5)


@pytest.mark.parametrize(
    "sums", [{"totals": True}, {"per": "month"}, {"subtotals": True}, {"subtotals": True, "per": "week"}]
)
def test_sums_have_the_sums_of_the_parts(sums):
    options = {"target": "y", "known": "promo", "model": "linear", "explain": True}
    steps = ft.forecast(shops(), point="mean", **options).frame
    frame = ft.forecast(shops(), **options, **sums).frame
    assert_adds_up(frame)
    by_shop = frame.groupby("shop")["from_promo"].sum()
    last = {"month": "2024-06-30", "week": "2024-07-14"}.get(sums.get("per"), "2024-12-31")
    expected = steps[steps["time"] <= last].groupby("shop")["from_promo"].sum()
    assert by_shop[expected.index].to_numpy() == pytest.approx(expected.to_numpy(), rel=0.1)
    if "subtotals" in sums:
        assert by_shop["(all)"] == pytest.approx(by_shop[expected.index].sum())
    if sums.get("per") == "month":
        assert frame["from_actual"].sum() == pytest.approx(shops().query("time >= '2024-06-01'")["y"].sum())


def test_a_backtest_explains_each_forecast_by_what_was_known_at_its_cutoff():
    data = shops().dropna()
    options = {"target": "y", "known": "promo", "model": "linear", "test_size": 21, "explain": True}
    frame = ft.backtest(data, 7, **options).frame
    assert_adds_up(frame)
    truth = frame.merge(data, on=["shop", "time"])
    sizes = truth["shop"].map({"east": 1, "north": 2, "west": 3})
    assert frame["from_promo"].to_numpy() == pytest.approx((30 * sizes * truth["promo"]).to_numpy(), abs=6)

    first = frame["cutoff"] == frame["cutoff"].min()
    poisoned = data.assign(y=data["y"].where(data["time"] <= frame["cutoff"].min(), 1e6))
    parts = ft.backtest(poisoned, 7, **options).frame.filter(regex="^from_")
    pd.testing.assert_frame_equal(parts[first], frame.filter(regex="^from_")[first])


def test_what_has_no_single_forecast_or_model_to_explain_is_refused():
    with pytest.raises(ft.OptionError, match="--paths"):
        ft.forecast(ft.demo_data(), model="naive", explain=True, paths=10)
    with pytest.raises(ft.OptionError, match="--refit"):
        ft.backtest(ft.demo_data(), model="naive", explain=True, refit=True)
