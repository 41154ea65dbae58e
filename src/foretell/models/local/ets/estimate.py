"""Estimates each form on a fixed grid of weights, in one pass over the data and with no optimiser.

A form's weights are their mean over the grid by likelihood. On short series that forecasts better than the likeliest
weights, and it moves smoothly with the data. The starting level and slope of each grid point come from least squares.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from foretell.core.arrays import Floats, ratio
from foretell.core.ragged import offsets_of
from foretell.models.local.ets.filter import Filter, SeasonKind
from foretell.models.local.seasonality import Season, factors
from foretell.models.local.segments import shares, total

_ALPHAS = (0.02, 0.15, 0.4, 0.7, 1.0)
_GAMMAS = (0.0, 0.2, 0.6)  # as shares of 1 - alpha
_TRENDS = {  # beta as a share of alpha, and phi
    "none": ((0.0, 0.0),),
    "linear": ((0.0, 1.0), (0.08, 1.0)),
    "damped": ((0.03, 0.98), (0.15, 0.92), (0.5, 0.82)),
}


def estimate(
    values: Floats,
    weights: Floats,
    kind: SeasonKind,
    trends: Sequence[str],
    season: Season | None,
    pulse: Callable[[], None],
) -> Filter:
    """A filter at its starting states, with a candidate for each trend.

    `values` span about one, and `weights` are those of their squared errors: (time, series) each.
    """
    grids = [_grid(trend, season.period if season else 1) for trend in trends]
    alpha, beta, gamma, phi, fading = np.concatenate(grids).T[..., None]
    starts = _starting_seasons(kind, season, fading[:, 0], values.shape[1])
    first = values[0] / starts[0] if kind == "M" else values[0] - starts[0]
    grid = Filter(
        kind=kind, alpha=alpha, beta=beta, gamma=gamma, phi=phi, level=first, slope=np.zeros_like(first), season=starts
    )
    losses, level, slope = _least_squares(grid, values, weights, pulse)
    likelihood = -np.sum(weights > 0, axis=0) / 2 * np.log(losses)
    forms = [slice(*ends) for ends in pairwise(offsets_of(np.array([len(points) for points in grids])))]
    posteriors = [shares(likelihood[form]) for form in forms]

    def averaged(grid_values: Floats) -> Floats:
        terms = (grid_values[..., form, :] * posterior for form, posterior in zip(forms, posteriors, strict=True))
        return np.stack([total(np.moveaxis(term, -2, 0)) for term in terms], axis=-2)

    return Filter(
        kind=kind,
        alpha=averaged(alpha),
        beta=averaged(beta),
        gamma=averaged(gamma),
        phi=averaged(phi),
        level=averaged(first + level),
        slope=averaged(slope),
        season=averaged(starts),
    )


def _grid(trend: str, period: int) -> Floats:
    """Rows of alpha, beta, gamma, phi, and how much of the starting season outlasts a cycle."""
    points = product(_ALPHAS, _TRENDS[trend], _GAMMAS if period > 1 else (0.0,))
    alpha, beta, phi, gamma = np.array([(a, a * b, phi, g) for a, (b, phi), g in points]).T
    if period > 1:  # a slope quick enough to follow the season's longest wave makes the recursion unstable
        beta = np.minimum(beta, 3 * (1 - alpha / 2) * np.sin(np.pi / period) ** 2)
    return np.column_stack([alpha, beta, gamma * (1 - alpha), phi, 1 - gamma])


def _starting_seasons(kind: SeasonKind, season: Season | None, fading: Floats, series: int) -> Floats:
    """The faster a candidate's season changes, the more its start leans on the first cycles."""
    if season is None:
        return np.zeros((1, len(fading), series))
    rates, index = np.unique(fading, return_inverse=True)
    patterns = np.stack([season.pattern(rate) for rate in rates], axis=1)
    return (factors(patterns) if kind == "M" else patterns)[:, index]


def _least_squares(
    grid: Filter, values: Floats, weights: Floats, pulse: Callable[[], None]
) -> tuple[Floats, Floats, Floats]:
    """Each candidate's least loss, and the changes to its starting level and slope that give it.

    Errors are linear in the starting states, by responses that all series share. Gaps and multiplicative seasons make
    that an approximation, which serves for a start.
    """
    responses = _responses(grid, len(values), pulse)
    cycle = grid.season[np.arange(len(values)) % len(grid.season), 0] if grid.kind == "M" else 1.0
    single = replace(grid, **{n: getattr(grid, n).astype(np.float32, order="C") for n in ("level", "slope", "season")})
    squares, by_level, by_slope, weighted, work = np.zeros((5, *grid.level.shape), np.float32)
    rows = (part.astype(np.float32) for part in (weights, weights * cycle, responses[..., :1], responses[..., 1:]))
    for error, weight, seasonal, level, slope in zip(single.run(values, pulse), *rows, strict=True):
        squares += np.multiply(np.multiply(error, weight, out=weighted), error, out=work)
        if grid.kind == "M":
            np.multiply(error, seasonal, out=weighted)
        by_level += np.multiply(weighted, level, out=work)
        by_slope += np.multiply(weighted, slope, out=work)

    level, slope = responses.T
    gram = np.stack([level * level, level * slope, slope * slope]) @ (weights * cycle**2)
    levels, mixed, slopes = gram.astype(np.float32).astype(float)  # its last bits vary with the other series
    slopes = slopes * (1 + 1e-9) + 1e-9  # without a trend, the slope has no response
    determinant = levels * slopes - mixed**2
    level = ratio(slopes * by_level - mixed * by_slope, determinant)
    slope = ratio(levels * by_slope - mixed * by_level, determinant)
    rounding = 1e-5 * squares + 1e-9  # what single precision leaves of a perfect fit
    return np.maximum(squares - level * by_level - slope * by_slope, 0) + rounding, level, slope


def _responses(grid: Filter, length: int, pulse: Callable[[], None]) -> Floats:
    """What a starting level of one, and a starting slope of one, add to each forecast: (time, candidates, 2)."""
    level, slope = np.eye(2)[:, None].repeat(len(grid.alpha), axis=1)
    season = np.zeros((len(grid.season), *level.shape))
    linear = replace(grid, kind="N" if grid.kind == "N" else "A", level=level, slope=slope, season=season)
    responses = np.array([-error for error in linear.run(np.zeros((length, 2)), pulse)])
    return np.where(np.abs(responses) < 1e-12, 0.0, responses)  # subnormal numbers are slow to multiply
