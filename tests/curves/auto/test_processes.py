import numpy as np
import pytest

from foretell.curves.auto.processes import ROUGH, Processes
from foretell.curves.auto.warps import XWarps


def test_process_features_give_the_kernel():
    x = np.linspace(0, 1, 7)[:, None]
    features = Processes.of(XWarps.of(x), x, 1, [(ROUGH, 1.0, 1.0, 0.25)]).features(x)[0]
    distance = np.abs(x - x.T) / 0.25
    assert features @ features.T == pytest.approx((1 + distance) * np.exp(-distance) + x @ x.T, abs=1e-7)
