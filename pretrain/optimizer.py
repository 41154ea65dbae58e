"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of Shampoo's preconditioner."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, final

import jax
import jax.numpy as jnp
import optax


@final
@dataclass(frozen=True)
class Soap:
    """A rule for `foretell.nn.loop.Loop`. Matrices get SOAP and weight decay; biases get Adam."""

    momentum: float = 0.95
    memory: float = 0.99
    weight_decay: float = 0.02
    observe_every: int = 3  # steps between updates of the gradient's covariances
    rotate_every: int = 60  # and of their eigenvectors

    def __call__(self) -> Any:
        return optax.chain(optax.clip_by_global_norm(1.0), optax.GradientTransformation(self._start, self._update))

    def _start(self, weights: Any) -> Any:
        def slot(weight: Any) -> Any:
            sides = weight.shape if weight.ndim == 2 else ()
            covariances, bases = [jnp.zeros((n, n)) for n in sides], [jnp.eye(n) for n in sides]
            return jnp.zeros_like(weight), jnp.zeros_like(weight), covariances, bases

        return jnp.zeros((), jnp.int32), {name: slot(weight) for name, weight in weights.items()}

    def _update(self, gradients: Any, state: Any, weights: Any) -> Any:
        step, slots = state

        def observed(slots: Any) -> Any:
            return {name: _observed(slot, gradients[name]) for name, slot in slots.items()}

        def rotated(slots: Any) -> Any:
            return {name: _rotated(slot) for name, slot in slots.items()}

        slots = jax.lax.cond(step % self.observe_every == 0, observed, lambda same: same, slots)
        slots = jax.lax.cond((step % self.rotate_every == 0) | (step == 15), rotated, lambda same: same, slots)
        step += 1
        changes, updated = {}, {}
        for name, (mean, square, covariances, bases) in slots.items():
            gradient = bases[0].T @ gradients[name] @ bases[1] if bases else gradients[name]
            mean = self.momentum * mean + (1 - self.momentum) * gradient
            square = self.memory * square + (1 - self.memory) * gradient**2
            change = mean / (1 - self.momentum**step) / (jnp.sqrt(square / (1 - self.memory**step)) + 1e-8)
            changes[name] = bases[0] @ change @ bases[1].T + self.weight_decay * weights[name] if bases else change
            updated[name] = mean, square, covariances, bases
        return changes, (step, updated)


def _observed(slot: Any, gradient: Any) -> Any:
    mean, square, covariances, bases = slot
    if not bases:
        return slot
    products = gradient @ gradient.T, gradient.T @ gradient
    return mean, square, [0.97 * old + 0.03 * new for old, new in zip(covariances, products, strict=True)], bases


def _rotated(slot: Any) -> Any:
    """New eigenvectors, with both moments carried over into them."""
    mean, square, covariances, bases = slot
    if not bases:
        return slot
    fresh = [jnp.linalg.eigh(c / (jnp.trace(c) + 1e-30) + 1e-9 * jnp.eye(len(c)))[1] for c in covariances]
    left, right = fresh[0].T @ bases[0], bases[1].T @ fresh[1]
    return left @ mean @ right, left**2 @ square @ right**2, covariances, fresh
