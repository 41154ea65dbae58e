import numpy as np
import pytest

import foretell as ft

WAVE = 5 + np.sin(np.arange(900) / 4)


def test_a_small_spec_has_the_weights_that_keras_would_count():
    model = ft.MLP(hidden=(8, 8), lookback=2, scaler="none", training=ft.Training(epochs=3, batch_size=2, loss="mse"))
    (card,) = ft.fit(ft.demo_data(), 1, model=model, calibrate=False).networks
    assert [layer.parameters for layer in card.layers] == [0, 24, 72, 9]
    assert len(card.epochs["loss"]) == 3


def test_a_long_recursive_forecast_follows_a_wave_with_intervals_that_widen():
    training = ft.Training(steps=800, loss="mse", rollout=4)
    model = ft.MLP(
        hidden=(16,), activation="tanh", lookback=8, scaler="standard", strategy="recursive", training=training
    )
    frame = ft.forecast(WAVE[:400], 500, model=model).frame
    assert frame["forecast"][:25].tolist() == pytest.approx(WAVE[400:425], abs=0.15)
    width = frame["hi80"] - frame["lo80"]
    assert (np.diff(width[:200]) > -1e-9).all()
    assert width.iloc[-1] > 3 * width.iloc[0]


def test_a_network_past_the_limit_is_refused_before_it_is_made():
    with pytest.raises(ft.OptionError, match="limit"):
        ft.fit(WAVE, 1, model=ft.MLP(hidden=(8192,) * 60), calibrate=False)
