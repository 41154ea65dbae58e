"""The caller's JAX settings do not reach a network, and a network leaves them as they were."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.nn import compiler

pytestmark = pytest.mark.slow

FIT = """
import foretell as ft
model = ft.MLP(hidden=(4,), lookback=3, training=ft.Training(steps=5))
print(ft.forecast(ft.demo_data(), 2, model=model, level=None, backtest=False).frame["forecast"].tolist())
"""
WITH_JAX_CACHE = f"""
import os, jax, equinox, threadpoolctl  # the last two add a setting and a variable of their own
jax.config.update("jax_compilation_cache_dir", "theirs")
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
before = dict(os.environ), jax.config.values
{FIT}
assert (dict(os.environ), jax.config.values) == before
jax.jit(lambda x: x + 1)(1.0)
"""
LOAD_OWN_PROGRAM = """
import jax
from jax.experimental.serialize_executable import deserialize_and_load, serialize
deserialize_and_load(*serialize(jax.jit(jax.numpy.sin).lower(1.0).compile()))
"""


@pytest.fixture
def python(tmp_path):
    """Runs code in a new process, with a cache of this test's own."""

    def run(code):
        variables = os.environ | {"FORETELL_CACHE": "ours"}
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path, env=variables)
        assert done.returncode == 0, done.stderr
        return done.stdout, done.stderr

    return run


@pytest.fixture
def forget_programs(tmp_path_factory, monkeypatch):
    def forget():
        compiler._program.cache_clear()
        monkeypatch.setenv("FORETELL_CACHE", str(tmp_path_factory.mktemp("cache")))

    return forget


def strict_settings():
    stack = ExitStack()
    for setting in (
        jax.numpy_rank_promotion("raise"),
        jax.numpy_dtype_promotion("strict"),
        jax.enable_x64(True),
        jax.default_matmul_precision("bfloat16"),
        jax.softmax_custom_jvp(True),
        jax.disable_jit(True),
        jax.debug_nans(True),
        jax.debug_infs(True),
        jax.transfer_guard("disallow_explicit"),
        jax.set_mesh(jax.make_mesh((1,), ("x",))),
    ):
        stack.enter_context(setting)
    return stack


def test_jaxs_cache_and_ours_leave_each_other_alone(python, tmp_path):
    first, _ = python(WITH_JAX_CACHE)
    for entry in (tmp_path / "ours" / "compiled").iterdir():
        entry.unlink()  # so that the second fit compiles again, with JAX's cache warm
    second, _ = python(WITH_JAX_CACHE)
    assert second == first
    assert python(FIT) == (first, "")
    assert [entry.name.partition("-")[0] for entry in (tmp_path / "theirs").iterdir()] == ["jit__lambda"]


def test_a_warm_run_traces_nothing_prints_nothing_and_leaves_the_log_on(python):
    forecast, _ = python(FIT)
    assert python(f"import jax, sys\n{FIT}\nassert 'optax' not in sys.modules") == (forecast, "")
    _, log_alone = python(LOAD_OWN_PROGRAM)
    _, log_after_a_fit = python(FIT + LOAD_OWN_PROGRAM)
    assert len(log_after_a_fit.splitlines()) == len(log_alone.splitlines())


def test_the_callers_settings_change_no_forecast(forget_programs):
    training = ft.Training(steps=4, validation=0.1)
    model = ft.CNNBiLSTMAttention(filters=(2,), units=2, dense=(), lookback=4, training=training)

    def forecast():
        forget_programs()
        forecaster = ft.fit(ft.demo_data(), 2, model=model, calibrate=False)
        assert forecaster.networks[0].parameters > 0
        return forecaster.predict(level=None).frame

    with strict_settings():
        before = jax.config.values
        frame = forecast()
        assert jax.config.values == before
    pd.testing.assert_frame_equal(frame, forecast(), check_exact=True)


def test_diverging_is_foretells_error_when_the_caller_traps_nans():
    model = ft.MLP(
        hidden=(4,), lookback=3, training=ft.Training(steps=200, optimizer="sgd", learning_rate=1e12, loss="mse")
    )
    with strict_settings(), pytest.raises(ft.TrainingError):
        ft.fit(ft.demo_data(), 1, model=model, calibrate=False)


def test_a_program_compiled_under_other_settings_is_not_taken_for_the_usual_one(forget_programs):
    forget_programs()
    compiler.run(jax.nn.relu, np.ones(3, np.float32))
    folder = Path(os.environ["FORETELL_CACHE"], "compiled")
    usual = set(folder.iterdir())
    compiler._program.cache_clear()
    jax.config.update("jax_disable_most_optimizations", True)
    try:
        compiler.run(jax.nn.relu, np.ones(3, np.float32))
    finally:
        jax.config.update("jax_disable_most_optimizations", False)
        compiler._program.cache_clear()
    assert set(folder.iterdir()) > usual


def doubled(place, *arrays):
    return 2 * arrays[place]


def test_calls_that_differ_only_in_unused_arrays_get_their_own_programs(forget_programs):
    forget_programs()
    one, five = np.float32(1), np.float32(5)
    assert compiler.run(doubled, 0, one, five) == 2
    assert compiler.run(doubled, 1, one, five) == 10
    assert compiler.run(doubled, 0, five) == 10
