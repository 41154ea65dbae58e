"""From the same weights, each network gives the outputs and gradients of the same network built in Keras."""

import jax
import numpy as np
import pytest

from benchmarks.recipes import keras_networks
from foretell.models.neural.cnn_bilstm_attention import CNNBiLSTMAttention
from foretell.models.neural.mlp import MLP
from foretell.models.neural.recurrent import Recurrent
from foretell.models.neural.seq2seq import Seq2Seq
from foretell.nn.compiler import run
from foretell.nn.network import WindowShape
from foretell.nn.training import Training
from foretell.nn.windows import scaled_window

pytestmark = pytest.mark.slow

PLAIN = Training(epochs=1, loss="mse")
BATCH = 5


def recurrent_case(cell, units, bidirectional=False, patch=1):
    model = Recurrent(
        cell=cell, units=units, bidirectional=bidirectional, dense=(16,), dropout=0.15, patch=patch, training=PLAIN
    )
    steps = (6 // patch, 3 * patch)
    return (
        model,
        WindowShape(lookback=6, horizon=2, targets=2, past=1),
        lambda: keras_networks.recurrent(steps, cell, units, 4, bidirectional),
        lambda window: window.sequence().reshape(BATCH, *steps),
    )


CASES = {
    "mlp": (
        MLP(hidden=(8, 8)),
        WindowShape(lookback=2, horizon=1),
        lambda: keras_networks.mlp(2, (8, 8)),
        lambda window: window.flat(),
    ),
    "rnn": recurrent_case("rnn", (7,)),
    "lstm-in-patches": recurrent_case("lstm", (7,), patch=2),
    "gru-stacked-bidirectional": recurrent_case("gru", (7, 4), bidirectional=True),
    "cnn-bilstm-attention": (
        CNNBiLSTMAttention(training=PLAIN),
        WindowShape(lookback=24, horizon=1, past=3),
        lambda: keras_networks.cnn_bilstm_attention((24, 4)),
        lambda window: window.sequence(),
    ),
    "seq2seq": (
        Seq2Seq(units=9, training=PLAIN),
        WindowShape(lookback=5, horizon=3, targets=2, known=1, calendar=2),
        lambda: keras_networks.seq2seq((5, 5), (3, 3), 2, units=9),
        lambda window: [window.sequence(), window.future()],
    ),
}


def ours(network, window, direction):
    output, pull_back = jax.vjp(lambda network: network(window, None).reshape(BATCH, -1), network)
    return output, jax.tree.leaves(pull_back(direction))


@pytest.mark.parametrize("name", CASES)
def test_same_outputs_and_gradients(name):
    model, shape, build, inputs_of = CASES[name]
    rng = np.random.default_rng(0)

    def normal(*size):
        return rng.standard_normal(size, dtype=np.float32)

    # Biases start at zero, which would hide one that is added in the wrong place.
    network = jax.tree.map(lambda weight: weight + 0.05 * normal(*weight.shape), model.network(shape, rng))
    columns = 2 * shape.targets + shape.past + shape.known + shape.calendar
    window = scaled_window(shape, normal(BATCH, shape.lookback + shape.horizon, columns), normal(BATCH, 0)).window
    direction = normal(BATCH, shape.horizon * shape.targets)
    oracle = build()
    assert [weight.shape for weight in jax.tree.leaves(network)] == [each.shape for each in oracle.trainable_weights]

    @jax.jit
    def theirs(weights):
        def call(weights):
            fixed = [variable.value for variable in oracle.non_trainable_variables]
            return oracle.stateless_call(weights, fixed, inputs_of(window))[0].reshape(BATCH, -1)

        output, pull_back = jax.vjp(call, weights)
        return output, pull_back(direction)[0]

    found, expected = run(ours, network, window, direction), theirs(jax.tree.leaves(network))
    for one, other in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert np.abs(other).max() > 0
        np.testing.assert_allclose(one, other, atol=1e-4 * np.abs(other).max())


@pytest.mark.parametrize("cell", ["rnn", "lstm", "gru"])
def test_recurrent_weights_start_as_in_keras(cell):
    network = Recurrent(cell=cell, training=PLAIN).network(
        WindowShape(lookback=2, horizon=1, past=39), np.random.default_rng(0)
    )
    layer = network.recurrent[0]
    kernel, _, bias = keras_networks.recurrent((2, 40), cell).get_weights()[:3]
    np.testing.assert_array_equal(layer.bias, bias)
    np.testing.assert_allclose(layer.recurrent_kernel @ layer.recurrent_kernel.T, np.eye(64), atol=1e-5)
    assert np.abs(layer.kernel).max() == pytest.approx(np.abs(kernel).max(), rel=0.02)
