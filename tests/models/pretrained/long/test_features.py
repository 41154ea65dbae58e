import warnings

import jax
import numpy as np
import pytest

from foretell.models.pretrained.long import network
from foretell.models.pretrained.long.features import read
from foretell.models.pretrained.long.folding import Folding, Window
from foretell.models.pretrained.long.reading.offsets import LAST_STEP
from foretell.models.pretrained.long.reading.statistics import observed_quantiles
from foretell.models.pretrained.model import shipped_weights

pytestmark = pytest.mark.filterwarnings("error")

HOURLY = Folding(24, 7)


def inputs_of(values, folding=HOURLY, cycles=9):
    features = read(Window(values[None], None, np.array([False])), folding)
    cycles_ahead, phases = folding.place(1 + np.arange(cycles * folding.period).reshape(cycles, -1))
    return features.cycles, features.inputs(cycles_ahead[None, :, 0], phases[None, 0])


def test_quantiles_are_numpys_with_any_gaps():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((5, 40, 9)) < 0.6, np.nan, rng.normal(size=(5, 40, 9))).astype(np.float32)
    levels = (0, 0.15, 0.5, 1)
    with warnings.catch_warnings(action="ignore"):
        expected = np.nanquantile(values, levels, axis=-1)
    assert np.isnan(expected).any()
    np.testing.assert_allclose(observed_quantiles(values, levels), expected, atol=1e-5)


def test_a_week_that_repeats_is_its_own_profile_through_gaps():
    rng = np.random.default_rng(0)
    values = np.tile(rng.normal(size=168), 11)
    past = np.where(rng.random(HOURLY.context) < 0.2, np.nan, values[: HOURLY.context])
    past[-1] = values[HOURLY.context - 1]
    cycles, inputs = inputs_of(past)
    profile = inputs.profiles[0, ..., network.PROFILES.index("position's median")].ravel()
    np.testing.assert_allclose(cycles.origin + cycles.unit * profile, values[HOURLY.context :][:216], atol=1e-4)
    np.testing.assert_allclose(cycles.origin + cycles.unit * cycles.steps[0, ::-1], values[: len(past)], atol=1e-4)


def test_a_copy_moved_by_its_offset_continues_a_line():
    cycles, inputs = inputs_of(np.arange(float(HOURLY.context)))
    ahead = 3
    age = 10
    copy = inputs.channels[0, :, network.CHANNELS.index("value"), age]
    moved = copy + inputs.copy_offsets[0, ahead, age, LAST_STEP]
    np.testing.assert_allclose(
        cycles.origin + cycles.unit * moved, HOURLY.context + 24 * ahead + np.arange(24), atol=0.01
    )


def test_jax_trains_the_function_that_numpy_runs():
    _, inputs = inputs_of(np.random.default_rng(0).normal(size=HOURLY.context).cumsum())
    weights = shipped_weights()["long"].single_precision()
    with jax.default_matmul_precision("highest"):
        compiled = jax.jit(network.quantiles)(weights, inputs)
    np.testing.assert_allclose(compiled, network.quantiles(weights, inputs), atol=1e-3)
