import time

import jax.numpy as jnp
import numpy as np
import pytest

from foretell.core.task import Task
from foretell.errors import TrainingError
from foretell.nn.engine import Pool, train
from foretell.nn.loop import Examples
from foretell.nn.training import Training


class Pulls(Examples):
    """Each example pulls one weight toward its value."""

    values: np.ndarray

    def loss(self, network, index, noise):
        return jnp.repeat(((network["w"] - self.values[index]) ** 2)[:, None], 3, axis=1)


def trained(training, values=(1,) * 8, pool=None, **task):
    pool = pool or Pool(np.arange(len(values)))
    network, examples = {"w": np.zeros(1, np.float32)}, Pulls(np.array(values, np.float32))
    return train(network, examples, pool, training, Task(horizon=1, **task), np.random.default_rng(0), "test")


def test_epochs_are_exactly_that_many_passes_with_a_short_last_batch():
    result = trained(Training(epochs=4, batch_size=3, optimizer="sgd", learning_rate=0.05))
    assert len(result.epochs["loss"]) == len(result.epochs["mse"]) == len(result.epochs["mae"]) == 4
    assert result.network["w"].item() == pytest.approx(1 - 0.9 ** (4 * 3), rel=1e-5)


@pytest.mark.parametrize("optimizer", ["adam", "adamw", "rmsprop"])
def test_each_optimizer_finds_the_minimum(optimizer):
    result = trained(Training(steps=400, batch_size=3, optimizer=optimizer, learning_rate=0.05))
    assert result.network["w"].item() == pytest.approx(1, abs=0.02)


def test_patience_stops_early_and_restores_the_best_weights():
    training = Training(epochs=50, batch_size=3, optimizer="sgd", learning_rate=0.05, patience=2)
    result = trained(training, (1,) * 3 + (0.27,) * 5, Pool(np.arange(3), validation=np.arange(3, 8)))
    assert len(result.epochs["val_loss"]) == 5
    assert result.network["w"].item() == pytest.approx(1 - 0.9**3, rel=1e-5)


def test_a_plateau_lowers_the_rate():
    training = Training(
        epochs=9, batch_size=3, optimizer="sgd", learning_rate=0.05, plateau_patience=2, plateau_factor=0
    )
    result = trained(training, (1,) * 3 + (0,) * 5, Pool(np.arange(3), validation=np.arange(3, 8)))
    assert result.network["w"].item() == pytest.approx(1 - 0.9**3, rel=1e-5)


def test_a_rate_that_diverges_is_an_error():
    with pytest.raises(TrainingError, match="diverged"):
        trained(Training(epochs=30, batch_size=3, optimizer="sgd", learning_rate=1e4))


def test_a_deadline_ends_training_with_what_it_has():
    result = trained(Training(epochs=100_000, batch_size=3, optimizer="sgd"), deadline=time.time())
    assert len(result.epochs["loss"]) == 1
