"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of Shampoo's preconditioner."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, final

import jax
import jax.numpy as jnp
import optax

COVARIANCE_MEMORY = 0.97  # of each observation; about thirty of them, so that the basis follows the training
FIRST_ROTATION = 15  # steps; the basis of the very first gradient is too poor to keep until the usual time
EPSILON = 1e-8


@final
class _State(NamedTuple):
    """Of one array of weights. A vector has no covariances and no bases."""

    mean: Any  # of the gradient, in the bases
    square: Any  # its mean square, in the bases
    covariances: list[Any]  # of the gradient's rows, and of its columns
    bases: list[Any]  # their eigenvectors


@final
@dataclass(frozen=True)
class Soap:
    """A rule for `foretell.nn.loop.Loop`. Matrices get SOAP and weight decay; biases get Adam."""

    momentum: float = 0.95
    memory: float = 0.99
    weight_decay: float = 0.02
    # In steps. More often follows the gradients more closely, and takes more time than the steps themselves.
    observe_every: int = 3  # between updates of the gradient's covariances
    rotate_every: int = 60  # and of their eigenvectors

    def __call__(self) -> Any:
        return optax.chain(optax.clip_by_global_norm(1.0), optax.GradientTransformation(_start, self._update))

    def _update(self, gradients: Any, state: Any, weights: Any) -> Any:
        step, states = state

        def observed(states: Any) -> Any:
            return {name: _observed(each, gradients[name]) for name, each in states.items()}

        def rotated(states: Any) -> Any:
            return {name: _rotated(each) for name, each in states.items()}

        def unchanged(states: Any) -> Any:
            return states

        states = jax.lax.cond(step % self.observe_every == 0, observed, unchanged, states)
        states = jax.lax.cond((step % self.rotate_every == 0) | (step == FIRST_ROTATION), rotated, unchanged, states)
        step += 1
        changes = {}
        updated = {}
        for name, each in states.items():
            if each.bases:
                left, right = each.bases
                change, updated[name] = self._adam(left.T @ gradients[name] @ right, each, step)
                changes[name] = left @ change @ right.T + self.weight_decay * weights[name]
            else:
                changes[name], updated[name] = self._adam(gradients[name], each, step)
        return changes, (step, updated)

    def _adam(self, gradient: Any, state: _State, step: Any) -> tuple[Any, _State]:
        mean = self.momentum * state.mean + (1 - self.momentum) * gradient
        square = self.memory * state.square + (1 - self.memory) * gradient**2
        change = mean / (1 - self.momentum**step) / (jnp.sqrt(square / (1 - self.memory**step)) + EPSILON)
        return change, state._replace(mean=mean, square=square)


def _start(weights: Any) -> Any:
    def state(weight: Any) -> _State:
        sides = weight.shape if weight.ndim == 2 else ()
        covariances = [jnp.zeros((side, side)) for side in sides]
        return _State(jnp.zeros_like(weight), jnp.zeros_like(weight), covariances, [jnp.eye(side) for side in sides])

    return jnp.zeros((), jnp.int32), {name: state(weight) for name, weight in weights.items()}


def _observed(state: _State, gradient: Any) -> _State:
    if not state.bases:
        return state
    products = (gradient @ gradient.T, gradient.T @ gradient)
    pairs = zip(state.covariances, products, strict=True)
    return state._replace(covariances=[COVARIANCE_MEMORY * old + (1 - COVARIANCE_MEMORY) * new for old, new in pairs])


def _rotated(state: _State) -> _State:
    """New eigenvectors, with both moments carried over into them."""
    if not state.bases:
        return state
    old_left, old_right = state.bases
    new_left, new_right = (_eigenvectors(covariance) for covariance in state.covariances)
    left = new_left.T @ old_left
    right = old_right.T @ new_right
    return _State(
        left @ state.mean @ right, left**2 @ state.square @ right**2, state.covariances, [new_left, new_right]
    )


def _eigenvectors(covariance: Any) -> Any:
    """The two small numbers keep a covariance of zeros from giving NaN."""
    _, vectors = jnp.linalg.eigh(covariance / (jnp.trace(covariance) + 1e-30) + 1e-9 * jnp.eye(len(covariance)))
    return vectors
