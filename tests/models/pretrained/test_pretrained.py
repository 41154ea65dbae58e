import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from safetensors import safe_open

from foretell.core.forecast import LEVELS
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.task import Task
from foretell.errors import ModelFileError, OptionError
from foretell.models.pretrained import Pretrained, model, views
from foretell.models.pretrained.short import network, predict
from foretell.models.pretrained.short.features import read
from foretell.nn.training import Training
from tests.models.series import cut, forecast, seasonal

SEASONS = [(1,), (4,), (5,), (12,), (52,), (24, 168), (7, 365), (48, 336), (96, 672), (60, 1440), (168, 24)]


class Pickling:
    def map(self, function, items):
        return [pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(item))) for item in items]


def history_of(*series, seasons=(12,)):
    return History.of(Panel.of(*series, seasons=seasons))


def median(values, seasons, horizon):
    return forecast(Pretrained(), history_of(values, seasons=seasons), horizon=horizon).median[0, :, 0]


def pinball(predicted, actual):
    errors = actual[:, :, None] - predicted.quantiles[:, :, 0]
    return np.mean(errors * (np.array(LEVELS) - (errors < 0)))


def test_the_weights_are_small_and_say_what_made_them():
    paths = (model.SHORT_WEIGHTS, model.LONG_WEIGHTS)
    assert sum(path.stat().st_size for path in paths) < 8_000_000
    for path in paths:
        with safe_open(path, "numpy") as file:
            made = file.metadata()
        assert made["command"].startswith(f"python -m pretrain --seed {made['seed']} ")
        assert len(made["commit"]) == 40


