"""The scales on which a curve may be simple: plain, root and log, for x and for y."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Floats, first_positive

# The powers of Box and Cox.
PLAIN = 1.0
ROOT = 0.5
LOG = 0.0
POWERS = np.array([PLAIN, ROOT, LOG])
Y_LOG_PRIOR = np.log([0.55, 0.15, 0.3])  # for each of POWERS: plain and log are the usual

_RANKS = np.linspace(0, 1, 17)  # at which x's quantiles are kept; few, so that a rank is a smooth function of x
# Where the data reach zero, the logarithm starts a little below them. Nearer would set the lowest points far apart.
_X_OFFSET = 0.02  # in widths of the data
_Y_OFFSETS_IN_WIDTH = 20
_STRAIGHT_BELOW = 0.25  # of the way from a warp's origin to the data; nearer the origin, a logarithm would plunge

# These keep the arithmetic finite.
_FARTHEST = 1e6  # widths of the data; a curve is flat beyond
_NEARLY_ZERO = 1e-12  # of the width
_NEARLY_LOG = 1e-9  # a power that stands in for 0, so that one formula serves all
_TINY = 1e-300
_LARGEST_LOG = 100


@final
@dataclass(frozen=True, eq=False)
class XWarps:
    """The x columns. Every warp puts the data between 0 and 1."""

    low: Floats  # (columns,)
    width: Floats  # (columns,)
    offset: Floats  # (columns,), from a warp's origin to `low`, in widths
    quantiles: Floats  # (_RANKS, columns)
    distinct: int  # values of the first column

    @staticmethod
    def of(x: Floats) -> XWarps:
        low = x.min(axis=0)
        width = first_positive(np.ptp(x, axis=0), 1.0)
        offset = np.clip(first_positive(low / width, _X_OFFSET), _NEARLY_ZERO, 1 / _NEARLY_ZERO)
        return XWarps(low, width, offset, np.quantile(x, _RANKS, axis=0), len(np.unique(x[:, 0])))

    def plain(self, x: Floats) -> Floats:
        return np.asarray(np.clip(x - self.low, -_FARTHEST * self.width, _FARTHEST * self.width) / self.width)

    def warped(self, x: Floats, power: Floats | float) -> Floats:
        """`power` broadcasts against (rows, columns). Near and below the origin a warp goes on as a straight line."""
        power = np.where(power == LOG, _NEARLY_LOG, power)
        relative = self.plain(x) / self.offset  # -1 at the origin, and 0 at `low`
        curved = np.maximum(relative, _STRAIGHT_BELOW - 1)
        tangent = power * _STRAIGHT_BELOW ** (power - 1)
        values = np.expm1(power * np.log1p(curved)) + tangent * (relative - curved)
        at_highest = np.expm1(power * np.log1p(1 / self.offset))
        return np.asarray(values / at_highest)

    def ranks(self, x: Floats) -> Floats:
        """About what share of the data lies below."""
        pairs = zip(x.T, self.quantiles.T, strict=True)
        return np.column_stack([np.interp(column, quantiles, _RANKS) for column, quantiles in pairs])

    def centred_ranks(self, x: Floats) -> Floats:
        return self.ranks(x) - 0.5

    def beyond(self, x: Floats) -> Floats:
        """How far each row is outside the data, in widths."""
        plain = self.plain(x)
        return np.asarray(np.linalg.norm(plain - plain.clip(0, 1), axis=1))


@final
@dataclass(frozen=True, eq=False)
class YWarps:
    """The warps of y, along the last axis. Their slopes have a geometric mean of 1, so their evidence compares."""

    origin: float
    unit: float
    count: int  # of POWERS: the plain scale alone where y goes below 0

    @staticmethod
    def of(y: Floats) -> YWarps:
        low = float(y.min())
        width = float(np.ptp(y))
        if low < 0:
            return YWarps(low, width, 1)
        origin = 0.0 if low > _NEARLY_ZERO * width else -width / _Y_OFFSETS_IN_WIDTH
        geometric_mean = float(np.exp(np.log(y - origin).mean()))
        return YWarps(origin, geometric_mean, len(POWERS))

    def warped(self, y: Floats) -> Floats:
        """(...) to (..., warps). A warped y is called z."""
        plain = (y - self.origin) / self.unit
        if self.count == 1:
            return plain[..., None]
        root = 2 * np.sign(plain) * np.sqrt(np.abs(plain))
        log = np.log(np.maximum(plain, _TINY))
        return np.stack([plain, root, log], axis=-1)

    def restored(self, z: Floats) -> Floats:
        """(..., warps), each from its own warp."""
        if self.count == 1:
            return self.origin + self.unit * z
        plain, root, log = np.moveaxis(z, -1, 0)
        from_root = root * np.abs(root) / 4
        from_log = np.exp(log.clip(-_LARGEST_LOG, _LARGEST_LOG))
        return np.asarray(self.origin + self.unit * np.stack([plain, from_root, from_log], axis=-1))
