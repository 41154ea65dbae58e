"""Training on two CPU devices, each with half of a batch."""

from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest

import foretell as ft
from foretell.nn import engine
from foretell.nn.compiler import pairs

VALUES = np.sin(np.arange(101) / 3) + np.random.default_rng(0).normal(0, 0.1, 101)
# Batches are odd, and the last of an epoch has one window, which leaves the second device none.
TRAINING = ft.Training(epochs=2, batch_size=21, validation=0.1, loss="mse")


def forecast(units=64):
    model = ft.Recurrent(units=units, lookback=6, training=TRAINING)
    return ft.forecast(VALUES, 1, model=model, backtest=False, level=None).frame.forecast.to_numpy()


@pytest.fixture
def lent(monkeypatch):
    count = []
    monkeypatch.setattr(engine, "cpu_pair", lambda: count.append(1) or pairs.cpu_pair())
    return count


def test_halves_teach_what_the_whole_batch_does(monkeypatch, lent):
    devices = jax.devices()
    halved = forecast()
    assert len(lent) == 1
    assert jax.devices() == devices
    monkeypatch.setattr(engine, "LEAST_TO_HALVE", np.inf)
    np.testing.assert_allclose(halved, forecast(), rtol=1e-4)
    assert len(lent) == 1


def test_networks_that_train_at_once_give_what_one_does_alone():
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(forecast, [64] * 3))
    np.testing.assert_array_equal(together, [forecast()] * 3)
