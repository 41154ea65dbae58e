"""Writes statsmodels.json: made-up series, and statsmodels' exact maximum likelihood fits of given ARIMA orders.

python tests/oracles/record_statsmodels.py airline.csv    # as written by `foretell demo --data airline.csv`
"""

import json
import sys
from pathlib import Path

import numpy as np
import statsmodels
from statsmodels.tsa.arima_process import arma_generate_sample
from statsmodels.tsa.statespace.sarimax import SARIMAX

HORIZON = 14


def cases(airline):
    """Each one's name, values, order, seasonal order, constant, and known columns, which go on for the horizon."""
    rng = np.random.default_rng(0)
    none = (0, 0, 0, 0)

    def arma(ar, ma, length):
        return arma_generate_sample(ar, ma, length, distrvs=rng.standard_normal, burnin=200)

    def with_gaps(values):
        return np.where(np.isin(np.arange(len(values)), [3, 20, 21, 22, 50, 62, len(values) - 2]), np.nan, values)

    logs = 10 * np.log(np.loadtxt(airline, delimiter=",", skiprows=1, usecols=1))
    yield "airline", logs, (0, 1, 1), (0, 1, 1, 12), False, None
    yield "airline with gaps", with_gaps(logs), (0, 1, 1), (0, 1, 1, 12), False, None
    yield "mean", 50 + arma([1, -1.1, 0.5], [1, 0.4], 120), (2, 0, 1), none, True, None
    yield "no mean", 1 + arma([1, -0.7], [1], 60), (1, 0, 0), none, False, None
    yield "drift", (0.5 + arma([1, -0.5], [1, 0.3], 80)).cumsum(), (1, 1, 1), none, True, None
    yield "two differences", arma([1], [1, -0.9, 0.3], 70).cumsum().cumsum(), (0, 2, 2), none, False, None
    quarterly = 20 + arma(np.convolve([1, -0.5], [1, 0, 0, 0, -0.5, 0, 0, 0, -0.3]), [1], 100)
    yield "seasonal autoregression", quarterly, (1, 0, 0), (2, 0, 0, 4), True, None
    known = np.column_stack([rng.normal(5, 2, 90 + HORIZON), rng.random(90 + HORIZON) < 0.2]).round(2)
    sales = 100 + known[:90] @ [-3, 8] + arma([1, -0.4], [1], 90).cumsum()
    yield "known columns", sales, (1, 1, 0), none, False, known
    yield "known columns and gaps", with_gaps(sales), (1, 1, 0), none, True, known


def record(values, order, seasonal_order, constant, known):
    length = len(values)
    known = np.empty((length + HORIZON, 0)) if known is None else known
    trend = [np.arange(length + HORIZON) ** (order[1] + seasonal_order[1])] if constant else []
    columns = np.column_stack([*trend, known])
    past, future = (columns[:length], columns[length:]) if columns.size else (None, None)
    model = SARIMAX(values, past, order, seasonal_order, use_exact_diffuse=True)
    start = model.fit(disp=False).params
    fit = model.fit(start, method="nm", maxiter=5000, xtol=1e-7, ftol=1e-12, disp=False)
    forecast = fit.get_forecast(HORIZON, exog=future)
    found = {
        "coefficients": fit.params[columns.shape[1] : -1],  # AR, MA, seasonal AR and seasonal MA
        "mean": forecast.predicted_mean,
        "deviation": forecast.se_mean,
    }
    given = {"order": order, "seasonal_order": seasonal_order, "constant": constant}
    data = {"values": [None if np.isnan(value) else value for value in values], "known": known.T.tolist()}
    return {"model": given} | data | {name: each.round(5).tolist() for name, each in found.items()}


if __name__ == "__main__":
    lines = [f'"version": "{statsmodels.__version__}"']
    lines += [f'"{name}": {json.dumps(record(y.round(2), *rest))}' for name, y, *rest in cases(sys.argv[1])]
    Path(__file__).with_name("statsmodels.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
