"""The array shapes in the annotations of `nn` hold. Networks are only traced, so nothing is compiled."""

import inspect
import pkgutil
from dataclasses import fields, is_dataclass, replace
from functools import partial, wraps
from importlib import import_module
from typing import get_args, get_origin, get_type_hints

import jax
import numpy as np
import pytest
from jaxtyping import AbstractArray, Shaped, jaxtyped

import foretell as ft
from foretell import nn
from foretell.nn import layers, loop, windows
from foretell.nn.network import WindowShape
from foretell.nn.noise import Noise

MODULES = [import_module(each.name) for each in pkgutil.walk_packages(nn.__path__, "foretell.nn.")]
# No two sizes are equal, so that one axis cannot pass for another.
SHAPE = WindowShape(lookback=24, horizon=7, targets=2, outputs=13, past=3, known=4, calendar=5, static=6, centre=1)
BATCH = 9


def shaped(hint, value):
    """Each array in a value, with its annotation."""
    if isinstance(hint, type) and issubclass(hint, AbstractArray):
        yield hint, value
    elif get_origin(hint) is tuple and ... not in get_args(hint):
        for pair in zip(get_args(hint), value, strict=True):
            yield from shaped(*pair)
    elif type(None) in get_args(hint) and value is not None:
        yield from shaped(get_args(hint)[0], value)


def own_shapes(value):
    """A layer's or a window's arrays and whole numbers give their names to the axes of a call that it takes part in."""
    if not is_dataclass(value):
        return
    hints = get_type_hints(type(value))
    sizes = ["channels", "ahead", "flat"] if isinstance(value, WindowShape) else []
    for name in [field.name for field in fields(value)] + sizes:
        part = getattr(value, name)
        if type(part) is int:
            yield Shaped[np.ndarray, name], np.empty(part)
        yield from own_shapes(part) if isinstance(part, WindowShape) else shaped(hints.get(name), part)


def checked(function, called):
    hints, signature = get_type_hints(function), inspect.signature(function)

    @wraps(function)
    def check(*arguments, **keywords):
        result = function(*arguments, **keywords)
        given = signature.bind(*arguments, **keywords).arguments
        pairs = [
            pair for name, value in (given | {"return": result}).items() for pair in shaped(hints.get(name), value)
        ]
        pairs += [pair for value in given.values() for pair in own_shapes(value)]
        with jaxtyped("context"):  # sums and products come last, when their parts are known
            for hint, array in sorted(pairs, key=lambda pair: any(sign in pair[0].dim_str for sign in "+*")):
                assert isinstance(array, hint), f"{function.__qualname__}: {array.shape} is not {hint.dim_str!r}"
        called.add(function.__qualname__)
        return result

    return check


def annotated():
    """Every concrete function and method with a shape in its signature, under each name that it is imported by."""
    classes = {each for module in MODULES for each in vars(module).values() if inspect.isclass(each)}
    for owner in [*MODULES, *(each for each in classes if each.__module__.startswith("foretell.nn"))]:
        for name in list(vars(owner)):
            function = getattr(owner, name, None)
            if not inspect.isfunction(function) or name == "__init__" or hasattr(function, "__isabstractmethod__"):
                continue
            if '[Array, "' in str(function.__annotations__).replace("'", '"'):
                yield owner, name, function


@pytest.fixture
def unchecked(monkeypatch):
    """Checks every call from now on, and tells which functions have had none."""
    found, called = list(annotated()), set()
    for owner, name, function in found:
        monkeypatch.setattr(owner, name, checked(function, called))
    return lambda: {function.__qualname__ for _, _, function in found} - called


def trace(model, blocks=1, train=False, shape=SHAPE):
    network, steps = model.network(shape, np.random.default_rng(0)), blocks * shape.horizon
    rows, static = np.zeros((100, shape.columns.width), np.float32), np.zeros((10, shape.static), np.float32)
    examples = windows.Windows(rows, np.zeros(100, np.int32), static, shape, steps, "quantile")
    batches, seeds = np.zeros((11, BATCH), np.int32), np.zeros(11, np.uint32)
    if train:
        state = jax.eval_shape(partial(loop._first_state, loop.Rule()), network)
        plan = batches, np.zeros(11, np.float32), seeds, np.int32(1)
        jax.eval_shape(partial(loop._take_steps, loop.Rule(), False), network, state, examples, *plan)
    else:
        jax.eval_shape(lambda n, e, index, seed: e.loss(n, index, Noise(seed)), network, examples, batches[0], seeds[0])


def test_every_annotated_shape_holds(unchecked):
    trace(ft.MLP(hidden=(8,), dropout=0.1), blocks=2, train=True)
    for model in (ft.Recurrent(cell="gru"), ft.Seq2Seq(), ft.CNNBiLSTMAttention(), ft.PatchTST(blocks=1)):
        trace(model)
    trace(ft.NHITS(), shape=replace(SHAPE, targets=1))  # it reads one target at a time
    assert unchecked() == {"Network.attention"}  # it gives None unless a network has its own


def test_a_wrong_shape_is_caught(unchecked, monkeypatch):
    monkeypatch.setitem(layers.ACTIVATIONS, "relu", lambda x: x[:, 1:])
    with pytest.raises(AssertionError, match=r"Dense\.forward"):
        trace(ft.MLP(hidden=(8,)))
