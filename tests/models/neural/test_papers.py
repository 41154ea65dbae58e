"""Two networks take short cuts. Here they are worked out the long way, as their papers have them."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

import foretell as ft
from foretell.nn.network import Window, WindowShape

SHAPE = WindowShape(lookback=21, horizon=7)
VALUES = np.random.default_rng(0).normal(size=SHAPE.lookback).astype(np.float32)


def network_and_forecast(model):
    """With random weights throughout, since some layers start at zero."""
    rng = np.random.default_rng(1)
    network = jax.tree.map(lambda old: rng.normal(0, 0.3, old.shape).astype(np.float32), model.network(SHAPE, rng))
    targets, nothing = VALUES[None, :, None], np.zeros((1, SHAPE.lookback + SHAPE.horizon, 0), np.float32)
    window = Window(targets, np.ones_like(targets), targets[..., :0], nothing, nothing, nothing[:, 0], SHAPE)
    return network, np.ravel(jax.jit(lambda: network(window, None))())


def affine(dense, x):
    return x @ dense.weight + dense.bias


@pytest.mark.parametrize("kernel", [2, 3])
def test_dropping_every_other_step_is_doubling_the_dilation(kernel):
    network, found = network_and_forecast(ft.TCN(filters=4, kernel=kernel, patch=1, shortcut=False))

    def causal(layer, x, dilation):
        lagged = (np.pad(x, ((lag * dilation, 0), (0, 0)))[: len(x)] for lag in range(kernel))
        return np.maximum(sum(map(np.matmul, lagged, layer.kernel[::-1])) + layer.bias, 0)

    x = VALUES[:, None]
    for depth, block in enumerate(network.blocks):
        change = causal(block.second, causal(block.first, x, 2**depth), 2**depth)
        x = np.maximum(change + (affine(block.projection, x) if block.projection else x), 0)
    assert_allclose(found, affine(network.readout.output, x[-1]), atol=1e-5)
    reaches = 1 + 2 * (kernel - 1) * np.cumsum(2 ** np.arange(len(network.blocks)))
    assert reaches[-2] < SHAPE.lookback <= reaches[-1]


def test_nhits_adds_up_interpolated_forecasts_of_what_each_block_leaves():
    model = ft.NHITS(pools=(7, 3, 1), spacings=(4, 2, 1), hidden=(5,))
    network, found = network_and_forecast(model)

    def interpolated(knots, spacing, steps):
        return np.interp(np.arange(steps), spacing * np.arange(len(knots)), knots)

    left, expected = VALUES, 0
    for block, pool, spacing in zip(network.blocks, model.pools, model.spacings, strict=True):
        hidden = np.maximum(affine(block.hidden[0], left.reshape(-1, pool).max(axis=1)), 0)
        expected += interpolated(affine(block.forecast, hidden), spacing, SHAPE.horizon)
        if block.backcast:
            left = left - interpolated(affine(block.backcast, hidden), spacing, SHAPE.lookback)
    assert_allclose(found, expected, atol=1e-5)
