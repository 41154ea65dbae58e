"""What a forecasting network is given, and what it must return."""

from __future__ import annotations

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import final

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Float

from foretell.core.arrays.encoded import EncodedColumns
from foretell.nn.noise import Noise


@final
@dataclass(frozen=True, kw_only=True)
class WindowShape:
    """The sizes that a network is built for. The fields' names are part of the saved format."""

    lookback: int
    horizon: int  # steps from one call: 1 for a recursive network
    targets: int = 1
    outputs: int = 1  # numbers for each forecast value: 1, or one for each quantile
    past: int = 0
    known: int = 0
    calendar: int = 0
    static: int = 0
    masked: bool = False  # whether the network is told which values are gaps
    seasons: tuple[int, ...] = ()  # those that fit in the lookback
    centre: int = 0  # each window is centred on the mean of this many last values, and scaled; 0 leaves it as it is

    @property
    def columns(self) -> EncodedColumns:
        """The layout of the rows that a window is cut from."""
        return EncodedColumns(
            target_count=self.targets, past_count=self.past, known_count=self.known, calendar_count=self.calendar
        )

    @property
    def gap_flags(self) -> int:
        """How many columns of a step mark gaps."""
        return self.targets if self.masked else 0

    @property
    def channels(self) -> int:
        """The width of `Window.sequence`."""
        return self.targets + self.gap_flags + self.past + self.ahead

    @property
    def ahead(self) -> int:
        """The width of `Window.future`."""
        return self.known + self.calendar + self.static

    @property
    def flat(self) -> int:
        """The width of `Window.flat`."""
        behind = self.lookback * (self.targets + self.gap_flags + self.past + self.known)
        return behind + self.horizon * self.known + self.calendar + self.static

    @property
    def result(self) -> tuple[int, int, int]:
        return self.horizon, self.targets, self.outputs

    @property
    def output_gain(self) -> float:
        """For the last layer's first weights. With centred windows, zeros start training from a flat forecast."""
        return 0.0 if self.centre else 1.0

    def rolled_out(self, horizon: int) -> int:
        """The steps that are forecast to cover this horizon, which take a whole number of calls."""
        return math.ceil(horizon / self.horizon) * self.horizon


@final
class Window(eqx.Module):
    """A batch of scaled inputs. All are finite: a gap holds the last value before it."""

    targets: Float[Array, "batch lookback targets"]
    observed: Float[Array, "batch lookback targets"]  # 1, or 0 in a gap
    past: Float[Array, "batch lookback past"]
    known: Float[Array, "batch lookback+horizon known"]
    calendar: Float[Array, "batch lookback+horizon calendar"]
    static: Float[Array, "batch static"]
    shape: WindowShape = eqx.field(static=True)

    def sequence(self) -> Float[Array, "batch lookback channels"]:
        """Everything about each step up to the cutoff, the targets first."""
        return jnp.concatenate([*self._behind(), self._ahead()[:, : self.shape.lookback]], axis=-1)

    def future(self) -> Float[Array, "batch horizon ahead"]:
        """What is known about each step after the cutoff. It may have no columns."""
        return self._ahead()[:, self.shape.lookback :]

    def flat(self) -> Float[Array, "batch flat"]:
        """Everything as one row. The calendar stands once, for the first step ahead, since the rest follows."""
        parts = [*self._behind(), self.known, self.calendar[:, self.shape.lookback], self.static]
        return jnp.concatenate([part.reshape(len(part), part.size // len(part)) for part in parts], axis=-1)

    def _behind(self) -> list[Array]:
        if self.shape.masked:
            return [self.targets, 1 - self.observed, self.past]
        return [self.targets, self.past]

    def _ahead(self) -> Array:
        static = jnp.repeat(self.static[:, None], self.known.shape[1], axis=1)
        return jnp.concatenate([self.known, self.calendar, static], axis=-1)


class Network(eqx.Module):
    """Its array fields are its weights. Anything else is declared `eqx.field(static=True)`."""

    @abstractmethod
    def __call__(self, window: Window, noise: Noise | None) -> Float[Array, "batch horizon targets outputs"]:
        """The scaled forecast. Any shape that reshapes to this one will do."""

    def attention(self, window: Window) -> Float[Array, "batch positions"] | None:
        """The weight of each position in the window, if the network has attention to show."""
        return None
