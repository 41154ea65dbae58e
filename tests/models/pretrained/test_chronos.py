import logging
import sys
from dataclasses import replace

import numpy as np
import pytest

from foretell.core.history import History
from foretell.core.panel import Column, Panel
from foretell.core.task import Task
from foretell.errors import OptionError
from foretell.models.pretrained.chronos import Chronos2, _folder
from tests.models.series import cut, forecast, seasonal

real_weights = pytest.mark.chronos


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "chronos", None)
    with pytest.raises(OptionError, match=r'pip install "\.\[chronos\]"'):
        forecast(Chronos2(), seasonal(30))


@real_weights
def test_it_is_silent_and_leaves_the_random_state_alone(capfd, recwarn):
    import torch

    state = torch.get_rng_state()
    result = forecast(Chronos2(), seasonal(132)[:120], season=12)
    np.testing.assert_allclose(result.median.ravel(), seasonal(132)[120:], rtol=0.1)
    assert (np.diff(result.quantiles) > 0).all()
    assert torch.equal(state, torch.get_rng_state())
    assert capfd.readouterr() == ("", "")
    assert not recwarn.list
    assert logging.root.manager.disable == logging.NOTSET


@real_weights
def test_it_agrees_with_the_package_called_directly():
    from chronos import Chronos2Pipeline

    values = seasonal(70)
    direct = Chronos2Pipeline.from_pretrained("amazon/chronos-2").predict_quantiles([values], 12, [0.1, 0.5, 0.9])[0]
    np.testing.assert_allclose(forecast(Chronos2(), values).at([0.1, 0.5, 0.9])[0, :, 0], direct[0][0], rtol=1e-4)


@real_weights
def test_series_are_forecast_alone_and_in_their_own_units():
    values = seasonal(50)
    series = [values, seasonal(90, seed=1), 1e9 + values, 1e-9 * values, np.full(20, 7.0), [np.nan] * 4, [3.0]]
    together = forecast(Chronos2(), *series).quantiles
    alone = forecast(Chronos2(), values).quantiles[0]
    for same in (together[0], together[2] - 1e9, together[3] * 1e9):
        np.testing.assert_allclose(same, alone, rtol=1e-4)
    assert (together[4] == 7).all()
    assert np.isnan(together[5]).all()
    assert np.isfinite(together[6]).all()


@real_weights
def test_series_inform_each_other_only_at_the_same_cutoff():
    history = History.of(Panel.of(seasonal(80), seasonal(80, seed=1)))
    model = Chronos2(cross_learning=True)
    alone = forecast(Chronos2(), history.take(np.array([0])).rewound(np.array([20]))).quantiles[0]
    together = forecast(model, history.rewound(np.array([20, 20]))).quantiles[0]
    beside_a_later_view = forecast(model, history.rewound(np.array([20, 0]))).quantiles[0]
    assert np.abs(together / alone - 1).max() > 1e-3
    np.testing.assert_allclose(beside_a_later_view, alone, rtol=1e-4)


@real_weights
def test_nothing_after_the_cutoff_is_read():
    values = seasonal(80)
    clean, poisoned = (forecast(Chronos2(), cut(v, [60], 50)) for v in (values, np.r_[values[:60], [1e9] * 20]))
    np.testing.assert_array_equal(clean.quantiles, poisoned.quantiles)


@real_weights
@pytest.mark.parametrize("targets", [1, 2])
@pytest.mark.parametrize("categories", [None, ("closed", "open")])
def test_it_follows_a_column_known_ahead(categories, targets):
    rng = np.random.default_rng(0)
    switch = rng.integers(0, 2, (212, 1)).astype(float)
    values = 10 + 5 * switch + rng.normal(0, 0.2, (212, targets))
    panel = Panel.of(values)
    panel = replace(
        panel,
        known=panel.targets.with_values(switch),
        past=panel.targets.with_values(rng.normal(size=(212, 1))),
        schema=replace(panel.schema, known=(Column("switch", categories),), past=(Column("noise"),)),
    )
    history = History.of(panel).cut(np.array([0]), np.array([200]), np.array([200]))
    assert np.abs(forecast(Chronos2(), history).median[0] - values[200:]).mean() < 0.6


@real_weights
def test_a_gpu_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    history, task = History.of(Panel.of(seasonal(30))), Task(horizon=3, device="gpu")
    with pytest.raises(OptionError, match="no GPU"):
        Chronos2().fit(history, task).predict(history, task)


@real_weights
def test_other_weights_than_the_pinned_ones_are_refused(monkeypatch, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"newer")
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: tmp_path)
    with pytest.raises(OptionError, match="not the ones"):
        _folder()
