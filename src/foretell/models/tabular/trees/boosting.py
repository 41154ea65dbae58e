"""Grows trees with scikit-learn, which nothing else imports: a saved model forecasts without it.

LightGBM's and XGBoost's wheels for macOS need an OpenMP library from Homebrew. scikit-learn's brings its own.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, final

import numpy as np
from threadpoolctl import ThreadpoolController

from foretell.core.arrays import Floats
from foretell.core.arrays.ragged import offsets_of
from foretell.core.runtime.process import environment, warnings_ignored
from foretell.models.tabular.trees.forest import Forest

BINS = 63  # of a feature's values; more take longer at every split
FEATURE_SHARE = 0.5  # tried at each split, so that like features all get used
# Importing scikit-learn sets these for good, unless they are set. Its OpenMP library reads them as it starts.
OPENMP_VARIABLES = {"KMP_DUPLICATE_LIB_OK": "True", "KMP_INIT_AT_FORK": "FALSE"}

# A fit swaps the process's warning filters and puts them back, which goes wrong if two overlap.
_ONE_AT_A_TIME = threading.Lock()


@final
@dataclass(frozen=True, kw_only=True)
class Boosting:
    trees: int
    leaves: int
    learning_rate: float
    fewest_rows: int  # in a leaf

    def grow(self, rows: Floats, values: Floats, quantile: float, rng: np.random.Generator) -> Forest:
        """Trees whose sum is that quantile of the values, given rows of finite features."""
        with _regressor_class() as regressor_class:
            regressor = regressor_class(
                loss="quantile",
                quantile=quantile,
                max_iter=self.trees,
                max_leaf_nodes=self.leaves,
                learning_rate=self.learning_rate,
                min_samples_leaf=self.fewest_rows,
                max_features=FEATURE_SHARE,
                max_bins=BINS,
                early_stopping=False,
                random_state=int(rng.integers(np.iinfo(np.int32).max)),
            )
            return forest_of(regressor.fit(rows, values))


@contextmanager
def _regressor_class() -> Iterator[Any]:
    """It runs on this thread alone, so that sums are added in one order on any machine."""
    variables = {name: os.environ.get(name, value) for name, value in OPENMP_VARIABLES.items()}
    # joblib warns where it cannot count the cores or start processes, and neither matters here.
    with _ONE_AT_A_TIME, environment(**variables), warnings_ignored("joblib"):
        from sklearn.ensemble import HistGradientBoostingRegressor

        with ThreadpoolController().select(user_api="openmp").limit(limits=1):
            yield HistGradientBoostingRegressor


def forest_of(regressor: Any) -> Forest:
    """scikit-learn has no public way to its trees, so a test holds this to the regressor's own predictions."""
    forest = Forest.blank(len(regressor._predictors))
    for tree, (predictor,) in enumerate(regressor._predictors):
        nodes = predictor.nodes  # depth first, so a split's left side is the nodes from its left child to its right
        is_leaf = nodes["is_leaf"].astype(bool)
        splits = nodes[~is_leaf]
        next_leaf_bit = 1 << offsets_of(is_leaf)
        forest.features[tree, : len(splits)] = splits["feature_idx"]
        forest.thresholds[tree, : len(splits)] = splits["num_threshold"]
        forest.left_leaves[tree, : len(splits)] = next_leaf_bit[splits["right"]] - next_leaf_bit[splits["left"]]
        forest.values[tree, : is_leaf.sum()] = nodes["value"][is_leaf]
    forest.values[0] += regressor._baseline_prediction.item()
    return forest
