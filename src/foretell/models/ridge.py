"""The algebra of the linear model: its inputs, the simple forecasts it is shrunk toward, and the choice of penalty."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import final

import numpy as np

from foretell.core.arrays import Bools, Floats, spread_out

PENALTIES = 10.0 ** np.arange(-5, 2.1, 0.5)  # for inputs of mean square 1, per window
KNOWN_PENALTIES = 10.0 ** np.arange(-4, 3)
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
    known: int

    def shared(self, rows: Floats, static: Floats) -> Floats:
        """The inputs that every step has: lags less the last value, their spread, the past columns, and a constant."""
        lags = rows[:, : self.lookback, 0].astype(float)
        past = rows[:, : self.lookback, 2 : 2 + self.past]
        recent = [past[:, -PAST_LAGS:].reshape(len(rows), past[0, -PAST_LAGS:].size), past[:, -24:].mean(axis=1)]
        return np.column_stack([lags - lags[:, -1:], lags.std(axis=1), *recent, static, np.ones(len(rows))])

    def ahead(self, rows: Floats, step: int) -> Floats:
        """One step's own inputs: the known columns then, at the cutoff, of late, and a season before."""
        known, at = rows[..., 2 + self.past :], self.lookback + step
        lately = known[:, self.lookback - (self.seasons or (self.lookback,))[0] : self.lookback].mean(axis=1)
        before = [lately, known[:, self.lookback - 1], *(known[:, self.lookback - s + step % s] for s in self.seasons)]
        return np.column_stack([known[:, at], *(known[:, at] - then for then in before)]).astype(float)

    def simple_forecasts(self) -> Floats:
        """Each as weights on the lags: (forecasts, lookback, steps)."""
        lags, steps = np.arange(self.lookback)[:, None], np.arange(self.steps)
        ones = np.ones((self.lookback, self.steps))
        last, mean = ones * (lags == self.lookback - 1), ones / self.lookback
        forecasts = [last, mean]
        for season in self.seasons:
            in_phase = (self.lookback + steps - lags) % season == 0
            recent = lags >= self.lookback - season
            repeat, profile = 1.0 * (in_phase & recent), in_phase / in_phase.sum(axis=0)
            forecasts += [repeat, profile - mean + recent / season]
            if season < self.lookback:  # the last season again, moved by the latest change from a season before
                forecasts.append(repeat + (last - (lags == self.lookback - 1 - season)) * (1 + steps // season))
        return np.stack(forecasts)


@final
@dataclass(frozen=True, eq=False)
class Sample:
    rows: Floats
    static: Floats
    weights: Floats

    def where(self, kept: Bools | np.ndarray) -> Sample:
        return Sample(self.rows[kept], self.static[kept], self.weights[kept])


@final
@dataclass(frozen=True, eq=False)
class Ridge:
    shared: Floats  # (shared inputs, steps)
    ahead: Floats  # (steps, each step's own inputs)

    def predict(self, design: Design, rows: Floats, static: Floats) -> Floats:
        forecast = rows[:, design.lookback - 1, :1] + design.shared(rows, static) @ self.shared
        for step in range(design.steps if design.known else 0):
            forecast[:, step] += design.ahead(rows, step) @ self.ahead[step]
        return np.asarray(forecast)


def fit_ridge(design: Design, sample: Sample, earlier: Bools, later: Bools, pulse: Callable[[], None]) -> Ridge:
    """Penalties are judged by fitting the earlier windows and scoring the later. Near-equals are averaged."""
    whole = _Problem(design, sample)
    trial = _Problem(design, sample.where(earlier))
    held = sample.where(np.flatnonzero(later)[spread_out(int(later.sum()), MOST_VALIDATION_WINDOWS)])
    held = held if len(held.rows) else sample
    inputs, answers = design.shared(held.rows, held.static), _answers(design, held.rows)

    def shares(errors: list[Floats]) -> Floats:
        losses = np.array([np.abs(each).mean(axis=1) @ held.weights for each in errors]) + 1e-12
        # The fewer separate windows there are to judge by, the less a small lead means.
        odds = (losses.min() / losses) ** (20 * np.sqrt(len(held.rows) / np.sqrt(design.steps)).clip(1, 10))
        return np.asarray(odds / odds.sum())

    choices = [(prior, penalty) for prior in range(len(trial.priors)) for penalty in PENALTIES]
    rotated, rests = inputs @ trial.basis, answers - inputs @ trial.priors
    odds = shares([rests[prior] - rotated @ trial.rotated(prior, penalty) for prior, penalty in choices])
    pulse()
    if not design.known:
        return Ridge(whole.averaged(choices, odds), np.empty((design.steps, 0)))

    penalty = float(np.exp(odds @ np.log([penalty for _, penalty in choices])))
    tried = trial.with_known(trial.averaged(choices, odds), penalty, pulse)
    last = held.rows[:, design.lookback - 1, :1]
    known_odds = shares([answers + last - each.predict(design, held.rows, held.static) for each in tried])
    fits = whole.with_known(whole.averaged(choices, odds), penalty, pulse)
    shared, ahead = np.stack([fit.shared for fit in fits]), np.stack([fit.ahead for fit in fits])
    return Ridge(np.tensordot(known_odds, shared, 1), np.tensordot(known_odds, ahead, 1))


def _answers(design: Design, rows: Floats) -> Floats:
    return rows[:, design.lookback :, 0].astype(float) - rows[:, design.lookback - 1, :1]


class _Problem:
    """Weighted least squares in the eigenvectors of the inputs, where any penalty costs one division."""

    def __init__(self, design: Design, sample: Sample) -> None:
        self._design, self._rows = design, sample.rows
        inputs = design.shared(sample.rows, sample.static)
        spread = inputs[:, design.lookback]
        # Weighing by the inverse spread brings squared errors close to the absolute errors that are scored.
        weights = sample.weights / (spread + 0.5 * spread.mean() + 1e-9)
        self._roots = np.sqrt(weights / max(weights.sum(), 1e-300))[:, None]
        self._inputs, self._answers = inputs * self._roots, _answers(design, sample.rows) * self._roots
        sizes = np.ones(inputs.shape[1])
        sizes[: design.lookback + 1] = np.sqrt((self._inputs[:, : design.lookback] ** 2).sum(axis=0).mean() + 1e-12)
        gram = self._inputs.T @ self._inputs
        eigenvalues, vectors = np.linalg.eigh(gram / np.outer(sizes, sizes))
        self._eigenvalues, self.basis = eigenvalues.clip(0)[:, None], vectors / sizes[:, None]
        simple = design.simple_forecasts()
        self.priors = np.pad(simple, ((0, 0), (0, len(sizes) - design.lookback), (0, 0)))
        self._moments = self.basis.T @ (self._inputs.T @ self._answers - gram @ self.priors)

    def rotated(self, prior: int, penalty: float) -> Floats:
        """The departure from a simple forecast, in `basis`."""
        return np.asarray(self._moments[prior] / (self._eigenvalues + penalty))

    def averaged(self, choices: list[tuple[int, float]], odds: Floats) -> Floats:
        departure = sum(share * self.rotated(*choice) for choice, share in zip(choices, odds, strict=True))
        return np.asarray(
            np.tensordot(odds.reshape(len(self.priors), -1).sum(axis=1), self.priors, 1) + self.basis @ departure
        )

    def with_known(self, shared: Floats, penalty: float, pulse: Callable[[], None]) -> list[Ridge]:
        """Each step's own inputs brought in by block elimination, under each of KNOWN_PENALTIES."""
        design, residuals = self._design, self._answers - self._inputs @ shared
        corrections, effects = [], []
        for step in range(design.steps):
            own = design.ahead(self._rows, step) * self._roots
            cross = self.basis.T @ (self._inputs.T @ own)
            explained = cross / (self._eigenvalues + penalty)
            system = own.T @ own - cross.T @ explained + KNOWN_PENALTIES[:, None, None] * np.eye(own.shape[1])
            effects.append(np.linalg.solve(system, own.T @ residuals[:, step]))
            corrections.append(effects[-1] @ explained.T @ self.basis.T)
            pulse()
        pairs = zip(np.stack(corrections, axis=-1), np.stack(effects, axis=1), strict=True)
        return [Ridge(shared - correction, effect) for correction, effect in pairs]
