"""The algebra of the linear model: its inputs, the simple forecasts it is shrunk toward, and the choice of penalty."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, even_indices
from foretell.core.arrays.encoded import EncodedColumns

PENALTIES = 10.0 ** np.arange(-5, 2.1, 0.5)  # for inputs of mean square 1, per window
MOST_VALIDATION_WINDOWS = 1500  # each is scored under every prior and penalty
PAST_LAGS = 3  # of each past column, beside its mean
PAST_MEAN_STEPS = 24
# A choice's odds fall as this power of its loss, for each root of a separate validation window up to the second
# number. So a loss that is 1% higher costs a fifth of the odds on little evidence, and six sevenths on plenty.
SHARPNESS = 20
MOST_EVIDENCE = 10
FLAT_WINDOW = 0.5  # of the mean spread, added to each window's so that a flat one does not outweigh the rest
TARGET = 0  # the linear model reads one at a time


@final
@dataclass(frozen=True)
class Design:
    """How a window of encoded rows, (windows, lookback + steps, columns), becomes inputs."""

    lookback: int
    steps: int
    seasons: tuple[int, ...]
    past: int

    @property
    def columns(self) -> EncodedColumns:
        return EncodedColumns(target_count=1, past_count=self.past)

    def predict(self, weights: Floats, rows: Floats, static: Floats) -> Floats:
        return np.asarray(self.last_value(rows) + self.inputs(rows, static) @ weights)

    def last_value(self, rows: Floats) -> Floats:
        return rows[:, self.lookback - 1, TARGET, None]

    def inputs(self, rows: Floats, static: Floats) -> Floats:
        """Lags less the last value, their spread, the past columns, and a constant."""
        lags = rows[:, : self.lookback, TARGET].astype(float)
        past = rows[:, : self.lookback, self.columns.past]
        past_lags = past[:, -PAST_LAGS:].reshape(len(rows), past[0, -PAST_LAGS:].size)
        past_means = past[:, -PAST_MEAN_STEPS:].mean(axis=1)
        constant = np.ones(len(rows))
        return np.column_stack([lags - lags[:, -1:], lags.std(axis=1), past_lags, past_means, static, constant])

    def answers(self, rows: Floats) -> Floats:
        """The steps ahead, less the last value."""
        return np.asarray(rows[:, self.lookback :, TARGET].astype(float) - self.last_value(rows))


def simple_forecasts(lookback: int, horizon: int, seasons: tuple[int, ...]) -> Floats:
    """Each as weights on the lags, the last value first: (forecasts, lookback, steps)."""
    lags = np.arange(lookback)[:, None]
    steps = np.arange(horizon)
    ones = np.ones((lookback, horizon))
    last = ones * (lags == lookback - 1)
    mean = ones / lookback
    forecasts = [last, mean]
    for season in (season for season in seasons if 1 < season <= lookback):
        in_phase = (lookback + steps - lags) % season == 0
        in_last_season = lags >= lookback - season
        seasonal_naive = (in_phase & in_last_season).astype(float)
        mean_cycle = in_phase / in_phase.sum(axis=0)
        forecasts += [seasonal_naive, mean_cycle - mean + in_last_season / season]
        if season < lookback:
            seasonal_change = last - (lags == lookback - 1 - season)
            forecasts.append(seasonal_naive + seasonal_change * (1 + steps // season))
    return np.stack(forecasts)


@final
@dataclass(frozen=True, eq=False)
class Sample:
    rows: Floats
    static: Floats
    weights: Floats

    def where(self, kept: Bools | Ints) -> Sample:
        return Sample(self.rows[kept], self.static[kept], self.weights[kept])


def fit_ridge(design: Design, sample: Sample, earlier: Bools, later: Bools) -> Floats:
    """The weights, (inputs, steps). Penalties are judged by fitting the earlier windows and scoring the later."""
    trial = _LeastSquares(design, sample.where(earlier))
    validation = sample
    if later.any():
        validation = sample.where(np.flatnonzero(later)[even_indices(int(later.sum()), MOST_VALIDATION_WINDOWS)])
    inputs = design.inputs(validation.rows, validation.static)
    rotated_inputs = inputs @ trial.basis
    prior_errors = design.answers(validation.rows) - inputs @ trial.priors

    choices = [(prior, penalty) for prior in range(len(trial.priors)) for penalty in PENALTIES]
    errors = (prior_errors[prior] - rotated_inputs @ trial.departure(prior, penalty) for prior, penalty in choices)
    losses = np.array([np.abs(each).mean(axis=1) @ validation.weights for each in errors]) + 1e-12
    # Near-equals are averaged. The fewer separate windows there are to judge by, the less a small lead means.
    evidence = np.sqrt(len(validation.rows) / np.sqrt(design.steps)).clip(1, MOST_EVIDENCE)
    odds = (losses.min() / losses) ** (SHARPNESS * evidence)
    return _LeastSquares(design, sample).averaged(choices, odds / odds.sum())


@final
class _LeastSquares:
    """Weighted least squares in the eigenvectors of the inputs, where any penalty costs one division."""

    def __init__(self, design: Design, sample: Sample) -> None:
        lookback = design.lookback
        inputs = design.inputs(sample.rows, sample.static)
        spread = inputs[:, lookback]
        # Weighing by the inverse spread brings squared errors close to the absolute errors that are scored.
        weights = sample.weights / (spread + FLAT_WINDOW * spread.mean() + 1e-9)
        roots = np.sqrt(weights / max(weights.sum(), 1e-300))[:, None]
        inputs = inputs * roots
        answers = design.answers(sample.rows) * roots

        sizes = np.ones(inputs.shape[1])
        sizes[: lookback + 1] = np.sqrt((inputs[:, :lookback] ** 2).sum(axis=0).mean() + 1e-12)
        gram = inputs.T @ inputs
        eigenvalues, vectors = np.linalg.eigh(gram / np.outer(sizes, sizes))
        self._eigenvalues = eigenvalues.clip(0)[:, None]
        self.basis = vectors / sizes[:, None]
        simple = simple_forecasts(lookback, design.steps, design.seasons)
        self.priors = np.pad(simple, ((0, 0), (0, len(sizes) - lookback), (0, 0)))
        self._moments = self.basis.T @ (inputs.T @ answers - gram @ self.priors)

    def departure(self, prior: int, penalty: float) -> Floats:
        """How far the weights lie from a simple forecast's, in `basis`."""
        return np.asarray(self._moments[prior] / (self._eigenvalues + penalty))

    def averaged(self, choices: list[tuple[int, float]], shares: Floats) -> Floats:
        departure = sum(share * self.departure(*choice) for choice, share in zip(choices, shares, strict=True))
        prior_shares = shares.reshape(len(self.priors), -1).sum(axis=1)
        return np.asarray(np.tensordot(prior_shares, self.priors, 1) + self.basis @ departure)
