"""The compiled inner loop: many optimiser steps in one call.

Batches, learning rates and seeds come from the host as arrays, and the number of steps is an argument, so one program
serves every schedule, budget and amount of data.
"""

from __future__ import annotations

import math
import time
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Float, Int, UInt32

from foretell.core.arrays import Floats, Ints, padded
from foretell.core.task import Device
from foretell.nn.compiler import run, run_on_device, to_device, to_host
from foretell.nn.compiler.pairs import AXIS, Pair
from foretell.nn.noise import Noise
from foretell.nn.training import Optimizer
from foretell.nn.weights import Net

METRICS = ("loss", "mse", "mae")
LOSS = METRICS.index("loss")
NO_EXAMPLE = -1  # fills a short batch
CALL_SECONDS = 0.25  # a compiled call cannot be interrupted, so Ctrl-C waits about this long
CALL_EXAMPLES = 32_768  # every call's batches are padded to this: more makes fewer calls, and each copies more
FASTEST_GROWTH = 16  # of the steps from one call to the next, since a short call is a poor measure of speed
KERAS_EPSILON = 1e-7


class Examples(eqx.Module):
    """Training data that stays on the device. A batch is gathered from it inside the loop."""

    @abstractmethod
    def loss(self, network: Any, index: Int[Array, " batch"], noise: Noise | None) -> Float[Array, "batch 3"]:
        """Each example's METRICS. The first is minimised. There is no noise in validation."""


@final
@dataclass(frozen=True)
class Rule:
    """An optimiser without its learning rate. Adam and RMSprop have Keras's constants."""

    optimizer: Optimizer = "adam"
    weight_decay: float = 0.0
    clip: float | None = None

    def __call__(self) -> Any:
        import optax  # only to compile: a program from the cache does without it

        if self.optimizer == "sgd":
            scaling = optax.identity()
        elif self.optimizer == "rmsprop":
            scaling = optax.scale_by_rms(eps=KERAS_EPSILON)
        else:
            scaling = optax.scale_by_adam(eps=KERAS_EPSILON)

        # All gradients go through as one vector, since compiling takes about as long for each array as for the next.
        def init(network: Any) -> Any:
            flat, _ = ravel_pytree(network)
            return scaling.init(flat)

        def update(gradient: Any, state: Any, network: Any) -> tuple[Any, Any]:
            flat, unflatten = ravel_pytree(gradient)
            if self.clip:
                norm = jnp.sqrt((flat * flat).sum())
                flat *= self.clip / jnp.maximum(norm, self.clip)
            change, state = scaling.update(flat, state)
            return unflatten(change), state

        parts = [optax.GradientTransformation(init, update)]
        if self.optimizer == "adamw":
            parts.append(optax.add_decayed_weights(self.weight_decay))
        return optax.chain(*parts)


