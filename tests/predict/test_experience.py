"""Input outside what a model learned from widens its intervals, and gets a note."""

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from tests.everyday import generator, noted, table, times, weekly_pattern, width

DAYS = times("2024-06-30", 207)
MODELS = ["Auto(effort='fast')", "linear", "MLP(lookback=30, training=Training(steps=100))"]


def shops():
    rng = generator()
    price = rng.uniform(4, 6, len(DAYS))
    price[-7:] = 5
    sky = rng.choice(["rain", "sun"], len(DAYS))
    expected = weekly_pattern(DAYS) - 30 * (price - 5) + 25 * (sky == "sun")
    data = pd.concat(table(DAYS, expected, 0.03, rng, shop=name, price=price, sky=sky) for name in "ab")
    return data[data["t"] < DAYS[-7]], data[data["t"] >= DAYS[-7]].drop(columns="y")


HISTORY, FUTURE = shops()


@pytest.fixture(scope="module", params=MODELS)
def saved(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.foretell"
    ft.fit(HISTORY, future=FUTURE, target="y", model=request.param).save(path)
    return ft.load(path)


def test_what_it_has_seen_gets_no_note(saved):
    assert not noted(saved.predict(HISTORY, future=FUTURE), "wider")


@pytest.mark.parametrize(
    ("change", "word", "least"), [({"price": 9.0}, "'price' reaches 9", 2), ({"sky": "hail"}, "hail", 1.15)]
)
def test_a_value_or_a_category_that_it_has_not(saved, change, word, least):
    result = saved.predict(HISTORY, future=FUTURE.assign(**change), floor="none")
    assert noted(result, word, "wider")
    assert width(result).mean() > least * width(saved.predict(HISTORY, future=FUTURE)).mean()


def test_a_new_id(saved):
    renamed = {"shop": {"b": "c"}}
    result = saved.predict(HISTORY.replace(renamed), future=FUTURE.replace(renamed))
    assert noted(result, "not trained on", "'c'")
    assert width(result)[7:].mean() > width(saved.predict(HISTORY, future=FUTURE))[7:].mean()


@pytest.mark.parametrize("rows", [4, 10, 20])
def test_a_history_shorter_than_the_window(saved, rows):
    result = saved.predict(HISTORY.groupby("shop").tail(rows), future=FUTURE, floor="none")
    assert noted(result, "shorter than")
    assert width(result).mean() > width(saved.predict(HISTORY, future=FUTURE)).mean()


def test_a_longer_horizon():
    forecaster = ft.fit(ft.demo_data(), 6, model="theta")
    longer = forecaster.predict(horizon=24)
    assert noted(longer, "trained for a horizon of 6")
    np.testing.assert_array_equal(width(longer)[:6], width(forecaster.predict()))
    assert width(longer)[-1] > 1.5 * width(longer)[11]


def test_training_further_adds_to_what_it_has_seen():
    renamed = HISTORY.replace({"shop": {"b": "c"}})
    forecaster = ft.fit(HISTORY, 7, target="y", id="shop", model="theta")
    assert not noted(forecaster.update(renamed).predict(), "not trained on")


def test_a_saved_model_remembers_its_output_until_told_otherwise(tmp_path):
    first = ft.forecast(ft.demo_data(), 3, model="theta", point="mean", quantiles=[0.9], floor=440, ceiling=470)
    first.save(tmp_path / "model.foretell")
    loaded = ft.load(tmp_path / "model.foretell")
    pd.testing.assert_frame_equal(loaded.predict(ft.demo_data()).frame, first.frame)
    frame = loaded.predict(ft.demo_data(), level=50, ceiling="none").frame
    assert list(frame)[1:] == ["forecast", "lo50", "hi50"]
    assert frame["lo50"].min() == 440
    assert frame["hi50"].max() > 470
