import numpy as np
import pytest

from foretell.core.task import Task
from foretell.curves.auto import AutoCurve
from foretell.curves.model import Points

CURVES = {
    "line": lambda x: 3 - 2 * x,
    "power law": lambda x: 50 * x**-0.8,
    "growth": lambda x: np.exp(0.4 * x),
    "S-curve": lambda x: 10 + 8 * np.tanh(x - 5),
    "wave": lambda x: np.sin(1.5 * x),
    "peak": lambda x: 1 / (1 + (x - 4) ** 2 / 2),
    "kink": lambda x: np.abs(x - 6),
}


def fitted(x, y, **fields):
    return AutoCurve(**fields).fit(Points(x.reshape(len(x), -1), y), Task(horizon=1))


def estimate(curve, x):
    return curve.quantiles(x.reshape(len(x), -1), [0.5])[:, 0]


@pytest.mark.parametrize("name", CURVES)
def test_comes_closer_to_the_truth_than_the_noise(name):
    x, between = np.linspace(1, 10, 20), np.linspace(1, 10, 77)
    noise = 0.08 * CURVES[name](x).std()
    curve = fitted(x, CURVES[name](x) + np.random.default_rng(1).normal(0, noise, 20))
    assert np.sqrt(np.mean((estimate(curve, between) - CURVES[name](between)) ** 2)) < 0.75 * noise


@pytest.mark.parametrize("name", ["line", "power law", "growth"])
def test_an_exact_law_is_carried_past_the_data(name):
    x, past = np.arange(1.0, 9), np.array([0.7, 4.5, 12])
    assert estimate(fitted(x, CURVES[name](x)), past) == pytest.approx(CURVES[name](past), rel=2e-3)


def test_intervals_cover_new_values():
    rng, held = np.random.default_rng(2), []
    for truth in [*CURVES.values()] * 4:
        x = rng.uniform(1, 10, 120)
        y = truth(x) + rng.normal(0, 0.15 * truth(x).std(), 120)
        bounds = fitted(x[:20], y[:20]).quantiles(x[20:, None], [0.025, 0.1, 0.9, 0.975])
        held.append(((bounds[:, :2] < y[20:, None]) & (y[20:, None] < bounds[:, :1:-1])).mean(axis=0))
    assert np.mean(held, axis=0) == pytest.approx([0.95, 0.8], abs=0.04)


def test_intervals_follow_the_noise_and_widen_away_from_the_data():
    x = np.linspace(0, 1, 150)
    curve = fitted(x, x - 5 + np.random.default_rng(3).normal(0, 0.02 + 0.2 * x))
    widths = np.diff(curve.quantiles(np.array([[0.05], [0.95], [1.5], [3], [30]]), [0.1, 0.9]))[:, 0]
    assert widths[1] > 2.5 * widths[0]
    assert (np.diff(widths) > 0).all()


def test_units_do_not_matter():
    x = np.arange(1.0, 13)
    y = CURVES["S-curve"](x) + np.random.default_rng(4).normal(0, 0.5, 12)
    assert estimate(fitted(x * 1e-30, y * 1e40), x * 1e-30) / 1e40 == pytest.approx(estimate(fitted(x, y), x), rel=1e-3)


def test_an_outlier_gets_no_weight_and_a_note():
    x = np.arange(1.0, 17)
    y = 100 + 5 * x + np.random.default_rng(5).normal(0, 2, 16)
    y[6] = 1350
    curve = fitted(x, y)
    assert estimate(curve, x) == pytest.approx(100 + 5 * x, abs=3)
    assert "1 point far from the rest (first 1350 at 7)" in curve.notes[0]
    assert not fitted(x, y, robust=False).notes


def test_several_columns_with_an_interaction_and_an_idle_one():
    rng = np.random.default_rng(6)
    x = rng.random((260, 3))
    truth = 5 * x[:, 0] * np.sin(4 * x[:, 1])
    curve = fitted(x[:60], truth[:60] + rng.normal(0, 0.2, 60))
    assert np.sqrt(np.mean((estimate(curve, x[60:]) - truth[60:]) ** 2)) < 0.2
