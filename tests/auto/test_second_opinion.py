"""`--effort best`, with a stand-in for Chronos-2's forecasts but in the last test."""

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.core.forecast import Forecast
from foretell.models.pretrained import chronos

DAYS = 300
HORIZON = 7


def sales():
    rng = np.random.default_rng(0)
    days = pd.date_range("2023-01-02", periods=DAYS + HORIZON)
    values = np.where(days.day_of_week == 6, 0, 100 + rng.normal(0, 10, len(days)))
    return pd.DataFrame({"day": days, "sales": values})


@pytest.fixture
def opinion(monkeypatch):
    """Sets the second opinion to the true values plus an error."""
    monkeypatch.setattr(chronos, "find_spec", lambda name: name)

    def with_error(error):
        def predict(self, history, task):
            truth = sales().sales.to_numpy()[history.lengths[:, None] + np.arange(task.horizon), None]
            return Forecast.normal(truth + error, np.ones_like(truth))

        monkeypatch.setattr(chronos._ZeroShot, "predict", predict)

    return with_error


def test_a_wild_opinion_moves_the_forecast_little_and_a_closed_day_not_at_all(opinion):
    opinion(1e6)
    data = sales()[:DAYS]
    usual = ft.forecast(data, HORIZON).frame
    best = ft.forecast(data, HORIZON, effort="best").frame
    assert ((best.forecast - usual.forecast).abs() <= (usual.hi80 - usual.lo80) / 4).all()
    assert (best.forecast[best.day.dt.day_of_week == 6] == 0).all()


def test_held_out_errors_weigh_the_opinion_and_a_saved_model_keeps_that(opinion, tmp_path):
    data = sales()[:DAYS]
    opinion(50)
    assert ft.fit(data, HORIZON, effort="best").weights["chronos-2"] < 0.5
    opinion(0)
    fitted = ft.fit(data, HORIZON, effort="best")
    assert fitted.weights["chronos-2"] > 0.6
    assert sum(fitted.weights.values()) == pytest.approx(1)
    fitted.save(tmp_path / "best.foretell")
    pd.testing.assert_frame_equal(ft.load(tmp_path / "best.foretell").predict(data).frame, fitted.predict(data).frame)


@pytest.mark.chronos
def test_nothing_after_a_cutoff_reaches_it():
    rng = np.random.default_rng(0)
    months = pd.date_range("2015-01", periods=72, freq="MS")
    data = pd.DataFrame({"id": np.arange(3).repeat(72), "month": np.tile(months, 3), "y": rng.normal(50, 5, 216)})
    poisoned = data.assign(y=data.y.where(data.month < months[-6], 1e6))
    clean, dirty = (ft.backtest(each, 6, effort="best", test_size=18).frame for each in (data, poisoned))
    np.testing.assert_array_equal(clean.forecast, dirty.forecast)
