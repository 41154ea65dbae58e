"""The recorded fits come from tests/oracles/record_statsmodels.py."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import foretell as ft
from foretell.core.history import History
from foretell.models.local.arima import ARIMA
from foretell.models.local.arima.estimate import Given, Orders, estimate
from foretell.models.local.arima.polynomials import from_partials
from tests.models.series import forecast

pytestmark = pytest.mark.filterwarnings("error")

CASES = json.loads((Path(__file__).parents[3] / "oracles/statsmodels.json").read_text(encoding="utf-8"))
del CASES["version"]


def values_and_known(case):
    values = np.array(case["values"], dtype=float)
    return values, np.reshape(case["known"], (-1, len(values) + len(case["mean"]))).T


def history_of(values, known):
    table = pd.DataFrame(known).add_prefix("x").assign(day=pd.date_range("2020", periods=len(known)))
    past = table[: len(values)].assign(y=values)
    future = table[len(values) :] if known.size else None
    return History.of(ft.read(past, target="y", future=future).panel)


@pytest.mark.parametrize("name", CASES)
def test_the_coefficients_are_the_same(name):
    model = CASES[name]["model"]
    *seasonal, period = model["seasonal_order"]
    given = Given(
        ordinary=Orders(*model["order"]), seasonal=Orders(*seasonal), period=period or 1, constant=model["constant"]
    )
    values, known = values_and_known(CASES[name])
    scaled = values / np.nanmax(values)
    solution = estimate(given, scaled[:, None], known[: len(values), :, None], np.array([len(values)]), lambda: None)
    partials = np.split(np.sin(solution.points.T), np.cumsum(given.highest)[:-1])
    ar, ma, seasonal_ar, seasonal_ma = (from_partials(part)[1:, 0] for part in partials)
    assert_allclose([*-ar, *ma, *-seasonal_ar, *seasonal_ma], CASES[name]["coefficients"], atol=1e-3)


@pytest.mark.parametrize("name", CASES)
def test_the_forecast_and_its_spread_are_the_same(name):
    case = CASES[name]
    model = ARIMA(**case["model"])
    values, known = values_and_known(case)
    ours = forecast(model, history_of(values, known), horizon=len(case["mean"]))
    assert_allclose((ours.mean.ravel() - case["mean"]) / case["deviation"], 0, atol=3e-3)

    # statsmodels divides the squared shocks by their count, and not by their degrees of freedom.
    count = np.isfinite(values).sum() - model.order[1] - model.seasonal_order[1] * model.seasonal_order[3]
    freedom = count - len(case["coefficients"]) - known.shape[1] - model.constant
    deviation = (ours.at([0.975]).ravel() - ours.mean.ravel()) / 1.959964
    assert_allclose(deviation * np.sqrt(freedom / count), case["deviation"], rtol=3e-3)
