import numpy as np
import pandas as pd
import pytest

import foretell as ft

DAYS = np.arange(328)
RNG = np.random.default_rng(0)
WARMTH = 12 - 12 * np.cos(2 * np.pi * DAYS / 365) + 3 * RNG.normal(size=len(DAYS))
LOAD = 100 + 4 * np.abs(WARMTH - 15) + RNG.normal(size=len(DAYS))  # heating, and then cooling
TABLE = pd.DataFrame({"t": pd.date_range("2023-01-01", periods=len(DAYS)), "load": LOAD, "warmth": WARMTH})


def predict(forecaster, cutoff):
    return forecaster.predict(TABLE[:cutoff], future=TABLE[cutoff : cutoff + 14].drop(columns="load"))


@pytest.mark.parametrize("model", ["auto", "Regressed(model=ets)", "Prepared(model=Regressed(model=ets), cap=9)"])
def test_effects_learned_in_winter_are_estimated_again_in_summer(model, tmp_path):
    ft.fit(TABLE[:70], 14, model=model, target="load", known="warmth").save(tmp_path / "winter.foretell")
    winter = ft.load(tmp_path / "winter.foretell")
    spring = predict(winter, 74)
    summer = predict(winter, 200)
    assert np.abs(summer.frame["forecast"] - LOAD[200:214]).mean() < 4
    assert any("estimated again" in note for note in summer.notes)
    assert not any("estimated again" in note for note in spring.notes)
    pd.testing.assert_frame_equal(predict(winter, 74).frame, spring.frame)


def test_that_holds_where_trees_read_the_columns_too():
    shops = pd.concat([TABLE.assign(shop=shop, load=LOAD + RNG.normal(size=len(DAYS))) for shop in range(45)])
    days = (shops.t - shops.t.min()).dt.days
    winter = ft.fit(shops[days < 70], 14, id="shop", target="load", known="warmth")
    assert "trees" in winter.weights
    summer = winter.predict(shops[days < 200], future=shops[days.between(200, 213)].drop(columns="load"))
    assert np.abs(summer.frame["forecast"] - np.tile(LOAD[200:214], 45)).mean() < 4
