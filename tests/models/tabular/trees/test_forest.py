"""A forest's arrays give what scikit-learn's trees do, and nothing else passes for them."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

from foretell.models.tabular.trees.boosting import forest_of
from foretell.models.tabular.trees.forest import MOST_LEAVES, MOST_TREES, Forest

# Whole numbers and halves, so that many values lie exactly on a threshold.
ROWS = np.random.default_rng(0).integers(0, 400, (1500, 5)) / 2
VALUES = np.sin(ROWS[:, 0] / 20) * ROWS[:, 1] + 50 * (ROWS[:, 2] > 70)


def fitted(values=VALUES, leaves=MOST_LEAVES):
    regressor = HistGradientBoostingRegressor(loss="quantile", quantile=0.7, max_iter=10, max_leaf_nodes=leaves)
    return regressor.fit(ROWS.round(), values)


@pytest.mark.parametrize("leaves", [2, 7, MOST_LEAVES])
def test_it_predicts_as_the_regressor_does(leaves):
    regressor = fitted(leaves=leaves)
    forest = Forest.restore(forest_of(regressor).state(), feature_count=5)
    np.testing.assert_allclose(forest.predict(ROWS), regressor.predict(ROWS), atol=1e-4)


def test_trees_without_a_split_give_their_constant_and_no_trees_give_zero():
    assert (forest_of(fitted(np.full(len(ROWS), 3.0))).predict(ROWS) == 3).all()
    assert (Forest.blank().predict(ROWS) == 0).all()


def test_joined_forests_add_up():
    first = forest_of(fitted())
    second = forest_of(fitted(-2 * VALUES, leaves=5))
    joined = Forest.joined([first, second])
    np.testing.assert_allclose(joined.predict(ROWS), first.predict(ROWS) + second.predict(ROWS), atol=1e-3)


@pytest.mark.parametrize(
    ("name", "forge"),
    [
        ("features", lambda array: array + 5),
        ("features", lambda array: array - 1),
        ("features", lambda array: array.astype(float)),
        ("thresholds", lambda array: array * np.nan),
        ("thresholds", lambda array: array[:-1]),
        ("left_leaves", lambda array: ~array),
        ("values", lambda array: array[:, :3]),
        ("values", lambda array: array + np.inf),
    ],
)
def test_forged_arrays_are_refused(name, forge):
    state = forest_of(fitted()).state()
    with pytest.raises(ValueError, match=r"forest|tree"):
        Forest.restore(state | {name: forge(state[name])}, feature_count=5)


def test_a_forest_too_large_for_its_tables_is_refused():
    with pytest.raises(ValueError, match="too many trees"):
        Forest.restore(Forest.blank(MOST_TREES + 1).state(), feature_count=5)


def test_splits_that_make_no_tree_still_end_in_a_leaf():
    state = forest_of(fitted()).state()
    scrambled = np.random.default_rng(0).integers(0, 2**31, state["left_leaves"].shape, dtype=np.uint32)
    forest = Forest.restore(state | {"left_leaves": scrambled}, feature_count=5)
    assert np.abs(forest.predict(ROWS)).max() <= np.abs(forest.values).max(axis=1).sum()
