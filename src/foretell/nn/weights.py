"""A network's weights by name, and its layer table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextvars import copy_context
from typing import Any, TypeVar

import jax
import numpy as np

from foretell.core.arrays import Floats
from foretell.core.card import LayerCard
from foretell.errors import ModelFileError
from foretell.nn.compiler.settings import own_settings
from foretell.nn.layers import MOST_PARAMETERS, Layer, allowance, trace

Net = TypeVar("Net")


def within_limit(build: Callable[[], Net]) -> Net:
    """Builds a network, and refuses as soon as it has too many weights."""
    context = copy_context()
    context.run(allowance.set, MOST_PARAMETERS)
    return context.run(build)


def named_weights(network: Any) -> dict[str, Floats]:
    """The names, such as "hidden.0.bias", are those of the saved format: renaming a field needs a migration."""
    return {_name(path): np.asarray(leaf) for path, leaf in jax.tree.leaves_with_path(network)}


def with_weights(network: Net, weights: Mapping[str, Floats]) -> Net:
    expected = named_weights(network)
    if _shapes(weights) != _shapes(expected):
        raise ModelFileError("its weights do not fit the network that its spec describes")
    leaves = [weights[name].astype(np.float32) for name in expected]
    filled: Net = jax.tree.unflatten(jax.tree.structure(network), leaves)
    return filled


def layer_cards(network: Any, call: Callable[[Any], Any]) -> tuple[LayerCard, ...]:
    """The layers in the order that `call(network)` runs them. Nothing is computed."""
    calls: list[tuple[Layer, Any]] = []
    context = copy_context()
    context.run(trace.set, calls)
    with own_settings():
        context.run(jax.eval_shape, lambda: call(network))
    layers = jax.tree.leaves_with_path(network, is_leaf=lambda node: isinstance(node, Layer))
    names = {id(layer): _name(path) for path, layer in layers}
    cards = []
    for layer, output in calls:
        if id(layer) in names and layer.kind:
            main_output, *_ = jax.tree.leaves(output)  # a state or attention weights may follow it
            _, *example_shape = main_output.shape
            cards.append(LayerCard(names[id(layer)], layer.kind, tuple(example_shape), named_weights(layer)))
    return tuple(cards)


def _shapes(weights: Mapping[str, Floats]) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in weights.items()}


def _name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")
