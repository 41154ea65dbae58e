import numpy as np
import pytest
from scipy import stats

from foretell.core.task import Task
from foretell.curves.auto import AutoCurve
from foretell.curves.evidence import _LOG_RATIO_PRIOR, RATIOS, Posterior, thinned
from foretell.curves.model import Points
from foretell.curves.processes import ROUGH, Processes
from foretell.curves.student import mixture_quantiles, t_quantiles
from foretell.curves.warps import Axes, Heights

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


def test_evidence_and_mean_equal_those_from_the_full_covariance():
    rng = np.random.default_rng(0)
    features, precision, z = rng.normal(size=(9, 3)), rng.uniform(0.5, 2, 9), rng.normal(size=9)
    logs, means = [], []
    for ratio in RATIOS:
        inverse = np.linalg.inv(np.diag(1 / precision) + ratio * features @ features.T)
        intercept = inverse.sum(0) @ z / inverse.sum()
        left = z - intercept
        logs.append((np.linalg.slogdet(inverse)[1] - np.log(inverse.sum()) - 8 * np.log(left @ inverse @ left)) / 2)
        means.append(z - inverse @ left / precision)
    weights = np.exp(np.array(logs) + _LOG_RATIO_PRIOR)
    posterior = Posterior.of(features[None], precision, z[:, None])
    assert posterior.evidence[0, 0] == pytest.approx(np.log(weights.sum()))
    assert posterior.at(features[None])[0][0, :, 0] == pytest.approx(weights @ means / weights.sum())


def test_process_features_give_the_kernel():
    x = np.linspace(0, 1, 7)[:, None]
    features = Processes.of(Axes.of(x), x, 1, [(ROUGH, 1.0, 1.0, 0.25)]).features(x)[0]
    distance = np.abs(x - x.T) / 0.25
    assert features @ features.T == pytest.approx((1 + distance) * np.exp(-distance) + x @ x.T, abs=1e-7)


def test_thinning_keeps_the_heaviest_and_about_the_total():
    logs = np.append(np.zeros(1000), 10)
    kept, boost = thinned(logs, 200)
    assert (kept[0], boost[0]) == (1000, 0)
    assert np.exp(logs[kept] + boost)[1:].sum() == pytest.approx(1000, rel=0.15)


@pytest.mark.parametrize("freedom", [1, 2, 5, 15, 20_000])
def test_t_quantiles_equal_scipys(freedom):
    levels = [1e-4, 0.025, 0.3, 0.5, 0.9, 0.999]
    assert t_quantiles(levels, freedom) == pytest.approx(stats.t.ppf(levels, freedom), rel=1e-3)


def test_mixture_quantiles_have_their_levels():
    heights, chances = Heights(0.0, 2.0, 3), np.array([0.2, 0.3, 0.5])
    centre, scale = np.array([[1.0, 2.3, 0.4]]), np.array([[0.2, 0.3, 0.5]])
    values = mixture_quantiles(heights, chances, centre, scale, 6, [0.1, 0.5, 0.975])[0]
    assert stats.t.cdf(heights.warped(values), 6, centre, scale) @ chances == pytest.approx([0.1, 0.5, 0.975], abs=1e-4)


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


def test_a_stray_point_gets_no_weight_and_a_note():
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
