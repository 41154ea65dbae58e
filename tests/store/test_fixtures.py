"""Files saved by earlier runs, which must go on giving the forecasts that they gave then."""

import contextlib
import copy

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import foretell as ft
from foretell import store
from tests.store.make_fixtures import FIXTURES, data_of, forecasts

FOLDER = FIXTURES / "version-1"
# These kept nothing of how errors move together, so the intervals of their totals come from the prior.
WITHOUT_DEPENDENCE = ("version-1", "version-2")
INTERVALS = ["lo80", "hi80", "lo95", "hi95"]
SAVED = sorted(FIXTURES.glob("*/*.foretell"))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_file_gives_its_forecasts_and_again_once_it_is_saved_anew(path, tmp_path):
    loaded = ft.load(path)
    loaded.save(tmp_path / "again.foretell")
    for forecaster in (loaded, ft.load(tmp_path / "again.foretell")):
        found = forecasts(forecaster, data_of(path))
        expected = pd.read_csv(path.with_suffix(".csv"))
        if path.parent.name in WITHOUT_DEPENDENCE:
            totals = found.index[found.duplicated(list(found.columns[: found.columns.get_loc("forecast")]))]
            assert_as_wide_as_its_steps_allow(found.loc[totals], found.drop(totals))
            found.loc[totals, INTERVALS] = expected.loc[totals, INTERVALS]
        assert_frame_equal(found, expected, rtol=1e-4, check_dtype=False)


def assert_as_wide_as_its_steps_allow(totals, steps):
    """Between the width for errors that are independent and that for errors wholly in step."""
    widths = (steps["hi80"] - steps["lo80"]).to_numpy().reshape(len(totals), -1)
    width = totals["hi80"] - totals["lo80"]
    assert (width > 0.9 * np.linalg.norm(widths, axis=1)).all()
    assert (width < 1.1 * widths.sum(axis=1)).all()


def test_every_version_has_fixtures():
    assert {path.parent.name for path in SAVED} == {f"version-{number + 1}" for number in range(store.VERSION)}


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
@pytest.mark.parametrize("name", ["version-1/mlp", "version-1/linear", "version-1/ensemble", "version-2/linear"])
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
    with store.opened(FIXTURES / f"{name}.foretell") as state:
        pass
    for place in places(state):
        store.write(path, changed(state, place, wrong[rng.integers(len(wrong))]))
        refused += 1
        with contextlib.suppress(ft.ModelFileError):
            ft.load(path)
            refused -= 1
    assert refused > 20
