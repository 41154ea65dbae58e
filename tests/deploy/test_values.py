"""`predict_values` against `predict`, and what `export` refuses before it needs its extra."""

import pickle
from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import foretell as ft
from foretell.deploy.values import ValuePredictor
from tests.deploy.networks import BOUNDED, COLUMNS, HORIZON, LOOKBACK, predicted, shop_arrays, shops, untrained, wave

SMALL = "mlp(hidden=(4,))"


@pytest.fixture(scope="module")
def network():
    with pytest.MonkeyPatch.context() as monkeypatch:
        return untrained(SMALL, monkeypatch, wave())


@pytest.fixture
def compiled_only(monkeypatch):
    monkeypatch.delattr(ValuePredictor, "_by_panel")


def expected(forecaster, values):
    return forecaster.predict(values).frame["forecast"].to_numpy()


def test_a_network_runs_compiled_and_the_result_has_the_axes_of_the_input(network, compiled_only):
    values = wave(50)
    forecast = network.predict_values(values)
    assert_allclose(forecast, expected(network, values), atol=1e-5)
    assert forecast.flags.writeable
    assert np.array_equal(network.predict_values(list(values)), forecast)
    assert np.array_equal(network.predict_values(values[:, None]), forecast[:, None])
    assert np.array_equal(network.predict_values(values[None, :, None]), forecast[None, :, None])


def test_a_high_level_loses_no_precision_whatever_the_callers_settings(network, compiled_only):
    values = wave(50, level=1e12)
    with jax.debug_nans(True), jax.transfer_guard("disallow"):
        forecast = network.predict_values(values)
    assert_allclose(forecast, expected(network, values), atol=1e-3, rtol=0)


def test_a_batch_with_bounds_gaps_and_short_series_gives_what_predict_gives_for_each(network):
    plain = wave(50)
    series = [plain, *(values[-50:] for values in BOUNDED.values()), np.full(50, 3.0)]
    for gap in (slice(40, 43), slice(48, 50), slice(0, 44), slice(0, 48)):
        series.append(plain.copy())
        series[-1][gap] = np.nan
    forecasts = network.predict_values(np.stack(series)[..., None])[..., 0]
    for values, forecast in zip(series[:-3], forecasts, strict=False):
        assert_allclose(forecast, expected(network, values), atol=1e-4)
    # A table's blank rows at the end are steps to forecast, and an array's are a gap to forecast across.
    assert_allclose(forecasts[-3], network.predict(plain[:48], HORIZON + 2).frame["forecast"][2:], atol=1e-2)
    assert_allclose(forecasts[-2], expected(network, plain[44:]), atol=1e-4)
    assert_allclose(forecasts[-1], plain[-1])


def test_every_kind_of_column_and_the_series_names(monkeypatch, compiled_only):
    history, future = shops(4 * LOOKBACK)
    forecaster = untrained("mlp(hidden=(4,), scaler=standard)", monkeypatch, history, id="shop", **COLUMNS)
    arrays = shop_arrays(history, future)
    values = arrays.pop("history")[:, -LOOKBACK:]
    windows = history.groupby("shop").tail(LOOKBACK)
    forecast, _ = predicted(forecaster, windows, future=future)
    assert_allclose(forecaster.predict_values(values, series=["a", "B", "c"], **arrays), forecast, rtol=1e-4, atol=1e-4)
    with pytest.raises(ft.DataError, match=r"needs `future` in the shape \(3, 5, 2\), for 'price', 'weather'"):
        forecaster.predict_values(values, static=arrays["static"])
    with pytest.raises(ft.DataError, match="'kind' is text, so each value must be NaN or an index into 'mall'"):
        forecaster.predict_values(values, future=arrays["future"], static=arrays["static"] + 2)


def test_any_model_takes_an_array_and_keeps_its_output_options():
    table = pd.DataFrame({"month": ft.demo_data()["month"][:60], "full %": np.linspace(1, 99, 60) + 3 * wave(60) % 1})
    forecaster = ft.forecast(table, 6, model="drift", point="mean", backtest=False, level=None).forecaster
    forecast = forecaster.predict_values(table["full %"], 8)
    assert forecast.max() == 100
    assert_allclose(forecast, forecaster.predict(table, 8).frame["forecast"])


def test_a_model_that_reads_the_dates_needs_the_last_one():
    times = pd.date_range(end="2024-03-31 00:00", periods=200, freq="h", tz="Europe/Paris")
    table = pd.DataFrame({"time": times, "load": wave(200) + 9 * (times.hour == 8)})
    forecaster = ft.fit(table, 12, model="linear", calibrate=False)
    with pytest.raises(ft.OptionError, match="Give `end`"):
        forecaster.predict_values(table["load"])
    for end in ("2024-03-31 00:00", "2024-03-30 23:00Z"):
        assert_allclose(forecaster.predict_values(table["load"], end=end), expected(forecaster, table))


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.ones((20, 2)), {}, r"shape \(20, 2\). Give \(rows, 1\)"),
        ([], {}, "shape"),
        ("sales.csv", {}, "not an array of numbers"),
        ([*wave(49), np.inf], {}, "infinite"),
        (np.full(50, np.nan), {}, "no value to forecast from"),
        (wave(50), {"horizon": 0}, "whole number"),
        (wave(50), {"future": [1]}, "no columns that `future` could hold"),
        (wave(50), {"series": "a"}, "no ids"),
        (wave(50), {"end": "2024-01-01"}, "no dates"),
    ],
)
def test_bad_input_is_refused(network, values, options, message):
    with pytest.raises(ft.ForetellError, match=message):
        network.predict_values(values, **options)


def test_a_forecaster_that_has_compiled_still_pickles(network):
    forecaster = replace(network, table=None)
    forecaster.predict_values(wave(50))
    assert_allclose(expected(pickle.loads(pickle.dumps(forecaster)), wave()), expected(network, wave()))


@pytest.mark.parametrize(
    ("model", "length", "reason"),
    [
        ("theta", 60, "not a network"),
        ("Ensemble(members=(drift, theta))", 60, "an ensemble"),
        ("Regressed(model=drift)", 60, "its regression"),
        ("mlp", 3, "too short"),
    ],
)
def test_what_cannot_be_exported_is_refused_with_the_reason(model, length, reason, tmp_path):
    with pytest.raises(ft.OptionError, match=f"cannot be exported: .*{reason}"):
        ft.fit(wave(length), 2, model=model, calibrate=False).export(tmp_path / "model.onnx")


def test_export_checks_its_options_and_its_extra(network, tmp_path, monkeypatch):
    points = untrained("mlp(training=Training(loss=mse))", monkeypatch, wave())
    with pytest.raises(ft.OptionError, match="no quantiles of its own"):
        points.export(tmp_path / "model.onnx", quantiles=0.9)
    with pytest.raises(ft.OptionError, match=r"Use one of \.onnx"):
        network.export(tmp_path / "model.csv")
    monkeypatch.setattr("foretell.core.runtime.extras.find_spec", lambda name: None)
    with pytest.raises(ft.OptionError, match=r"pip install '\.\[onnx\]'"):
        network.export(tmp_path / "model.onnx")
