"""What a backtest shows, in plain words. Luck is not passed off as skill."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, final

import numpy as np

from foretell.core.arrays import observed_mean, ratio
from foretell.evaluate.backtest import BASELINES, Backtest
from foretell.evaluate.metrics import group_means
from foretell.evaluate.predictor import Point

LEAST_GAIN = 0.02
# A lead that needs no test. A random walk can seem to keep a drift for long, so naive is the harder to be sure of.
BEYOND_LUCK = {"naive": 0.6, "seasonal-naive": 0.35}
_T_95 = (6.31, 2.92, 2.35, 2.13, 2.02, 1.94, 1.89, 1.86)  # one-sided, by degrees of freedom


@final
@dataclass(frozen=True)
class Verdict:
    kind: Literal["better", "unsure", "no better", "exact"]
    error: float  # mean absolute, in the user's units
    gains: dict[str, float]  # the share by which the scaled error is lower than each baseline's; NaN if that is 0
    rival: str  # the better baseline, which `kind` is about

    @property
    def sentence(self) -> str:
        rival = "repeating the last value" if self.rival == "naive" else "repeating the last season"
        return {
            "better": f"This data can be forecast: the model clearly beat {rival}.",
            "unsure": f"The model's lead over {rival} could be chance, so rely on the intervals.",
            "no better": f"The model did no better than {rival}"
            + (
                ": the data behaves like a random walk, so rely on the intervals more than the forecast."
                if self.rival == "naive" and self.gains["naive"] > -0.1
                else "."
            ),
            "exact": f"This data repeats itself exactly: {rival} makes no error.",
        }[self.kind]


def judge(backtest: Backtest, model: str, point: Point = "median") -> Verdict:
    split = backtest.split
    scale = split.views.scale()[:, None]
    errors = {name: np.abs(split.actual - backtest.predictions[name].point(point)) for name in (model, *BASELINES)}
    scaled = {name: float(observed_mean(error / scale)) for name, error in errors.items()}
    gains = {name: float(1 - ratio(scaled[model], scaled[name])) for name in BASELINES}
    rival = min(BASELINES, key=scaled.__getitem__)
    error = float(observed_mean(errors[model]))
    if scaled[rival] < 1e-9:
        return Verdict("exact", error, gains, rival)
    if gains[rival] < LEAST_GAIN:
        return Verdict("no better", error, gains, rival)

    # Errors that overlap in time move together, so the test is over stretches of a horizon or more.
    series = split.views.training()[1]
    positions = (split.views.lengths - split.views.trained)[:, None] + np.arange(split.horizon)
    stretches = positions // max(split.horizon, split.test_size // 30)
    blocks, index = np.unique((series[:, None] << 32) + stretches, return_inverse=True)
    leads = group_means((errors[rival] - errors[model]) / scale, index.reshape(*stretches.shape, 1), len(blocks))
    leads = leads[~np.isnan(leads)]
    threshold = _T_95[min(len(leads) - 2, len(_T_95) - 1)] + 0.7  # about the 1% level, once there are several
    clear = len(leads) > 1 and leads.mean() > threshold * leads.std(ddof=1) / np.sqrt(len(leads))
    return Verdict("better" if clear or gains[rival] > BEYOND_LUCK[rival] else "unsure", error, gains, rival)
