"""What a backtest shows, in plain words. Luck is not passed off as skill."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Literal, final

import numpy as np

from foretell.core.arrays import even_indices, observed_mean, ratio
from foretell.core.history import History
from foretell.core.ragged import position_keys
from foretell.evaluate.backtest import BASELINES, Backtest
from foretell.evaluate.metrics import group_means
from foretell.predict.predictor import Point

LEAST_GAIN = 0.02
# A lead that needs no test. A random walk can seem to keep a drift for long, so naive is the harder to be sure of.
BEYOND_LUCK = {"naive": 0.6, "seasonal-naive": 0.35}
SURE = {"naive": 2.8, "seasonal-naive": 2.0}  # in standard errors


@final
@dataclass(frozen=True)
class Verdict:
    kind: Literal["better", "unsure", "no better", "level", "exact"]
    error: float  # mean absolute, in the user's units
    gains: dict[str, float]  # the share by which the scaled error is lower than each baseline's; NaN if that is 0
    rival: str  # the better baseline, which `kind` is about
    wanders: bool  # like a random walk

    @property
    def sentence(self) -> str:
        rival = "repeating the last value" if self.rival == "naive" else "repeating the last season"
        why = ": the data behaves like a random walk." if self.wanders else "."
        return {
            "better": f"This data can be forecast: the model clearly beat {rival}.",
            "unsure": f"The model's lead over {rival} could be chance{why}",
            "no better": f"The model did no better than {rival}{why}",
            "level": "Only the usual level can be forecast: the model did no better than the median of the past.",
            "exact": f"In the backtest, {rival} made no error.",
        }[self.kind]


def judge(backtest: Backtest, model: str, point: Point = "median") -> Verdict:
    split = backtest.split
    scale = split.views.scale()[:, None]
    errors = {name: np.abs(split.actual - backtest.predictions[name].point(point)) for name in (model, *BASELINES)}
    scaled = {name: float(observed_mean(error / scale)) for name, error in errors.items()}
    gains = {name: float(1 - ratio(scaled[model], scaled[name])) for name in BASELINES}
    rival = min(BASELINES, key=scaled.__getitem__)
    error, wanders = float(observed_mean(errors[model])), rival == "naive" and _wanders(split.training)
    verdict = partial(Verdict, error=error, gains=gains, rival=rival, wanders=wanders)
    if scaled[rival] < 1e-9:
        return verdict("exact")
    if gains[rival] < LEAST_GAIN:
        return verdict("no better")
    training, series = split.views.training()
    usual = training.around_cutoff(np.minimum(training.lengths, 10_000), 0).median()[series, None, : training.width]
    flat = observed_mean(np.abs(split.actual - usual) / scale)
    if observed_mean(np.abs(split.actual - backtest.predictions[model].point()) / scale) > (1 - 2 * LEAST_GAIN) * flat:
        return verdict("level")

    # Errors that overlap in time move together, so the test is over stretches of a horizon or more.
    positions = (split.views.lengths - split.views.trained)[:, None] + np.arange(split.horizon)
    stretches = positions // max(split.horizon, split.test_size // 30)
    blocks, index = np.unique(position_keys(series[:, None], stretches), return_inverse=True)
    leads = group_means((errors[rival] - errors[model]) / scale, index.reshape(*stretches.shape, 1), len(blocks))
    leads = leads[~np.isnan(leads)]
    count = len(leads)
    clear = count > 1 and leads.mean() > _student(SURE[rival], count - 1) * leads.std(ddof=1) / np.sqrt(count)
    return verdict("better" if clear or gains[rival] > BEYOND_LUCK[rival] else "unsure")


def _wanders(history: History) -> bool:
    """Whether changes grow with the root of the time between, as a random walk's do."""
    values = history.take(even_indices(len(history), 200)).targets()
    return bool(0.7 < observed_mean(ratio(values.mean_change(9), 3 * values.mean_change(1))) < 1.4)


def _student(z: float, freedom: int) -> float:
    """The quantile of Student's t that matches a normal score, by Fisher's expansion."""
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