@final
class Loop(Generic[Net]):
    """A network in training: any tree of float32 arrays. To resume a run, set `network` and `state`.

    `rule` is hashable, and makes an Optax transformation whose output, times the rate, is taken from the weights.
    On a pair of devices, each takes half of every batch.
    """

    def __init__(self, network: Net, rule: Callable[[], Any], device: Device | Pair = "auto") -> None:
        self.network = network
        self.state: list[Array] = run_on_device(_first_state, rule, network, device=device)
        self._rule = rule
        self._device = device
        self._halved = isinstance(device, Pair)
        self._steps_per_call = 1

    def place(self, examples: Examples) -> Examples:
        """Moves examples to the device once, ahead of many calls."""
        return to_device(examples, self._device)

    def advance(self, examples: Examples, batches: Ints, rates: Floats, seeds: Ints) -> Floats:
        """Takes as many of the steps as fit in a moment, and returns their mean METRICS: (steps taken, 3).

        `batches` is (steps, batch size), with NO_EXAMPLE to fill a short batch. How steps fall into calls changes
        no result.
        """
        available, batch_size = batches.shape
        capacity = max(CALL_EXAMPLES // batch_size, 1)
        count = min(available, capacity, self._steps_per_call)
        began = time.perf_counter()
        weights, self.state, log = run_on_device(
            _take_steps,
            self._rule,
            self._halved,
            self.network,
            self.state,
            examples,
            padded(batches[:count], capacity, np.int32),
            padded(rates[:count], capacity, np.float32),
            padded(seeds[:count], capacity, np.uint32),
            np.int32(count),
            device=self._device,
        )
        self.network = jax.tree.unflatten(jax.tree.structure(self.network), weights)
        metrics = np.asarray(to_host(log))[:count]  # this waits for the steps, so they are timed after it
        seconds = time.perf_counter() - began
        steps_in_time = max(int(count * CALL_SECONDS / seconds), 1)
        self._steps_per_call = min(steps_in_time, FASTEST_GROWTH * self._steps_per_call)
        return metrics

    def score(self, examples: Examples, index: Ints, size: int = 256) -> Floats:
        """The mean METRICS of these examples, with no noise. They are run in batches of `size`."""
        batch_count = math.ceil(len(index) / size)
        batches = padded(index, batch_count * size, np.int32).reshape(batch_count, size)
        parts = [run(_score, self._halved, self.network, examples, batch, device=self._device) for batch in batches]
        return np.asarray(np.concatenate(parts)[: len(index)].mean(axis=0, dtype=float))


def _first_state(rule: Callable[[], Any], network: Any) -> list[Array]:
    return jax.tree.leaves(rule().init(network))


def _score(halved: bool, network: Any, examples: Examples, index: Array) -> Array:
    if not halved:
        return examples.loss(network, index, None)
    half = examples.loss(network, _own_half(index, index[0]), None)
    return jnp.asarray(jax.lax.all_gather(half, AXIS, tiled=True))[: len(index)]


def _own_half(index: Array, filler: Array | int) -> Array:
    """The part of a batch that falls to this device of a pair."""
    even = jnp.pad(index, (0, len(index) % 2), constant_values=filler)
    return even.reshape(2, -1)[jax.lax.axis_index(AXIS)]


def _take_steps(
    rule: Callable[[], Any],
    halved: bool,
    network: Any,
    state: list[Array],
    examples: Examples,
    batches: Int[Array, "capacity batch"],
    rates: Float[Array, " capacity"],
    seeds: UInt32[Array, " capacity"],
    count: Int[Array, ""],
) -> tuple[list[Array], list[Array], Array]:
    """The weights, the optimiser's state and the METRICS after the first `count` steps.

    They are plain lists, not modules, which lets `run` find the program again without tracing it.
    """
    optimizer = rule()
    state_structure = jax.tree.structure(jax.eval_shape(optimizer.init, network))

    def objective(network: Any, batch: Array, seed: Array) -> tuple[Array, Array]:
        index = _own_half(batch, NO_EXAMPLE) if halved else batch
        noise = Noise(seed).fork(jax.lax.axis_index(AXIS)) if halved else Noise(seed)
        is_example = index != NO_EXAMPLE
        # Padding repeats the first example, since a loss that is not finite would spoil the gradient even if masked.
        per_example = examples.loss(network, jnp.where(is_example, index, batch[0]), noise)
        metrics = (per_example * is_example[:, None]).sum(axis=0) / (batch != NO_EXAMPLE).sum()
        return metrics[LOSS], metrics

    def take_step(step: Array, carry: tuple[Any, Any, Array]) -> tuple[Any, Any, Array]:
        network, state, log = carry
        gradient, metrics = jax.grad(objective, has_aux=True)(network, batches[step], seeds[step])
        if halved:  # as one vector, so that the two meet once in a step
            flat, unflatten = ravel_pytree((gradient, metrics))
            gradient, metrics = unflatten(jax.lax.psum(flat, AXIS))  # type: ignore[no-untyped-call]
        change, state = optimizer.update(gradient, state, network)
        network = jax.tree.map(lambda weight, delta: weight - rates[step] * delta, network, change)
        return network, state, log.at[step].set(metrics)

    first_state = jax.tree.unflatten(state_structure, state)
    empty_log = jnp.zeros((len(rates), len(METRICS)))
    network, last_state, log = jax.lax.fori_loop(0, count, take_step, (network, first_state, empty_log))
    return jax.tree.leaves(network), jax.tree.leaves(last_state), log
