"""Files saved by earlier runs, which must go on giving the forecasts that they gave then."""

import contextlib
import copy

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import foretell as ft
from foretell import store
from tests.store.make_fixtures import FIXTURES, MODELS, forecasts

FOLDER = FIXTURES / "version-1"


@pytest.mark.parametrize("name", MODELS)
def test_a_version_1_file_gives_its_forecasts(name):
    loaded = ft.load(FOLDER / f"{name}.foretell")
    assert_frame_equal(forecasts(loaded, FOLDER / "shops.csv"), pd.read_csv(FOLDER / f"{name}.csv"), rtol=1e-4)


def test_a_loaded_model_asks_for_data():
    with pytest.raises(ft.OptionError, match="holds no data"):
        ft.load(FOLDER / "linear.foretell").predict()


def places(value, above=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield *above, key
            yield from places(value[key], (*above, key))


def changed(state, place, value):
    state = copy.copy(state)
    state[place[0]] = changed(state[place[0]], place[1:], value) if place[1:] else value
    return state


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["mlp", "linear", "ensemble"])
def test_a_wrong_value_anywhere_under_a_right_checksum_loads_or_is_refused(name, tmp_path):
    wrong = [
        None,
        True,
        -1,
        10**12,
        0.5,
        np.nan,
        "text",
        [],
        [[]],
        {},
        {"a": 1},
        np.zeros(0),
        np.ones(3),
        ft.Training(),
    ]
    rng, path, refused = np.random.default_rng(0), tmp_path / "forged.foretell", 0
    with store.opened(FOLDER / f"{name}.foretell") as state:
        pass
    for place in places(state):
        store.write(path, changed(state, place, wrong[rng.integers(len(wrong))]))
        refused += 1
        with contextlib.suppress(ft.ModelFileError):
            ft.load(path)
            refused -= 1
    assert refused > 20
