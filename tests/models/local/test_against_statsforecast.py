"""The recorded forecasts come from tests/oracles/record_statsforecast.py."""

import json
from pathlib import Path

import numpy as np
import pytest

from foretell.models.local.ets import ETS
from foretell.models.local.naive import Drift, Naive, SeasonalNaive
from foretell.models.local.theta import Theta
from tests.models.series import forecast

CASES = json.loads((Path(__file__).parents[2] / "oracles/statsforecast.json").read_text(encoding="utf-8"))
del CASES["version"]


def side_by_side(model, case):
    """Our mean and upper 80% bound, and then theirs."""
    ours, theirs = forecast(model, case["past"], season=case["season"]), case[type(model).__name__]
    return ours.mean.ravel(), ours.at([0.9]).ravel(), np.array(theirs["mean"]), np.array(theirs["hi-80"])


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("model", [Naive(), SeasonalNaive(), Drift()], ids=str)
def test_the_baselines_are_the_same(model, name):
    mean, upper, their_mean, their_upper = side_by_side(model, CASES[name])
    np.testing.assert_allclose([mean, upper], [their_mean, their_upper], rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("model", [Theta(), ETS()], ids=str)
def test_smoothing_lies_inside_their_interval_and_is_about_as_accurate(model, name):
    mean, _, their_mean, their_upper = side_by_side(model, CASES[name])
    assert np.mean(np.abs(mean - their_mean) / (their_upper - their_mean)) < 0.8
    assert np.abs(mean - CASES[name]["actual"]).mean() < 1.1 * np.abs(their_mean - CASES[name]["actual"]).mean()


@pytest.mark.parametrize("name", ["wandering level", "walk with drift"])
@pytest.mark.parametrize("model", [Theta(), ETS()], ids=str)
def test_without_a_season_smoothing_is_nearly_the_same(model, name):
    mean, upper, their_mean, their_upper = side_by_side(model, CASES[name])
    assert np.mean(np.abs(mean - their_mean) / (their_upper - their_mean)) < 0.1
    assert np.mean((upper - mean) / (their_upper - their_mean)) == pytest.approx(1, abs=0.15)
