"""What other columns do to a series, under the default model."""

import numpy as np
import pandas as pd
import pytest

from tests.everyday import (
    assert_near,
    forecast,
    forecast_of_last,
    generator,
    table,
    times,
    weekly_pattern,
    yearly_pattern,
)

DAYS = times("2024-06-30", 500)
GROWING = weekly_pattern(DAYS) * np.linspace(1, 3, len(DAYS))


def flags(share, rng):
    on = rng.random(len(DAYS)) < share
    on[[-11, -3, -2]] = True
    return on


def test_a_promotion_multiplies_a_level_that_grows():
    on = flags(0.1, generator())
    expected = GROWING * np.where(on, 2.2, 1)
    assert_near(forecast_of_last(table(DAYS, expected, promotion=on.astype(int)), 14), expected[-14:], 0.04, 0.15)


def test_a_promotion_that_came_only_twice_is_learned():
    on = np.isin(np.arange(len(DAYS)), [120, 121, 122, 300, 301, 302, 494, 495])
    expected = weekly_pattern(DAYS) * np.where(on, 3, 1)
    assert_near(forecast_of_last(table(DAYS, expected, promotion=on.astype(int)), 14), expected[-14:], 0.05, 0.3)


def test_products_of_any_size_share_an_elasticity():
    rng = generator()
    parts = []
    for number in range(15):
        discount = rng.choice([1, 0.9, 0.7], len(DAYS) // 5 + 1, p=[0.7, 0.2, 0.1]).repeat(5)[: len(DAYS)]
        expected = weekly_pattern(DAYS) * 2 ** (number / 3) * discount**-2
        parts.append(
            table(DAYS, expected, 0.1, rng, item=f"i{number:02}", price=discount * (1 + number), mean=expected)
        )
    data = pd.concat(parts)
    assert_near(forecast_of_last(data.drop(columns="mean"), 14), data.groupby("item").tail(14)["mean"], 0.05)


GATES = {
    "closed": lambda shut: shut.astype(int),
    "open": lambda shut: 1 - shut,
    "status": lambda shut: np.where(shut, "shut", "trading"),
    "hours": lambda shut: np.where(shut, 0, 8 + np.arange(len(shut)) % 3 * 1e-3),
}


@pytest.mark.parametrize("column", GATES)
def test_what_shuts_a_series_gives_exactly_zero(column):
    shut = flags(0.04, generator())
    result = forecast_of_last(table(DAYS, GROWING * ~shut, **{column: GATES[column](shut)}), 14)
    assert (result.frame.loc[shut[-14:], ["forecast", "hi95"]] == 0).all(axis=None)
    assert_near(result, (GROWING * ~shut)[-14:], 0.04)


def test_a_shop_that_opens_on_a_sunday_for_once_sells():
    is_open = DAYS.day_of_week != 6
    is_open[-1] = True
    result = forecast_of_last(table(DAYS, 300.0 * is_open, open=is_open.astype(int)), 14)
    assert_near(result, 300.0 * is_open[-14:], 0.05, 0.2)


def test_sparse_counts_follow_a_promotion_and_stay_whole():
    rng = generator()
    on = flags(0.15, rng)
    rate = np.where(on, 2.4, 0.6)
    data = pd.concat(pd.DataFrame({"t": DAYS, "y": rng.poisson(rate), "item": n, "deal": 1 * on}) for n in "abcdefgh")
    result = forecast_of_last(data, 14, point="mean")
    assert_near(result, np.tile(rate[-14:], 8), 0.3)
    assert result.forecaster.predict(point="median").frame["forecast"][np.tile(on[-14:], 8)].median() in (2, 3)
    assert (result.frame["hi80"] % 1 == 0).all()


INTERACTIONS = {
    "with another column": lambda on, warmth: on * (warmth > 0) * warmth * 40,
    "with the weekend": lambda on, warmth: on * (DAYS.day_of_week > 4) * 150,
    "with no effect of either alone": lambda on, warmth: (on - 0.5) * warmth * 60,
}


@pytest.mark.parametrize("kind", INTERACTIONS)
def test_a_column_interacts(kind):
    rng = generator()
    on = flags(0.5, rng).astype(int)
    warmth = rng.uniform(-2, 2, len(DAYS))
    expected = weekly_pattern(DAYS) + INTERACTIONS[kind](on, warmth)
    assert_near(forecast_of_last(table(DAYS, expected, 0.02, rng, on=on, warmth=warmth), 14), expected[-14:], 0.03, 0.1)


@pytest.mark.parametrize("sign", [1, -1], ids=["heat", "cold"])
def test_a_response_that_steepens_goes_on_a_little_past_the_range(sign):
    rng = generator()
    heat = rng.normal(20, 6, len(DAYS))
    heat[-1] = heat.max() + 2
    expected = weekly_pattern(DAYS) + 0.8 * np.clip(heat - 22, 0, None) ** 2
    frame = forecast_of_last(table(DAYS, expected, 0.02, rng, temperature=sign * heat), 3).frame
    assert frame["forecast"].iloc[-1] == pytest.approx(expected[-1], rel=0.08)


def test_a_price_that_changed_twice_does_not_get_the_credit_for_a_wandering_level():
    rng = generator()
    moved = []
    for _ in range(6):
        level = 6 * np.exp(0.04 * rng.normal(size=len(DAYS)).cumsum())
        price = np.select([np.arange(len(DAYS)) < 150, np.arange(len(DAYS)) < 330], [2.0, 2.2], 2.5)
        data = pd.DataFrame({"t": DAYS, "y": rng.poisson(level), "price": price})
        result = forecast_of_last(data, 7, point="mean")
        cheaper = result.forecaster.predict(data[:-7], future=data[-7:].drop(columns="y").assign(price=2.0))
        moved.append(cheaper.frame["forecast"].sum() / result.frame["forecast"].sum())
    assert np.abs(np.log(moved)).mean() < 0.03


def test_a_slip_in_a_column_does_not_hide_its_effect():
    price = generator().choice([8.0, 9, 10, 11], len(DAYS))
    expected = weekly_pattern(DAYS) * (price / 10) ** -2
    price[200] *= 1000
    assert_near(forecast_of_last(table(DAYS, expected, price=price), 14), expected[-14:], 0.04)


def test_heating_is_zero_until_it_is_cold():
    days = times("2024-01-20", 740)
    temperature = 12 - 10 * np.cos(days.day_of_year.to_numpy() / 58.1) + generator().normal(0, 3, len(days))
    expected = 20 * np.clip(15 - temperature, 0, None)
    assert_near(forecast_of_last(table(days, expected, temperature=temperature), 14), expected[-14:], 0.07)


def test_a_wild_value_does_not_hide_an_effect():
    on = flags(0.1, generator())
    expected = weekly_pattern(DAYS) + 150 * on
    data = table(DAYS, expected, promotion=on.astype(int))
    data.loc[[200, 470], "y"] *= 1000
    assert_near(forecast_of_last(data, 14), expected[-14:], 0.04, 0.2)


@pytest.mark.parametrize("role", ["known", "past"])
def test_useless_columns_change_nothing(role):
    rng = generator()
    months = times("2024-06", 48, "MS")
    walks = {f"index{number}": 100 + (rng.normal(size=48) - 1).cumsum() for number in range(3)}
    shops = [
        table(months, yearly_pattern(months), 0.05, rng, shop=f"s{n:02}", area=n * 7 % 5, **walks) for n in range(30)
    ]
    data = pd.concat(shops)
    data.loc[data["t"] > months[-7], "y"] = np.nan
    past = data.dropna()
    alone = forecast(past, 6, id="shop", target="y")
    beside = forecast(data if role == "known" else past, 6, id="shop", target="y", static="area", **{role: [*walks]})
    np.testing.assert_allclose(beside.frame["forecast"], alone.frame["forecast"], rtol=0.02)


def test_a_past_column_that_leads_is_used():
    rng = generator()
    visits = rng.normal(size=len(DAYS) + 2)
    expected = 200 + 30 * visits[:-2]
    result = forecast(table(DAYS, expected, 0.01, rng, visits=visits[2:]), 2, target="y", past="visits")
    assert_near(result, 200 + 30 * visits[-2:], 0.03)


def test_a_static_column_that_tells_series_apart_is_kept():
    rng = generator()
    months = times("2024-06", 48, "MS")
    markets = rng.normal(0, 20, (3, 48)).cumsum(axis=1)
    shops = [table(months, 500 + markets[n % 3], 0.02, rng, shop=f"s{n:02}", kind="abc"[n % 3]) for n in range(30)]
    fitted = forecast(pd.concat(shops), 3, id="shop", target="y", static="kind").forecaster.predictor.fitted
    assert fitted.covariates == {"kind"}
