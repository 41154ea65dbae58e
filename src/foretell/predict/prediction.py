"""A forecast that is ready to hand over."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.forecast import Forecast
from foretell.core.text.remarks import Remark
from foretell.predict.bounds import Bounds

Point: TypeAlias = Literal["median", "mean"]


@final
@dataclass(frozen=True, eq=False)
class Prediction:
    forecast: Forecast  # before the bounds, so that quantiles between its own are read off smooth lines
    bounds: Bounds
    fell_back: Bools  # (views, targets) too short for the model, and so forecast by seasonal naive
    whole: Bools | None = None  # (views, targets) sums of counts, whose quantiles are whole numbers
    paths: Floats | None = None  # (views, steps, targets, paths)

    @staticmethod
    def joined(parts: Sequence[Prediction]) -> Prediction:
        bounds = Bounds(*map(np.concatenate, zip(*(part.bounds for part in parts), strict=True)))
        fell_back = np.concatenate([part.fell_back for part in parts])
        whole = _joined([part.whole for part in parts])
        paths = _joined([part.paths for part in parts])
        return Prediction(Forecast.joined([part.forecast for part in parts]), bounds, fell_back, whole, paths)

    @staticmethod
    def gathered(count: int, parts: Iterable[tuple[Ints, Prediction]]) -> Prediction:
        """Of so many views, without paths, from parts that say which views they are. None is kept once it is copied."""
        arrays: list[NDArray[Any]] = []
        remarks: list[Remark] = []
        for views, part in parts:
            if len(views) == count:
                return part
            own = [part.forecast.quantiles, part.forecast.mean, part.fell_back, *part.bounds]
            arrays = arrays or [np.empty((count, *each.shape[1:]), each.dtype) for each in own]
            for array, each in zip(arrays, own, strict=True):
                array[views] = each
            remarks += part.forecast.remarks
        quantiles, mean, fell_back, *bounds = arrays
        return Prediction(Forecast(quantiles, mean, tuple(remarks)), Bounds(*bounds), fell_back)

    def take(self, views: Ints) -> Prediction:
        floors, ceilings, running = self.bounds
        bounds = Bounds(floors[views], ceilings[views], running[views])
        whole = None if self.whole is None else self.whole[views]
        paths = None if self.paths is None else self.paths[views]
        return Prediction(self.forecast.take(views), bounds, self.fell_back[views], whole, paths)

    def point(self, kind: Point = "median") -> Floats:
        """(views, steps, targets)"""
        values = self.forecast.median if kind == "median" else self.forecast.mean
        return self.bounds.clip(values[..., None])[..., 0]

    def at(self, levels: Sequence[float]) -> Floats:
        """(views, steps, targets, levels)"""
        quantiles = self.bounds.clip(self.forecast.at(levels))
        if self.whole is None:
            return quantiles
        return np.where(self.whole[:, None, :, None], quantiles.round() + 0.0, quantiles)  # + 0.0 turns -0 into 0

    def interval(self, level: float) -> Floats:
        """The range that should hold `level` percent: (low and high, views, steps, targets)."""
        return np.moveaxis(self.at([0.5 - level / 200, 0.5 + level / 200]), -1, 0)


def _joined(parts: Sequence[NDArray[Any] | None]) -> NDArray[Any] | None:
    arrays = [part for part in parts if part is not None]
    return np.concatenate(arrays) if arrays else None
