import numpy as np
import pytest
from scipy import stats

from foretell.curves.auto.mixture import mixture_quantiles
from foretell.curves.auto.warps import YWarps


@pytest.mark.parametrize("freedom", [1, 2, 5, 15, 20_000])
def test_one_warp_gives_students_t(freedom):
    levels = [1e-4, 0.025, 0.3, 0.5, 0.9, 0.999]
    values = mixture_quantiles(YWarps(1.0, 2.0, 1), np.ones(1), np.array([[3.0]]), np.array([[0.5]]), freedom, levels)
    assert values[0] == pytest.approx(stats.t.ppf(levels, freedom, loc=7), rel=1e-9)


def test_mixture_quantiles_have_their_levels():
    y_warps, chances = YWarps(0.0, 2.0, 3), np.array([0.2, 0.3, 0.5])
    centre, scale = np.array([[1.0, 2.3, 0.4]]), np.array([[0.2, 0.3, 0.5]])
    values = mixture_quantiles(y_warps, chances, centre, scale, 6, [0.1, 0.5, 0.975])[0]
    assert stats.t.cdf(y_warps.warped(values), 6, centre, scale) @ chances == pytest.approx([0.1, 0.5, 0.975], abs=1e-5)
