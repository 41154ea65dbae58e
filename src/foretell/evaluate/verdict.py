"""Whether a backtest shows a model to be better than the baselines. Luck is not passed off as skill."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Literal, final

import numpy as np

from foretell.core.arrays import Floats, even_indices, observed_mean, ratio
from foretell.core.arrays.ragged import position_keys
from foretell.core.history import History
from foretell.core.zeros import sparse
from foretell.evaluate.backtest import BASELINES, Backtest
from foretell.evaluate.metrics import group_means
from foretell.predict.evidence import series_shares, squared_correlation
from foretell.predict.prediction import Point
from foretell.predict.split import Split

LEAST_GAIN = 0.02  # a smaller share of the error is of no use to anyone, even if it is real
LEAST_GAIN_ON_MEDIAN = 2 * LEAST_GAIN  # more is asked here, since no test follows
# A lead that needs no test. A random walk can seem to keep a drift for long, so naive is the harder to be sure of.
BEYOND_LUCK = {"naive": 0.6, "seasonal-naive": 0.35}
SURE = {"naive": 2.8, "seasonal-naive": 2.0}  # in standard errors of a normal distribution
_NO_ERROR = 1e-9  # a scaled error that is only rounding
_MOST_MEDIAN_STEPS = 10_000  # the latest of each series; it bounds the time that the median takes
_TRIMMED = 0.025  # of the blocks at each end count as the next one does, so that one odd stretch hides no lead
_BLOCKS_PER_SERIES = 30  # of a long test part; fewer and longer blocks depend less on each other

# A value is wild if the model and both baselines missed it by this many of the series' usual errors, which are the
# mean of its ordinary ones. That is far beyond a normal's reach, and lower would pass over real misses.
WILD = 10.0
_ORDINARY = 2.0  # times the mean of all its errors, which a slip may swell
_WORTH_TELLING = 1.1  # times the errors without them, since any large table has a few wild values
_ECHO = 0.5  # of a wild value's error; a baseline that misses by as much is taken to be repeating it

# A random walk changes three times as much over nine steps as over one. The range allows for a sample's noise.
_WALK_LAG = 9
_WALK_RATIOS = (0.7, 1.4)
_MOST_WALK_SERIES = 200  # bounds the time of that check


@final
@dataclass(frozen=True)
class Verdict:
    kind: Literal["better", "unsure", "no better", "level", "exact"]
    error: float  # mean absolute, in the user's units
    gains: dict[str, float]  # the share by which the scaled error is lower than each baseline's; NaN if that is 0
    rival: str  # the better baseline, which `kind` is about
    random_walk: bool  # whether the data behaves like one
    has_wild_values: bool = False  # that matter; they count in `error` in full, and in the rest as usual values do


@final
@dataclass(frozen=True, eq=False)
class ScaledErrors:
    """Some models' errors and the baselines', on a scale on which no wild value and no odd series decides."""

    backtest: Backtest
    errors: dict[str, Floats]  # absolute, in the user's units: (views, steps, targets)
    scale: Floats
    has_wild_values: bool  # that matter

    @staticmethod
    def of(backtest: Backtest, models: Sequence[str], point: Point) -> ScaledErrors:
        views = backtest.split.views
        errors = {name: backtest.absolute_errors(name, point) for name in (*models, *BASELINES)}
        excess = _excess_of_wild_values(backtest, errors)
        scale = views.scale()[:, None] * excess
        sizes = sum(errors.values(), np.zeros(1)) / scale
        has_wild_values = bool(np.nansum(sizes * excess) > _WORTH_TELLING * np.nansum(sizes))
        # A series that is odd for any of them counts less for all, so that none is flattered.
        shares = [series_shares(views, error / scale) for error in errors.values()]
        return ScaledErrors(backtest, errors, scale / np.min(shares, axis=0)[:, None], has_wild_values)

    def mean(self, model: str) -> float:
        return float(observed_mean(self.errors[model] / self.scale))

    def gain(self, model: str, rival: str) -> float:
        """The share by which the model's is lower. NaN if the rival made no error."""
        return float(1 - ratio(self.mean(model), self.mean(rival)))

    def leads(self, model: str, rival: str, normal_score: float) -> bool:
        """Whether the model's are lower by more than chance, at the strictness of this many standard errors."""
        leads = _block_means(self.backtest, (self.errors[rival] - self.errors[model]) / self.scale)
        return _is_significant(self.backtest.steps, leads, normal_score)


def judge(backtest: Backtest, model: str, point: Point = "median") -> Verdict:
    scaled = ScaledErrors.of(backtest, (model,), point)
    gains = {name: scaled.gain(model, name) for name in BASELINES}
    rival = min(BASELINES, key=scaled.mean)
    verdict = partial(
        Verdict,
        error=float(observed_mean(scaled.errors[model])),
        gains=gains,
        rival=rival,
        random_walk=rival == "naive" and _is_random_walk(backtest.steps.training),
        has_wild_values=scaled.has_wild_values,
    )
    if scaled.mean(rival) < _NO_ERROR:
        return verdict("exact")
    if gains[rival] < LEAST_GAIN:
        return verdict("no better")
    if _no_better_than_median(backtest, model, scaled.scale):
        return verdict("level")
    if gains[rival] > BEYOND_LUCK[rival]:
        return verdict("better")
    return verdict("better" if scaled.leads(model, rival, SURE[rival]) else "unsure")


