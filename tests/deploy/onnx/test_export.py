"""onnxruntime against `predict`."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.cli.commands import run
from foretell.core.forecast import LEVELS
from foretell.models.neural import NeuralModel
from foretell.nn.network import Network
from tests.deploy.networks import (
    BOUNDED,
    COLUMNS,
    HORIZON,
    LOOKBACK,
    NETWORKS,
    predicted,
    shop_arrays,
    shops,
    untrained,
    wave,
)

pytestmark = pytest.mark.onnx


@pytest.fixture
def export(tmp_path):
    """Through a saved file, which is all that the command has."""
    import onnxruntime

    def exported(forecaster, *arguments, **options):
        forecaster.save(tmp_path / "model.foretell")
        ft.load(tmp_path / "model.foretell").export(tmp_path / "model.onnx", *arguments, **options)
        return onnxruntime.InferenceSession(tmp_path / "model.onnx")

    return exported


def outputs(session, history, **others):
    floats = {name: np.float32(values) for name, values in others.items() if name in ("future", "static")}
    return session.run(None, others | floats | {"history": np.float32(history[:, -LOOKBACK:])})


def seconds(times):
    return pd.DatetimeIndex(times).as_unit("s").asi8


def assert_agree(given, expected, history):
    """To 1e-4 of each target's deviation."""
    scale = np.nanstd(history[..., : expected[0].shape[2]], axis=1)[:, None]
    assert given[0].shape == expected[0].shape
    assert np.abs((given[0] - expected[0]) / scale).max() < 1e-4
    if len(given) > 1:
        assert np.abs((given[1] - expected[1]) / scale[..., None]).max() < 1e-4


@pytest.mark.parametrize("name", NETWORKS)
def test_every_network_gives_predicts_forecast_and_quantiles(name, export, monkeypatch):
    values = wave(level=0)  # some are negative, so that a transform has to shift them
    forecaster = untrained(name, monkeypatch, values)
    session = export(forecaster)
    (only_input,) = session.get_inputs()
    assert (only_input.name, only_input.shape) == ("history", ["batch", LOOKBACK, 1])
    given = outputs(session, values[None, :, None])
    assert len(given) == 1 + forecaster.model.abilities.quantiles
    assert_agree(given, predicted(forecaster, values, quantiles=LEVELS), values[None, :, None])


@pytest.mark.parametrize(
    "spec",
    [
        "seq2seq(cell=gru, scaler=minmax)",
        "residual-mlp",
        "nhits(calendar=True)",
        "tcn(patch=3)",
        "Prepared(model=mlp, transform=log, cap=1.1, extremes=True)",
    ],
)
def test_every_kind_of_column_with_gaps_and_strange_values(spec, export, monkeypatch):
    history, future = shops()
    history.loc[[66, 71, 72], ["sales", "visits", "price"]] = np.nan
    forecaster = untrained(spec, monkeypatch, history, holidays="US", id="shop", future=future, **COLUMNS)
    future.loc[81, "price"] = 9.0
    future.loc[82, "price"] = np.nan
    session = export(forecaster)
    arrays = shop_arrays(history, future)
    times = np.tile(seconds([*history["date"][-LOOKBACK:], *future["date"][:HORIZON]]), (3, 1))
    given = outputs(session, times=times, series=np.arange(3), **arrays)
    assert_agree(given, predicted(forecaster, history, future=future, quantiles=LEVELS), arrays["history"])
    metadata = {name: json.loads(text) for name, text in session.get_modelmeta().custom_metadata_map.items()}
    assert metadata["series"] == ["a", "b", "c"]
    assert metadata["history"] == ["sales", "returns", "visits", "price", "weather"]
    assert metadata["categories"]["weather"] == ["fair", "rain", "snow"]


