import numpy as np
import pytest

from foretell.curves.auto.evidence import _LOG_RATIO_PRIOR, RATIOS, Posterior, thinned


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


def test_thinning_keeps_the_heaviest_and_about_the_total():
    logs = np.append(np.zeros(1000), 10)
    kept, boost = thinned(logs, 200)
    assert (kept[0], boost[0]) == (1000, 0)
    assert np.exp(logs[kept] + boost)[1:].sum() == pytest.approx(1000, rel=0.15)