def test_a_forecast_does_not_import_jax():
    script = """
import sys
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.task import Task
from foretell.models.pretrained import Pretrained
history, task = History.of(Panel.of([1, 3, 2, 4], [1, 3, 2, 4] * 50, seasons=(24,))), Task(horizon=2)
fitted = Pretrained().fit(history, task)
Pretrained().restore(fitted.state()).predict(history, task), fitted.networks()
sys.exit("jax" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seasons", SEASONS)
def test_any_length_with_any_gaps_gets_the_same_sane_forecast_alone_and_among_others(seasons):
    rng = np.random.default_rng(0)
    period = max(seasons)
    lengths = [1, 2, 3, 7, period, period + 1, 2 * period, 64, 65, 4 * period + 1100]
    series = [50 + rng.normal(size=length) for length in lengths]
    series += [np.where(rng.random(len(values)) < 0.4, np.nan, values) for values in series[-3:]]
    together = forecast(Pretrained(), history_of(*series, seasons=seasons), horizon=5).quantiles
    assert np.isnan(together[0]).all()  # one value says nothing of the spread
    assert (np.diff(together[np.array([len(values) for values in series]) > 1]) >= 0).all()
    assert np.abs(together[np.array([len(values) for values in series]) > 3] - 50).max() < 20
    for values, among in zip(series, together, strict=True):
        alone = forecast(Pretrained(), history_of(values, seasons=seasons), horizon=5).quantiles[0]
        np.testing.assert_allclose(alone, among, atol=2e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("level", [0.0, -3.5, 1e12])
def test_a_constant_stays_constant(level):
    predicted = forecast(Pretrained(), np.full(40, level), [level, np.nan, level, level], season=12)
    assert (predicted.quantiles == level).all()


def test_a_series_with_no_value_gets_no_forecast():
    predicted = forecast(Pretrained(), [np.nan, np.nan], [1.0, 2.0], [np.nan])
    assert np.isnan(predicted.mean).all(axis=(1, 2)).tolist() == [True, False, True]


@pytest.mark.parametrize("factor", [1e-30, 1e-3, 7, 1e30])
def test_units_do_not_matter(factor):
    values = seasonal(80)
    np.testing.assert_allclose(median(factor * values, (12,), 12) / factor, median(values, (12,), 12), rtol=1e-5)


@pytest.mark.parametrize(
    ("seasons", "period"),
    [((4,), 4), ((12,), 12), ((17,), 17), ((52,), 52), ((24, 168), 24), ((7, 365), 365), ((60, 1440), 1440)],
)
def test_a_small_sine_on_a_vast_level_continues(seasons, period):
    wave = 1e9 + np.sin(2 * np.pi * np.arange(9 * period) / period)
    assert np.abs(median(wave[:-period], seasons, period) - wave[-period:]).max() < 0.1


@pytest.mark.parametrize("seasons", [(1,), (12,), (24, 168)])
@pytest.mark.parametrize("slope", [2, -2])
def test_a_line_continues(seasons, slope):
    line = 500 + slope * np.arange(112.0)
    assert np.abs(median(line[:100], seasons, 12) - line[100:]).max() < 2


def test_two_seasons_are_copied_through_gaps():
    hours, rng = np.arange(1000), np.random.default_rng(0)
    load = 100 + 30 * np.sin(2 * np.pi * hours / 24) - 25 * (hours // 24 % 7 > 4)
    seen = np.where(rng.random(832) < 0.2, np.nan, load[:832] + rng.normal(size=832))
    assert np.abs(median(seen, (24, 168), 168) - load[832:]).mean() < 1.5


@pytest.mark.parametrize("season", [1, 5, 12])
def test_a_random_walk_gets_about_the_naive_forecast_and_honest_intervals(season):
    walks = 500 + np.random.default_rng(0).normal(size=(600, 310)).cumsum(axis=1)
    past, actual = walks[:, :300], walks[:, 300:]
    predicted = forecast(Pretrained(), *past, season=season, horizon=10)
    assert np.abs(predicted.median[..., 0] - actual).mean() < 1.04 * np.abs(past[:, -1:] - actual).mean()
    low, high = np.moveaxis(predicted.at([0.1, 0.9])[:, :, 0], -1, 0)
    assert 0.75 < np.mean((low < actual) & (actual < high)) < 0.89


def test_a_long_horizon_stays_in_range_and_starts_as_a_short_one_does(monkeypatch):
    monkeypatch.setattr(predict, "MOST_FORECASTS", 700)
    values = 50 + 10 * np.sin(2 * np.pi * np.arange(900) / 24) + np.random.default_rng(0).normal(size=900)
    far = median(values, (24, 168), 5000)
    assert np.abs(far - 50).max() < 20
    np.testing.assert_allclose(far[:24], median(values, (24, 168), 24), atol=1e-3)


@pytest.mark.parametrize("gap", [3, 2000])
def test_a_gap_at_the_end_is_forecast_across(gap):
    values = seasonal(60)
    after = median(np.r_[values, np.full(gap, np.nan)], (12,), 6)
    np.testing.assert_allclose(after, median(values, (12,), gap + 6)[gap:], rtol=1e-4)


def test_each_cutoff_sees_only_its_own_past_however_the_views_are_batched(monkeypatch):
    monkeypatch.setattr(views, "MOST_VIEWS", 2)
    values, lengths = seasonal(90), [30, 42, 45, 70, 88]
    values[40:44] = np.nan
    predicted = forecast(Pretrained(), cut(values, lengths, 30, season=12), horizon=4).median[..., 0]
    np.testing.assert_allclose(predicted, [median(values[:length], (12,), 4) for length in lengths], rtol=1e-5)


def test_several_targets_are_forecast_each_on_its_own():
    first, second = seasonal(50), -seasonal(50, seed=1)
    both = forecast(Pretrained(), np.column_stack([first, second]), season=12).median[0]
    np.testing.assert_allclose(both.T, [median(values, (12,), 12) for values in (first, second)], rtol=1e-5)


def test_its_jobs_can_be_sent_to_other_processes():
    history, task = history_of(seasonal(40)), Task(horizon=3)
    fitted = Pretrained().fit(history, task)
    sent = fitted.predict(history, replace(task, executor=Pickling()))
    np.testing.assert_array_equal(sent.quantiles, fitted.predict(history, task).quantiles)


def test_a_saved_model_outlives_the_shipped_weights(monkeypatch):
    history, task = history_of(seasonal(40)), Task(horizon=3)
    fitted = Pretrained().fit(history, task)
    before, state = fitted.predict(history, task), fitted.state()
    zeros = model.Network({name: 0 * each for name, each in state["weights"].items()})
    monkeypatch.setattr(model, "shipped_weights", lambda: {"short": zeros})
    np.testing.assert_array_equal(Pretrained().restore(state).predict(history, task).quantiles, before.quantiles)


@pytest.mark.parametrize("change", [{"output.bias": np.zeros(3)}, {"summary.weight": None}])
def test_weights_of_another_network_are_refused(change):
    with pytest.raises(ModelFileError, match="do not fit"):
        Pretrained().restore({"weights": model.shipped_weights()["short"].weights | change, "epochs": {}})


def test_the_card_lists_every_weight():
    cards = Pretrained().fit(history_of([1.0], seasons=(24,)), Task(horizon=1)).networks()
    for card, shipped in zip(cards, model.shipped_weights().values(), strict=True):
        assert card.parameters == sum(array.size for array in shipped.weights.values())
        assert [card.layers[0].kind, card.layers[-1].name] == ["Input", "output"]


def test_a_monthly_model_holds_no_long_network():
    assert set(Pretrained().fit(history_of(seasonal(40)), Task(horizon=1)).state()) == {"weights", "epochs"}


def test_jax_trains_the_function_that_numpy_runs():
    import jax

    inputs = read(seasonal(60)[None], (12,)).inputs(np.arange(1, 13)[None])
    weights = model.shipped_weights()["short"].single_precision()
    with jax.default_matmul_precision("highest"):
        compiled = jax.jit(network.quantiles)(weights, inputs)
    np.testing.assert_allclose(compiled, network.quantiles(weights, inputs), atol=1e-3)


def test_fine_tuning_learns_what_no_generated_series_does():
    # The logistic map looks like noise, but each value decides the next.
    values = [np.random.default_rng(0).uniform(0.1, 0.9, 100)]
    for _ in range(60):
        values.append(3.9 * values[-1] * (1 - values[-1]))
    past, actual = np.split(np.transpose(values), [60], axis=1)
    history, task = history_of(*past, seasons=(1,)), Task(horizon=1)
    tuning = Pretrained(training=Training(steps=150, batch_size=64, learning_rate=2e-3, validation=0.1))
    fitted = tuning.fit(history, task)
    predicted = fitted.predict(history, task)
    assert pinball(predicted, actual) < 0.6 * pinball(forecast(Pretrained(), history, horizon=1), actual)
    np.testing.assert_array_equal(tuning.restore(fitted.state()).predict(history, task).quantiles, predicted.quantiles)

    first, more = fitted.networks()[0].epochs, fitted.update(history, task).networks()[0].epochs
    assert first["val_loss"][-1] < first["val_loss"][0]
    assert more["loss"][-1] < first["loss"][-1]  # in half the steps


def test_too_little_to_tune_on_leaves_the_shipped_weights():
    tuned = forecast(Pretrained(training=Training()), [3, 1, 4, 1, 5, 9])
    np.testing.assert_array_equal(tuned.quantiles, forecast(Pretrained(), [3, 1, 4, 1, 5, 9]).quantiles)


def test_a_rollout_is_refused():
    with pytest.raises(OptionError, match="rollout"):
        Pretrained(training=Training(rollout=2))
