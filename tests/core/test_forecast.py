from statistics import NormalDist

import numpy as np
import pytest

from foretell.core.forecast import SCORES, Forecast


def test_quantiles_of_a_normal_are_exact_between_and_beyond_the_levels():
    forecast = Forecast.normal(np.full((1, 1, 1), 10.0), np.full((1, 1, 1), 2.0))
    levels = [0.999, 0.33, 0.001]
    assert forecast.at(levels).ravel() == pytest.approx([NormalDist(10, 2).inv_cdf(level) for level in levels])


def test_the_mean_of_a_skewed_distribution_lies_above_its_median():
    forecast = Forecast.from_quantiles(np.exp(0.5 * SCORES)[None, None, None, ::-1])
    assert forecast.median.item() == 1
    assert forecast.mean.item() == pytest.approx(np.exp(0.125), rel=0.01)
