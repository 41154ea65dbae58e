"""What known-ahead columns add to a series, step by step.

A plain regression would credit them with any trend or season that they happen to share with the target. This one
explains the errors of a simple forecast of the target by the errors of the same forecast of the columns.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Bools, Floats, Ints, even_indices, ratio
from foretell.models.tabular.ridge import simple_forecasts
from foretell.models.windows.training import TrainingWindows

KNOTS = np.array([-1, 0, 1], np.float32)  # in standard deviations; an effect may bend at each
PENALTIES = np.array([1e-5, 1e-3, 1e-2, 0.03, 0.1, 0.3, 1, 3, 10, 1e6])  # for inputs of mean square 1
# Times that, for a column, its lag and its bends.
FACTORS = np.array([(1, lag, bend) for lag in (10, 1e4) for bend in (1, 10, 1e3)])
FOLDS = 5
MOST_STEPS, MOST_VALUES = 48, 6_000_000  # in the windows that it learns from
MOST_OWN = 32  # series; more than this share one effect


@final
@dataclass(frozen=True, eq=False)
class Effects:
    """In the encoder's units, for one target."""

    bent: Bools  # (columns,) those with more than three values
    names: list[str]  # the series that have weights of their own
    weights: Floats  # (names + 1, inputs); the last row is for any other series

    @staticmethod
    def learn(cuts: TrainingWindows, columns: int, seasons: tuple[int, ...]) -> Effects:
        """The known-ahead columns are the last `columns` of the encoded rows."""
        if not columns:
            return Effects(np.zeros(0, dtype=bool), [], np.zeros((1, 0)))
        rows = cuts.encoded.rows.values
        known = rows[even_indices(len(rows), 4096), -columns:]
        bent = np.array([len(np.unique(values)) > 3 for values in known.T], dtype=bool)
        inputs = 2 * columns + len(KNOTS) * int(bent.sum())
        cuts = cuts.where(
            even_indices(len(cuts), MOST_VALUES // ((cuts.lookback + 8 * cuts.steps) * (1 + inputs)) + 64)
        )
        windows = cuts.gather()
        values = np.concatenate(
            [windows[..., :1], _inputs(windows[..., -columns:], bent, np.arange(windows.shape[1]))], axis=-1
        )
        steps = even_indices(cuts.steps, MOST_STEPS)
        simple = simple_forecasts(cuts.lookback, cuts.steps, seasons)[..., steps].astype(np.float32)
        guesses = np.tensordot(values[:, : cuts.lookback], simple, (1, 1)).transpose(0, 3, 1, 2)
        problem = _Problem(
            values[:, cuts.lookback + steps] - guesses[..., 0],
            guesses[..., 1:] - guesses[..., :1],
            windows[:, cuts.lookback + steps, 1] * cuts.chances()[:, None] ** 0.5,
            cuts.ages[:, None] - steps,
            np.minimum(np.arange(inputs) // columns, 2),
        )
        shared, owners = problem.solved(np.zeros(inputs)), np.unique(cuts.owners)
        owners = owners if 1 < len(cuts.encoded.names) <= MOST_OWN else owners[:0]
        own = [problem.where(cuts.owners == owner).solved(shared) for owner in owners]
        return Effects(bent, cuts.encoded.names[owners].tolist(), np.stack([*own, shared]))

    def of(self, rows: Floats, names: NDArray[np.str_], owners: Ints, positions: Ints) -> Floats:
        """The effect at each encoded row. `owners` picks each one's name, and `positions` is its place in a series."""
        places = {name: place for place, name in enumerate(self.names)}
        weights = self.weights[[places.get(name, -1) for name in names.tolist()]][owners] if places else self.weights[0]
        inputs = _inputs(rows[..., rows.shape[-1] - len(self.bent) :], self.bent, positions)
        return np.asarray((inputs * weights).sum(axis=-1))


def _inputs(known: Floats, bent: Bools, positions: Ints) -> Floats:
    """Each column, the same a step earlier, and its bends. Those stop at three deviations, where rows are few."""
    earlier = np.where(positions[:, None] > 0, np.roll(known, 1, axis=-2), known)
    return np.concatenate([known, earlier, *(np.abs(known[..., bent].clip(-3, 3) - knot) for knot in KNOTS)], axis=-1)


@final
@dataclass(frozen=True, eq=False)
class _Problem:
    """The target and then the inputs, each less its last value, beside the other simple forecasts of them."""

    actual: Floats  # (windows, steps, 1 + inputs)
    guesses: Floats  # (windows, steps, 1 + inputs, forecasts)
    counted: Floats  # (windows, steps)
    ages: Ints  # (windows, steps) of each value that is forecast
    roles: Ints  # (inputs,) each one's place in FACTORS

    def where(self, kept: Bools) -> _Problem:
        return _Problem(self.actual[kept], self.guesses[kept], self.counted[kept], self.ages[kept], self.roles)

    def solved(self, prior: Floats) -> Floats:
        """In turn: the best blend of simple forecasts of what is unexplained, and the weights under that blend."""
        weights = prior
        for _ in range(4):
            rest = np.append(1, -weights).astype(np.float32)
            guesses = (rest @ self.guesses).swapaxes(0, 1) * self.counted.T[..., None]
            blend = np.linalg.pinv(guesses, 1e-3) @ ((self.actual @ rest) * self.counted).T[..., None]
            errors = (self.actual - (self.guesses @ blend.astype(np.float32))[..., 0]).astype(float)
            sizes = np.abs(errors @ rest)
            # Weighing by the inverse error brings least squares close to the absolute errors that are scored.
            roots = np.sqrt(self.counted / (sizes + sizes.mean() + 1e-9))
            errors[..., 0] -= errors[..., 1:] @ prior
            weights = prior + self._ridge(errors * roots[..., None])
        return weights

    def _ridge(self, errors: Floats) -> Floats:
        """Penalties are judged on stretches of time left out in turn, and near-equals are averaged."""
        folds = (self.ages - self.ages.min()) * FOLDS // (np.ptp(self.ages) + 1)
        parts = np.stack([errors[folds == fold].T @ errors[folds == fold] for fold in range(FOLDS)])
        whole = parts.sum(axis=0)
        grams = np.stack([*(whole - parts), whole])
        sizes = whole.diagonal()[1:] + 0.05 * whole.diagonal()[1:].mean() + 1e-30
        systems, moments, eye = grams[:, 1:, 1:], grams[:, 1:, :1], np.eye(len(sizes))
        # An input that stands far out from the rest, such as Christmas among the holidays, is shrunk less.
        inverse = np.linalg.inv(systems + 0.01 * sizes * eye)
        scores = (inverse @ moments)[..., 0] ** 2 / inverse.diagonal(axis1=1, axis2=2)
        sizes = sizes / (1 + ratio(scores, 10 * np.median(scores, axis=1, keepdims=True), 0.0).clip(max=300))
        penalties = [sizes * penalty * factors[self.roles] for penalty in PENALTIES for factors in FACTORS]
        fits = np.stack([np.linalg.solve(systems + each[:, None] * eye, moments)[..., 0] for each in penalties])
        rests = np.concatenate([np.ones((len(fits), FOLDS, 1)), -fits[:, :-1]], axis=-1)
        losses = np.einsum("pfi,fij,pfj->p", rests, parts, rests, optimize=True).clip(0) + 1e-30
        odds = (losses.min() / losses) ** 100
        return np.asarray(odds @ fits[:, -1] / odds.sum())
