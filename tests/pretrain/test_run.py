import jax
import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file

from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.task import Task
from foretell.models.pretrained import Pretrained
from pretrain import __main__ as command
from pretrain.optimizer import Soap

pytestmark = pytest.mark.slow

TINY = "--seed 3 --rounds 2 --series 256 --batch-size 64 --width 8 --blocks 0 --decoder-width 8 --decoder-blocks 0"


def test_an_interrupted_run_resumes_to_the_same_usable_weights(tmp_path, monkeypatch):
    def run(name):
        command.main([*TINY.split(), "--out", str(tmp_path / name), "--checkpoints", str(tmp_path)])
        return load_file(tmp_path / name)

    def interrupted_once(loop, recipe, plan, number):
        rounds.append(number)
        if rounds == [0, 1]:
            raise KeyboardInterrupt
        return advance(loop, recipe, plan, number)

    whole, advance, rounds = run("whole"), command.advance, []
    monkeypatch.setattr(command, "advance", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        run("resumed")
    np.testing.assert_equal(run("resumed"), whole)
    assert rounds == [0, 1, 1]
    with safe_open(tmp_path / "resumed", "numpy") as file:
        assert file.metadata()["command"].startswith("python -m pretrain --seed 3 --rounds 2 --series 256 ")

    further = [*TINY.split(), "--learning-rate", "0", "--start", str(tmp_path / "whole")]
    command.main([*further, "--out", str(tmp_path / "further"), "--checkpoints", str(tmp_path)])
    np.testing.assert_equal(load_file(tmp_path / "further"), whole)

    fitted = Pretrained().restore({"weights": whole, "epochs": {}})
    assert np.isfinite(fitted.predict(History.of(Panel.of([1, 3, 2, 4])), Task(horizon=2)).quantiles).all()


def test_the_same_loop_trains_the_long_network(tmp_path):
    out = tmp_path / "long"
    command.main([*TINY.split(), "--network", "long", "--out", str(out), "--checkpoints", str(tmp_path)])
    history = History.of(Panel.of(np.arange(200) % 24, seasons=(24,)))
    task = Task(horizon=2)
    state = Pretrained().fit(history, task).state() | {"long_weights": load_file(out)}
    assert np.isfinite(Pretrained().restore(state).predict(history, task).quantiles).all()
    assert np.abs(state["long_weights"]["summary.bias"]).max() > 0  # it started at zero


def test_soap_solves_least_squares_with_nearly_collinear_inputs():
    rng = np.random.default_rng(0)
    inputs = (rng.normal(size=(200, 1)) + 0.03 * rng.normal(size=(200, 6))).astype(np.float32)
    truth = rng.normal(size=(6, 3)).astype(np.float32)
    optimizer = Soap(weight_decay=0)()

    def step(carry, rate):
        weights, state = carry
        gradient = jax.grad(lambda weights: ((inputs @ (weights["w"] - truth)) ** 2).mean())(weights)
        change, state = optimizer.update(gradient, state, weights)
        return ({"w": weights["w"] - rate * change["w"]}, state), None

    start = {"w": np.zeros_like(truth)}
    (weights, _), _ = jax.lax.scan(step, (start, optimizer.init(start)), np.linspace(0.05, 0, 400, dtype=np.float32))
    np.testing.assert_allclose(weights["w"], truth, atol=0.02)
