import os

import jax
import numpy as np
import pytest

from foretell.core.task import Task
from foretell.curves.dense import DenseCurve, Pairs
from foretell.curves.model import Points
from foretell.errors import OptionError
from foretell.nn.engine import Pool, train
from foretell.nn.training import Training

TUTORIAL = {"hidden": (1, 20, 40, 35), "activation": ("linear", "relu", "relu", "relu")}


def test_outputs_gradients_and_training_equal_keras():
    os.environ["KERAS_BACKEND"] = "jax"
    import keras

    rng = np.random.default_rng(0)
    model = DenseCurve(**TUTORIAL, training=Training(epochs=10, batch_size=32, loss="mse"))
    network, rows = model.network(1, rng), rng.normal(size=(16, 2)).astype(np.float32)
    x, y, examples = rows[:, :1], rows[:, 1:], Pairs(rows, "mse")
    hidden = map(keras.layers.Dense, model.hidden, model.activation)
    oracle = keras.Sequential([keras.Input((1,)), *hidden, keras.layers.Dense(1)])
    oracle.set_weights(jax.tree.leaves(network))
    assert model.card().parameters == oracle.count_params()
    np.testing.assert_allclose(jax.jit(lambda net: net(x))(network), oracle.predict_on_batch(x), atol=1e-6)

    ours = jax.jit(jax.grad(lambda net: examples.loss(net, np.arange(16), None)[:, 0].mean()))(network)
    theirs = jax.jit(jax.grad(lambda weights: ((oracle.stateless_call(weights, [], x)[0] - y) ** 2).mean()))
    for mine, expected in zip(jax.tree.leaves(ours), theirs(oracle.get_weights()), strict=True):
        np.testing.assert_allclose(mine, expected, atol=1e-6)

    oracle.compile(optimizer="adam", loss="mse")
    history = oracle.fit(x, y, epochs=10, batch_size=32, verbose=0).history
    trained = train(network, examples, Pool(np.arange(16)), model.training, Task(horizon=1), rng, "")
    assert trained.epochs["loss"] == pytest.approx(history["loss"], rel=1e-3)


def test_learns_in_the_users_units_with_intervals_that_widen():
    x = np.linspace(1000, 5000, 24)[:, None]
    truth = 1e6 + 1e5 * np.sqrt(x[:, 0])
    curve = DenseCurve().fit(Points(x, truth + np.random.default_rng(1).normal(0, 5e4, 24)), Task(horizon=1))
    assert curve.quantiles(x, [0.5])[:, 0] == pytest.approx(truth, rel=0.03)
    assert (np.diff(np.diff(curve.quantiles(np.array([[3e3], [7e3], [2e4]]), [0.1, 0.9]))[:, 0]) > 0).all()


def test_the_card_has_each_layers_weights():
    layers = DenseCurve(**TUTORIAL).card().layers
    assert [layer.kind for layer in layers] == ["Input", "Dense", *["Dense (relu)"] * 3, "Dense"]
    assert {name: array.shape for name, array in layers[1].weights.items()} == {"weight": (1, 1), "bias": (1,)}


def test_refuses_a_rollout():
    with pytest.raises(OptionError, match="no steps"):
        DenseCurve(training=Training(rollout=2))
