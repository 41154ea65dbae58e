import numpy as np
import pytest

from benchmarks.accuracy.chaos import CHAOTIC, ORDINARY
from foretell.auto.traits import deterministic
from foretell.core.history import History
from foretell.core.panel import Panel


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("name", CHAOTIC)
def test_chaos_is_told(name, noise):
    rng = np.random.default_rng(1)
    make, _ = CHAOTIC[name]
    values = make(rng)
    assert deterministic(History.of(Panel.of(values + noise * values.std() * rng.normal(size=len(values)))))


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_series_are_not_taken_for_it(name):
    assert not deterministic(History.of(Panel.of(ORDINARY[name](np.random.default_rng(1)))))


def test_nor_is_a_day_whose_shape_depends_on_the_weekday():
    hours = np.arange(1500)
    rush = np.exp(-((hours % 24 - 8) ** 2) / 3) + np.exp(-((hours % 24 - 17) ** 2) / 5)
    stroll = 0.5 * np.exp(-((hours % 24 - 13) ** 2) / 20)
    traffic = np.where(hours // 24 % 7 < 5, rush, stroll) + 0.01 * np.random.default_rng(0).normal(size=len(hours))
    assert not deterministic(History.of(Panel.of(traffic, seasons=(24, 168))))