def _excess_of_wild_values(backtest: Backtest, errors: dict[str, Floats]) -> Floats:
    """How many times a usual error each is, if it comes of a wild value, and otherwise 1: (views, steps, targets).

    Nothing foresees a slip, so it would drown any lead. A baseline then repeats it, which would pass for a lead.
    """
    groups, count = backtest.groups("series")
    sizes = sum(errors.values(), np.zeros(1)) / len(errors)
    ordinary = np.where(sizes > _ORDINARY * group_means(sizes, groups, count)[groups], np.nan, sizes)
    usual = group_means(ordinary, groups, count)[groups]
    least = reduce(np.minimum, errors.values())
    is_wild = (least > WILD * usual) & (usual > 0)
    if is_wild.any():
        # Any sale is many times the usual error of a series that is mostly zero.
        training, series = backtest.steps.views.training()
        largest = np.where(sparse(training), training.targets().reduce(np.fmax), 0)[series, None]
        is_wild &= least > WILD * largest
    if not is_wild.any():
        return np.ones((1, 1, 1))
    wild_size = group_means(np.where(is_wild, least, np.nan), groups, count)[groups]
    of_baselines = reduce(np.maximum, (errors[name] for name in BASELINES))
    is_echo = of_baselines > _ECHO * wild_size
    return np.where(is_wild | is_echo, np.maximum(ratio(of_baselines, usual, 1.0), 1), 1.0)


def _no_better_than_median(backtest: Backtest, model: str, scale: Floats) -> bool:
    """Noise about a steady level is easy to beat naive on, and still has nothing in it to forecast."""
    training, series = backtest.split.views.training()
    recent = training.around_cutoff(np.minimum(training.lengths, _MOST_MEDIAN_STEPS), 0)
    medians = recent.median()[series, None, : training.width]
    median_error = observed_mean(np.abs(backtest.split.actual - medians) / scale)
    model_error = observed_mean(backtest.absolute_errors(model) / scale)
    return bool(model_error > (1 - LEAST_GAIN_ON_MEDIAN) * median_error)


def _block_means(backtest: Backtest, values: Floats) -> Floats:
    """Errors that overlap in time move together, so they are averaged in blocks of a horizon or more."""
    split = backtest.split
    _, series = split.views.training()
    positions = (split.views.lengths - split.views.trained)[:, None] + np.arange(split.horizon)
    block_steps = max(split.horizon, backtest.overlap, split.test_size // _BLOCKS_PER_SERIES)
    blocks, index = np.unique(position_keys(series[:, None], positions // block_steps), return_inverse=True)
    means = group_means(values, index.reshape(*positions.shape, 1), len(blocks))
    return means[~np.isnan(means)]


def _is_significant(split: Split, leads: Floats, normal_score: float) -> bool:
    """A one-sided t-test that their mean is above 0, as strict as this many standard errors of a normal.

    Series that move together share their luck, so they count as fewer, and their leads differ less than luck does.
    """
    leads = leads.clip(*np.quantile(leads, [_TRIMMED, 1 - _TRIMMED], method="nearest"))
    series = len(np.unique(split.views.series))
    correlation = np.sqrt(squared_correlation(split.training)) if series > 1 else 0.0
    count = len(leads) / (1 + (series - 1) * correlation)
    if count < 2:
        return False
    blocks = max(len(leads) / series, 1)
    standard_error = leads.std(ddof=1) / np.sqrt(count * (1 - correlation / blocks))
    if standard_error == 0:
        return bool(leads.mean() > 0)
    return t_exceeds(float(leads.mean() / standard_error), round(count) - 1, normal_score)


def t_exceeds(t: float, freedom: int, normal_score: float) -> bool:
    """Whether Student's `t` lies farther out in its upper tail than this positive score does in a normal's."""
    if t <= 0:
        return False
    # Wallace's bounds on the normal score of t settle most cases. Importing SciPy adds a fifth to a small run.
    log_ratio = np.log1p(t * t / freedom)
    if freedom * log_ratio < normal_score**2:
        return False
    if (freedom - 0.5) * log_ratio > normal_score**2:
        return True
    from scipy.special import ndtr, stdtrit

    return bool(t > stdtrit(freedom, ndtr(normal_score)))


def _is_random_walk(history: History) -> bool:
    """Whether changes grow with the root of the time between."""
    values = history.take(even_indices(len(history), _MOST_WALK_SERIES)).targets()
    expected = np.sqrt(_WALK_LAG) * values.mean_change(1)
    lowest, highest = _WALK_RATIOS
    return bool(lowest < observed_mean(ratio(values.mean_change(_WALK_LAG), expected)) < highest)
