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
from foretell.core.arrays.ragged import offsets_of
from foretell.models.local.averaging import log_likelihood, softmax, total
from foretell.models.local.ets.filter import Filter, SeasonKind
from foretell.models.local.seasonality import Season, factors

# The grid. Time grows with the product of these lengths, and a mean by likelihood falls between coarse points.
_ALPHAS = (0.02, 0.15, 0.4, 0.7, 1.0)
_GAMMAS = (0.0, 0.2, 0.6)  # as shares of 1 - alpha
_TRENDS = {  # beta as a share of alpha, and phi
    "none": ((0.0, 0.0),),
    "linear": ((0.0, 1.0), (0.08, 1.0)),
    "damped": ((0.03, 0.98), (0.15, 0.92), (0.5, 0.82)),
}
_STABLE_BETA = 3  # scales the most that beta may be beside a season; a larger one lets the slope turn faster
_RIDGE = 1e-9  # keeps least squares solvable without a trend, where the slope has no response
_ROUNDING = 1e-5  # of the sum of squares: what single precision leaves of a perfect fit
LEAST_LOSS = 1e-9  # so that a perfect fit has a finite likelihood
_NEGLIGIBLE = 1e-12  # a response below this is taken as zero, since subnormal numbers are slow to multiply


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
    period = season.period if season else 1
    grids = [_grid(trend, period) for trend in trends]
    alpha, beta, gamma, phi, fading = np.concatenate(grids).T[..., None]
    starts = _starting_seasons(kind, season, fading[:, 0], values.shape[1])
    first = values[0] / starts[0] if kind == "M" else values[0] - starts[0]
    grid = Filter(
        kind=kind, alpha=alpha, beta=beta, gamma=gamma, phi=phi, level=first, slope=np.zeros_like(first), season=starts
    )
    losses, level_change, slope = _least_squares(grid, values, weights, pulse)
    likelihood = log_likelihood(losses, np.sum(weights > 0, axis=0))
    offsets = offsets_of(np.array([len(points) for points in grids]))
    forms = [slice(start, stop) for start, stop in pairwise(offsets)]
    posteriors = [softmax(likelihood[form]) for form in forms]

    def averaged(grid_values: Floats) -> Floats:
        """From (..., grid points, series) to (..., forms, series)."""
        terms = (grid_values[..., form, :] * posterior for form, posterior in zip(forms, posteriors, strict=True))
        return np.stack([total(np.moveaxis(term, -2, 0)) for term in terms], axis=-2)

    return Filter(
        kind=kind,
        alpha=averaged(alpha),
        beta=averaged(beta),
        gamma=averaged(gamma),
        phi=averaged(phi),
        level=averaged(first + level_change),
        slope=averaged(slope),
        season=averaged(starts),
    )


def _grid(trend: str, period: int) -> Floats:
    """Rows of alpha, beta, gamma, phi, and how much of the starting season outlasts a cycle."""
    gamma_shares = _GAMMAS if period > 1 else (0.0,)
    rows = []
    for alpha, (beta_share, phi), gamma_share in product(_ALPHAS, _TRENDS[trend], gamma_shares):
        beta = alpha * beta_share
        if period > 1:  # a slope quick enough to follow the season's longest wave makes the recursion unstable
            beta = min(beta, _STABLE_BETA * (1 - alpha / 2) * np.sin(np.pi / period) ** 2)
        rows.append((alpha, beta, gamma_share * (1 - alpha), phi, 1 - gamma_share))
    return np.array(rows)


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
    phases = np.arange(len(values)) % len(grid.season)
    multipliers = grid.season[phases, 0] if grid.kind == "M" else 1.0
    squares, by_level, by_slope = _error_sums(grid, values, weights, weights * multipliers, responses, pulse)

    of_level, of_slope = responses.T
    gram = np.stack([of_level * of_level, of_level * of_slope, of_slope * of_slope]) @ (weights * multipliers**2)
    # Rounded, because the last bits of that product vary with the other series.
    level_squares, cross, slope_squares = gram.astype(np.float32).astype(float)
    slope_squares = slope_squares * (1 + _RIDGE) + _RIDGE
    determinant = level_squares * slope_squares - cross**2
    level = ratio(slope_squares * by_level - cross * by_slope, determinant)
    slope = ratio(level_squares * by_slope - cross * by_level, determinant)
    rounding = _ROUNDING * squares + LEAST_LOSS
    return np.maximum(squares - level * by_level - slope * by_slope, 0) + rounding, level, slope


def _error_sums(
    grid: Filter,
    values: Floats,
    weights: Floats,
    response_weights: Floats,
    responses: Floats,
    pulse: Callable[[], None],
) -> tuple[Floats, Floats, Floats]:
    """Weighted sums of the errors times themselves, times the level's response, and times the slope's.

    The whole grid runs here, so it is in single precision and into buffers, for speed.
    """
    single = replace(
        grid,
        level=grid.level.astype(np.float32, order="C"),
        slope=grid.slope.astype(np.float32, order="C"),
        season=grid.season.astype(np.float32, order="C"),
    )
    squares, by_level, by_slope, weighted, work = np.zeros((5, *grid.level.shape), np.float32)
    inputs = (part.astype(np.float32) for part in (weights, response_weights, *np.split(responses, 2, axis=-1)))
    for error, weight, response_weight, of_level, of_slope in zip(single.run(values, pulse), *inputs, strict=True):
        np.multiply(error, weight, out=weighted)
        squares += np.multiply(weighted, error, out=work)
        if grid.kind == "M":  # otherwise the two weights are the same
            np.multiply(error, response_weight, out=weighted)
        by_level += np.multiply(weighted, of_level, out=work)
        by_slope += np.multiply(weighted, of_slope, out=work)
    return squares, by_level, by_slope


def _responses(grid: Filter, length: int, pulse: Callable[[], None]) -> Floats:
    """What a starting level of one, and a starting slope of one, add to each forecast: (time, candidates, 2)."""
    # Two series of zeros: the first starts with a level of one, and the second with a slope of one.
    level, slope = np.eye(2)[:, None].repeat(len(grid.alpha), axis=1)
    season = np.zeros((len(grid.season), *level.shape))
    linear = replace(grid, kind="N" if grid.kind == "N" else "A", level=level, slope=slope, season=season)
    responses = np.array([-error for error in linear.run(np.zeros((length, 2)), pulse)])
    return np.where(np.abs(responses) < _NEGLIGIBLE, 0.0, responses)
