"""Which series' surprises come again in which, and how much later."""

from __future__ import annotations

from statistics import NormalDist
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints, ratio

FALSE_LEAD = 0.01  # the chance that unrelated series show any lead at all
# Weaker leads are common and real, and the models find the same in a series' own past. On the leaderboards' validation
# windows, following them did harm.
LEAST_CORRELATION = 0.3
MOST_TERMS = 8  # for one follower: a few leaders, or one whose effect is spread over some steps


@final
class Terms(NamedTuple):
    """A follower's surprise is the sum of its terms' weights times their leaders' surprises, a lag before."""

    followers: Ints
    leaders: Ints
    lags: Ints
    weights: Floats


_NONE = np.zeros(0, np.int64)
NO_TERMS = Terms(_NONE, _NONE, _NONE, np.zeros(0))


def find_terms(surprises: Floats, longest_lag: int) -> Terms:
    """Among (series, time). A lead must be strong, beyond chance, and there in both halves of the time."""
    count = len(surprises)
    surprises = surprises.astype(np.float32)
    following = surprises[:, longest_lag:]
    earlier = [surprises[:, longest_lag - lag : -lag] for lag in range(1, longest_lag + 1)]
    threshold = -NormalDist().inv_cdf(FALSE_LEAD / (2 * count * (count - 1) * longest_lag))
    found = np.zeros(count, bool)
    for lagged in earlier:
        found |= (_is_strong(following, lagged, threshold) & ~np.eye(count, dtype=bool)).any(axis=1)
    if not found.any():
        return NO_TERMS

    candidates = np.concatenate(earlier)
    lags, leaders = np.divmod(np.arange(len(candidates)), count)
    parts = []
    for follower in np.flatnonzero(found):
        chosen, weights = _stepwise(following[follower], candidates, leaders != follower, threshold)
        parts.append((np.full(len(chosen), follower), leaders[chosen], lags[chosen] + 1, weights))
    return Terms(*map(np.concatenate, zip(*parts, strict=True)))


def _is_strong(following: Floats, lagged: Floats, threshold: float) -> Bools:
    """(followers, leaders)"""
    halves = zip(np.array_split(following, 2, axis=1), np.array_split(lagged, 2, axis=1), strict=True)
    early, late = (_correlations(*half) for half in halves)
    lasting = (early * late > 0) & (np.minimum(np.abs(early), np.abs(late)) > LEAST_CORRELATION)
    if not lasting.any():
        return np.asarray(lasting)
    return np.asarray(lasting & (np.abs(_scores(following, lagged)) > threshold))


def _correlations(first: Floats, second: Floats) -> Floats:
    return ratio(first @ second.T, np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1)), 0.0)


def _scores(first: Floats, second: Floats) -> Floats:
    """In White's standard errors, by which a few large surprises that happen to coincide prove nothing."""
    return ratio(first @ second.T, np.sqrt(first**2 @ (second**2).T), 0.0)


def _stepwise(following: Floats, candidates: Floats, allowed: Bools, threshold: float) -> tuple[Ints, Floats]:
    """Adds the candidate that best explains what is left, while that is beyond chance."""
    chosen: list[int] = []
    weights: Floats = np.zeros(0)
    left = following
    for _ in range(MOST_TERMS):
        best = int(np.argmax(np.abs(_correlations(left[None], candidates)[0]) * allowed))
        if abs(_scores(left[None], candidates[[best]]).item()) <= threshold:
            break
        chosen.append(best)
        weights = np.linalg.lstsq(candidates[chosen].T, following)[0]
        left = following - weights @ candidates[chosen]
    return np.array(chosen, np.int64), weights.astype(float)
