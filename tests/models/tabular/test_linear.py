import numpy as np
import pandas as pd
import pytest

import foretell as ft


def shop(days=400):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=days), "price": rng.normal(10, 2, days)})
    table["offer"], table["visits"] = rng.choice(["none", "flyer"], days), rng.normal(size=days)
    lagged = table["visits"].shift(1, fill_value=0)
    return table.assign(sales=100 - 4 * table["price"] + 9 * (table["offer"] == "flyer") + 6 * lagged)


def error(model, horizon, **columns):
    result = ft.backtest(shop(), horizon, model=model, target="sales", test_size=60, level=None, **columns)
    return result.scores["mae"].iloc[0]


def test_it_recovers_an_autoregression():
    rng, values = np.random.default_rng(0), np.zeros(3000)
    for t in range(2, 3000):
        values[t] = 1.2 * values[t - 1] - 0.6 * values[t - 2] + rng.normal()
    scores = ft.backtest(values, 1, model="linear", test_size=500, level=None, season=1).scores
    assert scores["rmse"].iloc[0] == pytest.approx(1, abs=0.08)


def test_past_and_known_columns_explain_what_they_cause():
    assert error("linear", 1, known=["price", "offer"], past="visits") < 0.1 * error("linear", 1)


def test_known_columns_lower_the_error_of_the_residual_network():
    model = ft.ResidualMLP(networks=1, width=32)
    assert error(model, 5, known=["price", "offer"]) < 0.75 * error("linear", 5)
