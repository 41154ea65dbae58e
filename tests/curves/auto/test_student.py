import numpy as np
import pytest
from scipy import stats

from foretell.curves.auto.student import mixture_quantiles, t_quantiles
from foretell.curves.auto.warps import YWarps


@pytest.mark.parametrize("freedom", [1, 2, 5, 15, 20_000])
def test_t_quantiles_equal_scipys(freedom):
    levels = [1e-4, 0.025, 0.3, 0.5, 0.9, 0.999]
    assert t_quantiles(levels, freedom) == pytest.approx(stats.t.ppf(levels, freedom), rel=1e-3)


def test_mixture_quantiles_have_their_levels():
    y_warps, chances = YWarps(0.0, 2.0, 3), np.array([0.2, 0.3, 0.5])
    centre, scale = np.array([[1.0, 2.3, 0.4]]), np.array([[0.2, 0.3, 0.5]])
    values = mixture_quantiles(y_warps, chances, centre, scale, 6, [0.1, 0.5, 0.975])[0]
    assert stats.t.cdf(y_warps.warped(values), 6, centre, scale) @ chances == pytest.approx([0.1, 0.5, 0.975], abs=1e-4)
