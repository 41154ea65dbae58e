"""The algebra of the linear model: its inputs, the simple forecasts it is shrunk toward, and the choice of penalty."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, even_indices

PENALTIES = 10.0 ** np.arange(-5, 2.1, 0.5)  # for inputs of mean square 1, per window
MOST_VALIDATION_WINDOWS = 1500
PAST_LAGS = 3


@final
@dataclass(frozen=True)
class Design:
    """How a window of encoded rows, (windows, lookback + steps, columns), becomes inputs."""

    lookback: int
    steps: int
    seasons: tuple[int, ...]
    past: int

    def predict(self, weights: Floats, rows: Floats, static: Floats) -> Floats:
        return np.asarray(rows[:, self.lookback - 1, :1] + self.inputs(rows, static) @ weights)

    def inputs(self, rows: Floats, static: Floats) -> Floats:
        """Lags less the last value, their spread, the past columns, and a constant."""
        lags = rows[:, : self.lookback, 0].astype(float)
        past = rows[:, : self.lookback, 2 : 2 + self.past]
        recent = [past[:, -PAST_LAGS:].reshape(len(rows), past[0, -PAST_LAGS:].size), past[:, -24:].mean(axis=1)]
        return np.column_stack([lags - lags[:, -1:], lags.std(axis=1), *recent, static, np.ones(len(rows))])


def simple_forecasts(lookback: int, horizon: int, seasons: tuple[int, ...]) -> Floats:
    """Each as weights on the lags, the last value first: (forecasts, lookback, steps)."""
    lags, steps = np.arange(lookback)[:, None], np.arange(horizon)
    ones = np.ones((lookback, horizon))
    last, mean = ones * (lags == lookback - 1), ones / lookback
    forecasts = [last, mean]
    for season in (season for season in seasons if 1 < season <= lookback):
        in_phase = (lookback + steps - lags) % season == 0
        recent = lags >= lookback - season
        repeat, profile = 1.0 * (in_phase & recent), in_phase / in_phase.sum(axis=0)
        forecasts += [repeat, profile - mean + recent / season]
        if season < lookback:  # the last season again, moved by the latest change from a season before
            forecasts.append(repeat + (last - (lags == lookback - 1 - season)) * (1 + steps // season))
    return np.stack(forecasts)


@final
@dataclass(frozen=True, eq=False)
class Sample:
    rows: Floats
    static: Floats
    weights: Floats

    def where(self, kept: Bools | np.ndarray) -> Sample:
        return Sample(self.rows[kept], self.static[kept], self.weights[kept])


def fit_ridge(design: Design, sample: Sample, earlier: Bools, later: Bools) -> Floats:
    """The weights, (inputs, steps). Penalties are judged by fitting the earlier windows and scoring the later."""
    trial = _Problem(design, sample.where(earlier))
    held = sample.where(np.flatnonzero(later)[even_indices(int(later.sum()), MOST_VALIDATION_WINDOWS)])
    held = held if len(held.rows) else sample
    inputs = design.inputs(held.rows, held.static)
    choices = [(prior, penalty) for prior in range(len(trial.priors)) for penalty in PENALTIES]
    rotated, rests = inputs @ trial.basis, _answers(design, held.rows) - inputs @ trial.priors
    errors = (rests[prior] - rotated @ trial.rotated(prior, penalty) for prior, penalty in choices)
    losses = np.array([np.abs(each).mean(axis=1) @ held.weights for each in errors]) + 1e-12
    # Near-equals are averaged. The fewer separate windows there are to judge by, the less a small lead means.
    odds = (losses.min() / losses) ** (20 * np.sqrt(len(held.rows) / np.sqrt(design.steps)).clip(1, 10))
    return _Problem(design, sample).averaged(choices, odds / odds.sum())


def _answers(design: Design, rows: Floats) -> Floats:
    return np.asarray(rows[:, design.lookback :, 0].astype(float) - rows[:, design.lookback - 1, :1])


class _Problem:
    """Weighted least squares in the eigenvectors of the inputs, where any penalty costs one division."""

    def __init__(self, design: Design, sample: Sample) -> None:
        inputs = design.inputs(sample.rows, sample.static)
        spread = inputs[:, design.lookback]
        # Weighing by the inverse spread brings squared errors close to the absolute errors that are scored.
        weights = sample.weights / (spread + 0.5 * spread.mean() + 1e-9)
        roots = np.sqrt(weights / max(weights.sum(), 1e-300))[:, None]
        inputs, answers = inputs * roots, _answers(design, sample.rows) * roots
        sizes = np.ones(inputs.shape[1])
        sizes[: design.lookback + 1] = np.sqrt((inputs[:, : design.lookback] ** 2).sum(axis=0).mean() + 1e-12)
        gram = inputs.T @ inputs
        eigenvalues, vectors = np.linalg.eigh(gram / np.outer(sizes, sizes))
        self._eigenvalues, self.basis = eigenvalues.clip(0)[:, None], vectors / sizes[:, None]
        simple = simple_forecasts(design.lookback, design.steps, design.seasons)
        self.priors = np.pad(simple, ((0, 0), (0, len(sizes) - design.lookback), (0, 0)))
        self._moments = self.basis.T @ (inputs.T @ answers - gram @ self.priors)

    def rotated(self, prior: int, penalty: float) -> Floats:
        """The departure from a simple forecast, in `basis`."""
        return np.asarray(self._moments[prior] / (self._eigenvalues + penalty))

    def averaged(self, choices: list[tuple[int, float]], odds: Floats) -> Floats:
        departure = sum(share * self.rotated(*choice) for choice, share in zip(choices, odds, strict=True))
        return np.asarray(
            np.tensordot(odds.reshape(len(self.priors), -1).sum(axis=1), self.priors, 1) + self.basis @ departure
        )
