"""`predict` for a network, as a JAX function of one series' arrays, from the user's units to the user's units.

`predict` works on ragged NumPy arrays, which cannot be traced, so its steps are restated here for one dense array.
tests/deploy holds the two to the same results.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, final

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from foretell.core.panel import Schema
from foretell.deploy.network import Unwrapped, unwrapped
from foretell.deploy.profile import Profile
from foretell.deploy.program import encoding, finishing
from foretell.deploy.program.memory import Memory, Recalled
from foretell.deploy.program.preparing import Prepared, prepared
from foretell.evaluate.findings import Output
from foretell.models.neural.fitted import combined
from foretell.models.windows.encoder import CENTRE, UNIT
from foretell.models.windows.training import FEWEST_VALUES
from foretell.nn import windows
from foretell.nn.network import WindowShape
from foretell.predict.bounds import Limits
from foretell.predict.prediction import Point
from foretell.predict.predictor import Predictor
from foretell.tables.layout import Layout


@final
class Inputs(NamedTuple):
    """NaN is a gap, and a text column holds the index of its category. None stands for an array with no columns."""

    history: Float[Array, "rows targets+past+known"]  # at least a lookback of rows; all of them set the scales
    future: Float[Array, "horizon known"] | None = None
    static: Float[Array, " static"] | None = None
    dates: Float[Array, "lookback+steps features"] | None = None  # the count of holidays, and the calendar's features
    series: Int[Array, ""] | None = None  # its index in `Memory.names`, or -1 for a new one


@final
class Outputs(NamedTuple):
    """NaN where `predict` would not run the network on the window as it is: it ends in a gap, or is nearly empty."""

    forecast: Float[Array, "horizon targets"]
    quantiles: Float[Array, "horizon targets levels"] | None


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Program:
    """Trace it with 64-bit types enabled. All around the network runs in the precision of `Inputs.history`."""

    predictor: Predictor
    model: Unwrapped
    schema: Schema
    season: int
    horizon: int
    point: Point
    limits: Limits
    levels: tuple[float, ...] = ()  # of the quantiles
    profile: Profile | None = None
    fills_gaps: bool = True  # it takes time, which a caller who never has a gap in the window can save

    @staticmethod
    def of(predictor: Predictor, layout: Layout, output: Output, horizon: int) -> Program:
        return Program(
            predictor=predictor,
            model=unwrapped(predictor),
            schema=layout.schema,
            season=layout.seasons[0],
            horizon=horizon,
            point=output.point,
            limits=output.limits,
        )

    @property
    def shape(self) -> WindowShape:
        return self.model.network.shape

    @cached_property
    def memory(self) -> Memory:
        return Memory.of(self.model.network, self.schema, self.profile)

    def __call__(self, given: Inputs) -> Outputs:
        inputs = self._completed(given)
        targets = inputs.history[:, : len(self.schema.targets)]
        recalled = self.memory.recall(inputs.series, targets)
        ready = prepared(inputs.history, self.schema, self.model.preparations, recalled)
        quantiles = ready.restored(self._network_forecast(ready, inputs, recalled))
        quantiles = jnp.where(self._is_usable(targets)[:, None], quantiles, jnp.nan)

        bounds = finishing.Bounds.of(targets, recalled, self.limits)
        forecast = bounds.clip(finishing.point(quantiles, self.point)[..., None])[..., 0]
        if not self.levels:
            return Outputs(forecast, None)
        quantiles = finishing.calibrated(quantiles, self.predictor.calibration, recalled)
        doubt = finishing.doubt(self.predictor.experience, self.schema, inputs.history, inputs.future, inputs.static)
        return Outputs(forecast, bounds.clip(finishing.at_levels(quantiles, doubt, self.levels)))

    def _completed(self, given: Inputs) -> _Complete:
        dtype = given.history.dtype
        rows = self.shape.lookback + self.shape.rolled_out(self.horizon)
        return _Complete(
            history=given.history,
            future=jnp.zeros((self.horizon, 0), dtype) if given.future is None else given.future,
            static=jnp.zeros(0, dtype) if given.static is None else given.static,
            dates=jnp.zeros((rows, 0), dtype) if given.dates is None else given.dates,
            series=given.series,
        )

    def _network_forecast(self, ready: Prepared, inputs: _Complete, recalled: Recalled) -> Array:
        """On the scale of the prepared values: (horizon, targets, outputs)."""
        network = self.model.network
        shape = self.shape
        views = encoding.arranged(ready.targets, ready.covariates, shape.targets)
        scales = encoding.scales(network.encoder, views, shape.targets, self.season, recalled)
        rows = encoding.rows(network, self.schema, views, scales, inputs.future, inputs.dates, self.fills_gaps)
        static = encoding.static_features(network.encoder, self.schema, inputs.static)
        static = jnp.broadcast_to(static, (len(rows), *static.shape))
        with jax.enable_x64(False):  # as the network was trained
            outputs = jnp.stack([windows.forecast(shape, each.network, rows, static) for each in network.members])
        values = combined(outputs.astype(views.dtype), shape.horizon)[:, : self.horizon]
        centre = scales[:, CENTRE, None, : shape.targets, None]
        unit = scales[:, UNIT, None, : shape.targets, None]
        return (centre + unit * values).swapaxes(0, 1).reshape(self.horizon, -1, shape.outputs)

    def _is_usable(self, targets: Array) -> Array:
        """For each target."""
        shape = self.shape
        observed = ~jnp.isnan(targets[-shape.lookback :])
        has_enough = observed.sum(axis=0) >= min(FEWEST_VALUES, shape.lookback)
        ends_in_value = observed[-1].reshape(-1, shape.targets).any(axis=1)
        return has_enough & jnp.repeat(ends_in_value, shape.targets)


@final
class _Complete(NamedTuple):
    history: Array
    future: Array
    static: Array
    dates: Array
    series: Array | None
