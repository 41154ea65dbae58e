import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model


class Formula(Model, Fitted):
    """Knows the rule behind `shops`, and ignores the column `noise`."""

    abilities = Abilities(covariates=True)

    def fit(self, history, task):
        return self

    def restore(self, state):
        return self

    def predict(self, history, task):
        price = history.known_window(0, task.horizon)[..., :1]
        values = 100 + 4 * price + history.past_window(1)[..., :1] + 10 * history.static[:, None, :1]
        return Forecast.normal(values, np.ones_like(values))


def shops(count=12, steps=200):
    rng = np.random.default_rng(0)
    price, rain, noise, error = rng.normal(size=(4, count, steps))
    size = np.linspace(-2, 2, count)[:, None].repeat(steps, axis=1)
    sales = 100 + 4 * price + np.roll(rain, 1, axis=1) + 10 * size + error
    columns = {"sales": sales, "price": price, "rain": rain, "noise": noise, "size": size}
    keys = {"shop": np.arange(count).repeat(steps), "day": np.tile(pd.date_range("2024", periods=steps), count)}
    return pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})


COLUMNS = {"id": "shop", "target": "sales", "known": ["price", "noise"], "past": ["rain"], "static": ["size"]}


def test_the_rise_in_error_is_what_theory_gives():
    """A shuffled normal column with the coefficient b adds 2 b² to an error variance of 1."""
    result = ft.backtest(shops(), 1, model=Formula(), test_size=60, level=None, **COLUMNS)
    found = result.importance.set_index("column")
    assert found["role"].to_dict() == {"size": "static", "price": "known", "rain": "past", "noise": "known"}
    assert found.index.tolist() == ["size", "price", "rain", "noise"]
    assert found["importance"]["price"] == pytest.approx(np.sqrt(1 + 2 * 4**2) - 1, rel=0.25)
    assert found["importance"]["rain"] == pytest.approx(np.sqrt(3) - 1, rel=0.35)
    assert found["importance"]["noise"] == pytest.approx(0)


def test_a_learned_model_ranks_the_column_that_drives_the_target_first():
    options = {"id": "shop", "target": "sales", "known": ["noise", "price"], "model": "linear", "test_size": 40}
    first, again = (ft.backtest(shops(3), 2, **options) for _ in range(2))
    assert first.importance["column"].tolist() == ["price", "noise"]
    assert first.importance["importance"][0] > 1 > 0.1 > abs(first.importance["importance"][1])
    pd.testing.assert_frame_equal(first.importance, again.importance)
    assert first.plot(kind="importance").charts[0].y.ticks[-1][1] == "price"


def test_without_covariates_it_is_empty_and_without_a_backtest_none():
    assert ft.forecast(np.arange(30.0), 3, model="naive").importance.empty
    assert ft.forecast(np.arange(30.0), 3, model="naive", backtest=False).importance is None


def test_shuffling_moves_one_column_within_each_series_and_keeps_its_gaps():
    frame = shops(3, 50)
    frame.loc[[5, 70], "rain"] = np.nan
    history = History.of(ft.read(frame, **COLUMNS).panel)
    shuffled = history.shuffled("rain", np.random.default_rng(0))
    before, after = (each.past().values[:, 0].reshape(3, 50) for each in (history, shuffled))
    np.testing.assert_array_equal(before.ravel(), frame["rain"])
    np.testing.assert_array_equal(np.sort(before), np.sort(after))
    np.testing.assert_array_equal(np.isnan(before), np.isnan(after))
    assert (before != after).mean() > 0.9
    np.testing.assert_array_equal(history.known().values, shuffled.known().values)
