import numpy as np

from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.task import Task
from foretell.models.tabular.linear import Linear
from foretell.models.windows.gaps import trailing_gaps

NAN = np.nan


def test_a_trailing_gap_lasts_until_any_target_has_a_value():
    panel = Panel.of([[1, 2], [3, 4]], [[1, 2], [NAN, 4]], [[1, NAN], [NAN, NAN], [NAN, NAN]], [[NAN, NAN]] * 2)
    assert trailing_gaps(History.of(panel)).tolist() == [0, 0, 2, 2]


def test_a_forecast_across_a_gap_goes_on_from_the_last_value():
    steps = np.arange(126)
    truth = steps + 10 * np.sin(2 * np.pi * steps / 12)
    fitted = Linear().fit(History.of(Panel.of(truth[:120], seasons=(12,))), Task(horizon=6))
    late = [np.where(steps < 120 - gap, truth, NAN)[:120] for gap in (0, 1, 3, 9)]
    forecast = fitted.predict(History.of(Panel.of(*late, seasons=(12,))), Task(horizon=6))
    np.testing.assert_allclose(forecast.median[..., 0], np.tile(truth[120:], (4, 1)), atol=0.1)
