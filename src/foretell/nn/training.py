"""How a network is trained. This file does not import JAX."""

from __future__ import annotations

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


@final
@dataclass(frozen=True, kw_only=True)
class Training(Spec):
    """With `epochs`, training is Keras's `fit`: shuffled passes over all whole windows, in batches of 32, at a constant
    rate of 0.001. Otherwise it is a number of `steps` on sampled windows, and what is left as None suits the data.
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
    validation: Annotated[float, Between(0, 0.9)] | None = None  # the share held out, from the end; 0.1 with a patience
    patience: Annotated[int, Between(1, 1_000_000)] | None = None  # epochs; the best weights are restored
    plateau_patience: Annotated[int, Between(1, 1_000_000)] | None = None
    plateau_factor: Annotated[float, Between(0, 1)] = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.epochs and self.steps:
            raise OptionError("Training takes epochs or steps, not both. Leave one out.")

    @property
    def held_out(self) -> float:
        if self.validation is not None:
            return self.validation
        return 0.1 if self.patience or self.plateau_patience else 0.0

    def filled(self, **defaults: Any) -> Training:
        """A model's own choices in place of each None. They do not apply to training by epochs."""
        if self.epochs:
            defaults = {"batch_size": 32, "learning_rate": 1e-3, "schedule": "constant"}
        return replace(self, **{name: value for name, value in defaults.items() if getattr(self, name) is None})
