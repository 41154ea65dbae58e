"""How a network is trained. This file does not import JAX."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, TypeAlias, final

from foretell.core.spec import Between, Spec
from foretell.errors import OptionError

Loss: TypeAlias = Literal["quantile", "mse", "mae", "huber"]
Optimizer: TypeAlias = Literal["adam", "adamw", "sgd", "rmsprop"]
Activation: TypeAlias = Literal["relu", "tanh", "gelu", "silu", "sigmoid", "softplus", "linear"]
Width: TypeAlias = Annotated[int, Between(1, 8192)]
Widths: TypeAlias = Annotated[tuple[Width, ...], Between(0, 64)]
Rate: TypeAlias = Annotated[float, Between(0, 0.99)]

KERAS_DEFAULTS = {"batch_size": 32, "learning_rate": 1e-3, "schedule": "constant"}
PATIENCE_VALIDATION = 0.1  # the share held out for a patience to watch: more is steadier, and leaves less to learn from


@final
@dataclass(frozen=True, kw_only=True)
class Training(Spec):
    """By `epochs`, as in Keras, or by `steps` on sampled windows, where what is left as None suits the data.

    Giving `epochs` also changes the network's defaults: see `follows_keras`.
    """

    epochs: Annotated[int, Between(1, 1_000_000)] | None = None
    steps: Annotated[int, Between(1, 100_000_000)] | None = None
    batch_size: Annotated[int, Between(1, 65_536)] | None = None
    optimizer: Optimizer = "adam"
    learning_rate: Annotated[float, Between(0, 1e12)] | None = None
    schedule: Literal["constant", "cosine"] | None = None
    weight_decay: Annotated[float, Between(0, 100)] = 0.05  # for "adamw" alone
    clip: Annotated[float, Between(1e-9, 1e9)] | None = None  # the largest norm of the gradient
    loss: Loss = "quantile"
    rollout: Annotated[int, Between(1, 1000)] = 1  # steps that a recursive network's loss is taken over
    validation: Annotated[float, Between(0, 0.9)] | None = None  # the share held out, from the end
    patience: Annotated[int, Between(1, 1_000_000)] | None = None  # epochs; the best weights are restored
    plateau_patience: Annotated[int, Between(1, 1_000_000)] | None = None
    plateau_factor: Annotated[float, Between(0, 1)] = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.epochs and self.steps:
            raise OptionError("Training takes epochs or steps, not both. Leave one out.")

    @property
    def follows_keras(self) -> bool:
        """Whether `epochs` were given, which asks for what Keras would do. This is all that it changes:

        - The network: a `patch` or `shortcut` left as None is off, so that the layers are those of a Keras script.
        - The windows: every whole one is used, in place of a sample of recent ones that may be partly empty.
        - The defaults: KERAS_DEFAULTS stand in for None, in place of those that the model suits to the data.
        - The refit: the network is trained afresh on all the data, in place of a little further, so that it has had
          exactly that many passes.
        """
        return self.epochs is not None

    @property
    def held_out(self) -> float:
        """The share of the examples that is kept for validation."""
        if self.validation is not None:
            return self.validation
        return PATIENCE_VALIDATION if self.patience or self.plateau_patience else 0.0

    def shortened(self, share: float) -> Training:
        """With this share of its epochs or steps."""
        epochs = self.epochs and math.ceil(share * self.epochs)
        steps = self.steps and math.ceil(share * self.steps)
        return replace(self, epochs=epochs, steps=steps)

    def filled(self, **defaults: Any) -> Training:
        """A model's own choices in place of each None. They give way to Keras's where training follows Keras."""
        if self.follows_keras:
            defaults = KERAS_DEFAULTS
        return replace(self, **{name: value for name, value in defaults.items() if getattr(self, name) is None})
