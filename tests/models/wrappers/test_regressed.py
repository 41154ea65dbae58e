import numpy as np
import pandas as pd
import pytest

import foretell as ft

MODEL = ft.Regressed(model=ft.Theta())
DAYS = 300


def table(effect, seed=0):
    """A level that wanders, a weekly season, and the effect of `x`. The last week is left to forecast."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=DAYS)
    y = 100 + 0.1 * rng.normal(size=DAYS).cumsum() + 5 * (np.arange(DAYS) % 7 == 0) + effect(x)
    return pd.DataFrame({"day": pd.date_range("2020-01-01", periods=DAYS), "x": x, "y": y})


def errors(data, model=MODEL, **columns):
    result = ft.backtest(data, 7, model=model, target="y", test_size=28, level=None, **columns)
    return result.scores["mae"].iloc[0]


@pytest.mark.parametrize("effect", [lambda x: 8 * x, lambda x: 8 * np.abs(x)], ids=["straight", "bent"])
def test_an_effect_is_found(effect):
    assert errors(table(effect), known="x") < 0.15 * errors(table(effect), model="theta")


def test_each_of_a_few_series_has_its_own_effect():
    both = pd.concat([table(lambda x: 8 * x).assign(shop="a"), table(lambda x: -8 * x, 1).assign(shop="b")])
    assert errors(both, known="x") < 0.15 * errors(both, model="theta")


def test_a_column_that_only_shares_a_trend_does_no_harm():
    data = table(lambda x: np.arange(DAYS) / 3).assign(x=lambda frame: frame["x"].cumsum() + np.arange(DAYS))
    assert errors(data, known="x") < 1.25 * errors(data, model="theta")


def test_a_saved_model_keeps_the_effects(tmp_path):
    data = table(lambda x: 8 * x)
    data.loc[DAYS - 7 :, "y"] = np.nan
    result = ft.forecast(data, model=MODEL, target="y", known="x")
    result.save(tmp_path / "model.foretell")
    pd.testing.assert_frame_equal(ft.load(tmp_path / "model.foretell").predict(data).frame, result.frame)


def test_a_past_column_is_refused():
    with pytest.raises(ft.OptionError, match="Leave out --past and --static"):
        errors(table(np.sin), past="x")