@pytest.mark.parametrize("frequency", ["15min", "h", "B", "W-SUN", "MS", "QE"])
def test_the_graph_works_out_the_calendar_and_the_holidays(frequency, export, monkeypatch):
    dates = pd.date_range(end="2025-01-02", periods=90 + HORIZON, freq=frequency)
    table = pd.DataFrame({"date": dates[:90], "value": wave()})
    forecaster = untrained("mlp(calendar=True)", monkeypatch, table, holidays="DE")
    values = wave()[None, :, None]
    given = outputs(export(forecaster), values, times=seconds(dates[-LOOKBACK - HORIZON :])[None])
    assert_agree(given, predicted(forecaster, table, quantiles=LEVELS), values)


def test_a_trained_and_calibrated_network_with_other_options(export):
    values = wave(200)
    forecaster = ft.fit(values, HORIZON, model=f"gru(lookback={LOOKBACK}, units=8, training=Training(steps=60))")
    options = {"quantiles": [0.01, 0.25, 0.9], "point": "mean", "ceiling": 72}
    given = outputs(export(forecaster, 12, **options), values[None, :, None])
    assert given[1].max() == 72
    assert_agree(given, predicted(forecaster, values, 12, **options), values[None, :, None])


@pytest.mark.parametrize("values", BOUNDED.values(), ids=BOUNDED)
def test_the_bounds_of_the_whole_history_hold(values, export, monkeypatch):
    forecaster = untrained("mlp", monkeypatch, values)
    prediction = forecaster.predict().findings.prediction
    assert not np.allclose(prediction.at(LEVELS), prediction.forecast.quantiles)
    given = outputs(export(forecaster), values[None, :, None])
    assert_agree(given, predicted(forecaster, values, quantiles=LEVELS), values[None, :, None])


def test_many_series_are_scaled_by_their_window_or_by_their_index(export, monkeypatch):
    history = shops()[0][["shop", "date", "sales"]]
    forecaster = untrained("mlp", monkeypatch, history)
    values = history["sales"].to_numpy().reshape(3, -1, 1)
    windows = history.groupby("shop").tail(LOOKBACK)
    assert_agree(outputs(export(forecaster), values)[:1], predicted(forecaster, windows), values)
    given = outputs(export(forecaster, by_series=True), values, series=np.arange(3))
    assert_agree(given, predicted(forecaster, history, quantiles=LEVELS), values)


def test_a_window_of_another_size_is_scaled_by_itself_and_a_gap_at_the_end_gives_nan(export, monkeypatch):
    forecaster = untrained("mlp", monkeypatch, wave())
    small = wave()[-LOOKBACK:] / 1000
    forecast, _ = outputs(export(forecaster), np.stack([small, [*small[:-1], np.nan]])[..., None])
    assert_agree([forecast[:1]], predicted(forecaster, small), small[None, :, None])
    assert np.isnan(forecast[1]).all()


def test_a_file_with_no_profile_is_exported_with_a_note(tmp_path, monkeypatch):
    forecaster = replace(untrained("mlp", monkeypatch, wave()), table=None)
    (note,) = forecaster.export(tmp_path / "model.onnx").notes
    assert "from the window alone" in note


def test_an_operation_with_no_translation_is_named(tmp_path, monkeypatch):
    class Spectrum(Network):
        def __call__(self, window, noise):
            return jnp.fft.irfft(jnp.fft.rfft(window.flat()))[:, :HORIZON]

    @dataclass(frozen=True, kw_only=True)
    class Spectral(NeuralModel):
        def network(self, shape, rng):
            return Spectrum()

    forecaster = untrained(Spectral(training=ft.Training(loss="mse")), monkeypatch, wave())
    with pytest.raises(ft.OptionError, match=r"no ONNX form for \(fft\)"):
        forecaster.export(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_the_command_describes_the_graph_and_writes_the_same_bytes_again(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    untrained("mlp", monkeypatch, wave()).save("model.foretell")
    assert run(["export", "model.foretell", "--out", "one.onnx", "--quantiles", "0.1,0.9"]) == 0
    assert "Output quantiles float32 (batch, 5, 1, 2): '0.1', '0.9'" in capsys.readouterr().err
    ft.load("model.foretell").export("two.onnx", quantiles=[0.1, 0.9])
    assert Path("one.onnx").read_bytes() == Path("two.onnx").read_bytes()
