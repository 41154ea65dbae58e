from dataclasses import dataclass

import numpy as np
import pytest

from foretell.curves.model import Curve, Points
from foretell.curves.monotone import Monotone, directions
from foretell.errors import OptionError


@dataclass
class Ripples(Curve):
    size: float

    def quantiles(self, x, levels):
        middle = x[:, 0] - x[:, 1:].sum(axis=1) + self.size * np.sin(9 * x).prod(axis=1)
        return middle[:, None] + (np.array(levels) - 0.5) * (1 + self.size * np.cos(5 * x[:, :1]) ** 2)


def points(columns):
    x = np.random.default_rng(0).random((30, columns))
    return Points(x, Ripples(0).quantiles(x, [0.5])[:, 0])


@pytest.mark.parametrize("signs", [(1,), (-1,), (1, -1), (0, 1), (1, -1, -1), (1, 0, -1, 1)])
def test_order_holds_between_any_two_places_and_across_calls(signs):
    rng, levels = np.random.default_rng(1), [0.1, 0.5, 0.9]
    curve = Monotone.of(Ripples(0.5), signs, points(len(signs)))
    x = rng.normal(0.5, 1, (500, len(signs))) ** 3
    before, after = curve.quantiles(x, levels), curve.quantiles(x + rng.exponential(0.1, x.shape) * signs, levels)
    assert (after >= before - 1e-12 * (len(signs) > 1)).all()
    assert (np.diff(before) >= 0).all()


def test_a_curve_in_order_is_left_as_it_is():
    x = np.random.default_rng(2).uniform(-2, 3, (50, 2))
    assert Monotone.of(Ripples(0), (1, -1), points(2)).quantiles(x, [0.3]) == pytest.approx(
        Ripples(0).quantiles(x, [0.3])
    )


@pytest.mark.parametrize(
    ("given", "signs"),
    [(True, (1, -1)), (False, (0, 0)), ("decreasing", (-1, -1)), ("none, auto", (0, -1)), ([True, None], (1, 0))],
)
def test_directions(given, signs):
    assert directions(given, points(2)) == signs


@pytest.mark.parametrize(
    ("given", "columns", "words"), [("up", 1, "must be"), ([True] * 3, 2, "each"), (True, 5, "up to 4")]
)
def test_refusals(given, columns, words):
    with pytest.raises(OptionError, match=words):
        directions(given, points(columns))
