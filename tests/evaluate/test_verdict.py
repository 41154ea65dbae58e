import numpy as np
import pytest
from scipy import stats

from foretell.evaluate.verdict import SURE, t_exceeds


def test_one_degree_of_freedom_asks_for_the_quantile_of_a_cauchy():
    assert not t_exceeds(124.5, 1, 2.8)
    assert t_exceeds(124.7, 1, 2.8)


@pytest.mark.parametrize("score", SURE.values())
@pytest.mark.parametrize("freedom", [1, 2, 3, 5, 10, 29, 100, 5000])
def test_the_threshold_is_students_quantile(freedom, score):
    threshold = stats.t.isf(stats.norm.sf(score), freedom)
    factors = np.concatenate([np.linspace(-2, 3, 300), [0.9999, 1.0001]])
    assert [t_exceeds(factor * threshold, freedom, score) for factor in factors] == (factors > 1).tolist()
