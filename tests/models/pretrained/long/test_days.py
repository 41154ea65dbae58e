from dataclasses import replace

import numpy as np

from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.task import Task
from foretell.models.pretrained import Pretrained
from foretell.models.pretrained.long.days import _daily_means

DAY = 48


def test_daily_means_end_at_each_cutoff_and_need_most_of_a_day():
    values = np.random.default_rng(0).normal(size=40)
    values[[12, 13, 30]] = np.nan
    whole = History.of(Panel.of(values))
    means = _daily_means(whole.cut(np.zeros(2, int), np.array([40, 22]), np.array([20, 20])), 4, 6)
    np.testing.assert_allclose(means[0], np.nanmean(values[16:].reshape(6, 4), axis=1))
    np.testing.assert_allclose(means[1, 1:], np.r_[values[2:22].reshape(5, 4).mean(axis=1)])
    assert np.isnan(means[1, 0])


def test_the_year_reaches_a_forecast_at_steps_that_read_only_weeks():
    rng = np.random.default_rng(0)
    days = np.arange(480 * DAY) / DAY
    year = 8 * np.sin(2 * np.pi * days / 364 + rng.uniform(0, 2 * np.pi, (12, 1))) ** 3
    rows = 50 + year + 5 * np.sin(2 * np.pi * days) + 2 * rng.normal(size=year.shape)
    task = Task(horizon=30 * DAY)
    history = History.of(Panel.of(*rows[:, : -task.horizon], seasons=(DAY, 7 * DAY)))
    fitted = Pretrained().fit(history, task)
    with_days, without = (
        np.abs(each.predict(history, task).median[..., 0] - rows[:, -task.horizon :]).mean()
        for each in (fitted, replace(fitted, daily_decoder={}))
    )
    assert with_days < 0.97 * without
