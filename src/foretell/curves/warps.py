"""The scales on which a curve may be simple: plain, root and log, for x and for y."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, final

import numpy as np

from foretell.core.arrays import Floats, first_positive

POWERS = np.array([1.0, 0.5, 0.0])  # of Box and Cox; 0 is the logarithm
Y_PRIOR = np.log([0.55, 0.15, 0.3])  # for each power of y
FARTHEST = 1e6  # widths of the data; a curve is flat beyond, so that nothing overflows
_SHARES = np.linspace(0, 1, 17)


@final
@dataclass(frozen=True, eq=False)
class Axes:
    """The x columns. Every warp puts the data between 0 and 1."""

    low: Floats  # (columns,)
    width: Floats  # (columns,)
    gap: Floats  # (columns,), from where the logarithm starts to `low`, in widths
    marks: Floats  # (_SHARES, columns), quantiles of the data
    distinct: int  # values of the first column

    @staticmethod
    def of(x: Floats) -> Axes:
        low, width = x.min(axis=0), first_positive(np.ptp(x, axis=0), 1.0)
        gap = np.clip(first_positive(low / width, 0.02), 1e-12, 1e12)
        return Axes(low, width, gap, np.quantile(x, _SHARES, axis=0), len(np.unique(x[:, 0])))

    def plain(self, x: Floats) -> Floats:
        return np.asarray(np.clip(x - self.low, -FARTHEST * self.width, FARTHEST * self.width) / self.width)

    def warped(self, x: Floats, power: Any) -> Floats:
        """`power` broadcasts against (rows, columns). Near and below the origin a warp goes on as a straight line."""
        power = np.where(power == 0, 1e-9, power)
        relative = self.plain(x) / self.gap
        inside = np.maximum(relative, -0.75)
        bent = np.expm1(power * np.log1p(inside)) + power * 0.25 ** (power - 1) * (relative - inside)
        return np.asarray(bent / np.expm1(power * np.log1p(1 / self.gap)))

    def ranked(self, x: Floats) -> Floats:
        """About what share of the data lies below."""
        return np.column_stack([np.interp(*pair, _SHARES) for pair in zip(x.T, self.marks.T, strict=True)])

    def beyond(self, x: Floats) -> Floats:
        """How far each row is outside the data, in widths."""
        plain = self.plain(x)
        return np.asarray(np.linalg.norm(plain - plain.clip(0, 1), axis=1))


@final
@dataclass(frozen=True, eq=False)
class Heights:
    """The warps of y, along the last axis. Their slopes have a geometric mean of 1, so their evidence compares."""

    origin: float
    unit: float
    count: int  # of POWERS: the plain scale alone where y goes below 0

    @staticmethod
    def of(y: Floats) -> Heights:
        low, width = float(y.min()), float(np.ptp(y))
        if low < 0:
            return Heights(low, width, 1)
        origin = 0.0 if low > 1e-12 * width else -width / 20
        return Heights(origin, float(np.exp(np.log(y - origin).mean())), len(POWERS))

    def warped(self, y: Floats) -> Floats:
        """(...) to (..., warps)."""
        value = (y - self.origin) / self.unit
        warps = [value, 2 * np.sign(value) * np.sqrt(np.abs(value)), np.log(np.maximum(value, 1e-300))]
        return np.stack(warps[: self.count], axis=-1)

    def restored(self, z: Floats) -> Floats:
        """(..., warps), each from its own warp."""
        warps = [z[..., 0]]
        if self.count > 1:
            warps += [z[..., 1] * np.abs(z[..., 1]) / 4, np.exp(z[..., 2].clip(-100, 100))]
        return self.origin + self.unit * np.stack(warps, axis=-1)
