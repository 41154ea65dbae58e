"""Made-up series, and short ways to forecast them."""

import numpy as np

from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.task import Task


def seasonal(length, season=12, seed=0):
    """A rising level times a season, with 3% of noise."""
    steps = np.arange(length)
    noise = np.random.default_rng(seed).normal(0, 0.03, length)
    return (100 + 0.8 * steps) * (1 + 0.2 * np.sin(2 * np.pi * steps / season) + noise)


def cut(values, lengths, trained, season=1):
    """One series at several cutoffs."""
    lengths = np.array(lengths)
    return History(Panel.of(values, seasons=(season,)), np.zeros_like(lengths), lengths, np.full_like(lengths, trained))


def forecast(model, *series, season=1, horizon=12):
    """The forecast of some series, or of one History."""
    history = series[0] if isinstance(series[0], History) else History.of(Panel.of(*series, seasons=(season,)))
    task = Task(horizon=horizon)
    return model.fit(history.training()[0], task).predict(history, task)
