from functools import partial

import numpy as np
import pandas as pd
import pytest
from utilsforecast import losses

import foretell as ft

DECILES = np.arange(1, 10) / 10


@pytest.fixture(scope="module")
def table():
    rng, dates = np.random.default_rng(0), pd.date_range("2015-01-01", periods=72, freq="MS")
    season = np.sin(np.arange(72) * np.pi / 6)
    parts = [
        pd.DataFrame({"unique_id": k, "ds": dates, "y": 50 * k + k * (season + rng.normal(size=72))}) for k in (1, 7)
    ]
    return pd.concat(parts, ignore_index=True)


def test_scores_agree_with_utilsforecast(table):
    options = {"model": "theta", "horizon": 6, "test_size": 18}
    result = ft.backtest(table, **options)
    frame = result.frame.drop(columns="cutoff").rename(columns={"actual": "y"})
    frame = frame.assign(**{"forecast-lo-80": frame["lo80"], "forecast-hi-80": frame["hi80"]})
    training = table[table["ds"] < frame["ds"].min()]
    ours = result.scores_by("series").query("model == 'theta'")
    oracles = {
        "mse": (losses.mse, 1),
        "rmse": (losses.rmse, 1),
        "mae": (losses.mae, 1),
        "smape": (losses.smape, 200),
        "mase": (partial(losses.mase, seasonality=12, train_df=training), 1),
        "coverage80": (partial(losses.coverage, level=80), 100),
    }
    for name, (oracle, factor) in oracles.items():
        assert ours[name].tolist() == pytest.approx((factor * oracle(frame, ["forecast"])["forecast"]).tolist()), name

    deciles = ft.backtest(table, quantiles=DECILES, **options).frame.drop(columns="cutoff")
    columns = {"m": [f"q{q:g}" for q in DECILES]}
    theirs = losses.mqloss(deciles.rename(columns={"actual": "y"}), columns, DECILES)["m"]
    assert ours["quantile_loss"].tolist() == pytest.approx((2 * theirs).tolist())
    assert result.scores["mase"].iloc[0] == pytest.approx(ours["mase"].mean())


def test_mase_of_a_constant_history_is_undefined_and_left_out(table):
    constant = table[table["unique_id"] == 1].assign(unique_id=9, y=5.0)
    result = ft.backtest(pd.concat([table, constant]), model="drift", horizon=6)
    by_series = result.scores_by("series").query("model == 'drift'")["mase"]
    assert by_series.isna().tolist() == [False, False, True]
    assert result.scores["mase"].iloc[0] == pytest.approx(by_series.mean())
    assert any("undefined for 1 series" in note for note in result.notes)
