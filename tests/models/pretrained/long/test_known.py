import numpy as np
import pandas as pd

import foretell as ft
from foretell.core.history import History
from foretell.core.task import Task
from foretell.models.pretrained import Pretrained


def test_fine_tuning_teaches_the_decoder_a_known_column_and_saves_it():
    rng = np.random.default_rng(0)
    hours = np.arange(3000)
    wind = rng.normal(size=len(hours))
    price = 50 + 5 * np.sin(2 * np.pi * hours / 24) - 4 * np.maximum(wind, 0) + rng.normal(size=len(hours))
    table = pd.DataFrame({"t": pd.date_range("2024-01-01", periods=len(hours), freq="h"), "y": price, "wind": wind})
    whole = History.of(ft.read(table, target="y", known="wind").panel)
    cutoffs = np.arange(2700, 2960, 25)
    views = whole.cut(np.zeros_like(cutoffs), cutoffs, np.full_like(cutoffs, 2700))
    task = Task(horizon=30)
    model = Pretrained(training=ft.Training(steps=150, learning_rate=1e-3))
    tuned = model.fit(views.training()[0], task)

    def error(fitted):
        return np.abs(fitted.predict(views, task).median[..., 0] - price[cutoffs[:, None] + np.arange(30)]).mean()

    assert error(tuned) < 0.7 * error(Pretrained().fit(views.training()[0], task))
    assert error(model.restore(tuned.state())) == error(tuned)
