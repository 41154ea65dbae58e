"""One forest for the median of every series and step, and one for the spread on each side of it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Annotated, final

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.forecast import SCORES, Forecast, normal_scores
from foretell.core.history import History
from foretell.core.model import Abilities, Fitted, Model, State
from foretell.core.spec import Between
from foretell.core.task import Task
from foretell.errors import ModelFileError
from foretell.models.tabular.trees.boosting import Boosting
from foretell.models.tabular.trees.examples import Examples
from foretell.models.tabular.trees.features import Cells, Features
from foretell.models.tabular.trees.forest import MOST_LEAVES, MOST_TREES, Forest
from foretell.models.tabular.trees.origins import Origins
from foretell.models.tabular.trees.start import learn_start, start, takes
from foretell.models.unfit import Unfit
from foretell.models.windows.encoder import Encoder
from foretell.models.windows.training import FEWEST_VALUES, MOST_ROWS

STAGE = 25  # trees that are grown on one draw of examples; the time limit is looked at between stages
FEWEST_TO_LEARN = 12  # values, and examples in a draw
LEAF_VALUES = 20  # distinct values that a leaf should rest on; a draw from little data holds each several times
# A spread needs less detail than a median, and more rows to be told from noise.
SPREAD = Boosting(trees=STAGE, leaves=12, learning_rate=0.2, fewest_rows=100)
UPPER = 0.9  # the quantile that is learned, with its mirror image; the others follow a normal curve on each side
# The errors that teach the spread are of values that the median has learned from. Without this, the 80% interval held
# about 66% on the leaderboards' validation windows.
WIDENING = 1.3
SHAPE = WIDENING * SCORES / normal_scores([UPPER])
CELLS_AT_ONCE = 20_000  # when predicting, which bounds memory


@final
@dataclass(frozen=True, kw_only=True)
class Trees(Model):
    """Gradient-boosted quantile trees on seasonal lags, dates and covariates, shared by all series and steps."""

    rounds: Annotated[int, Between(1, MOST_TREES)] = 75  # trees for the median
    leaves: Annotated[int, Between(2, MOST_LEAVES)] = MOST_LEAVES
    learning_rate: Annotated[float, Between(1e-4, 1.0)] = 0.1

    @property
    def abilities(self) -> Abilities:
        return Abilities(covariates=True, trend=False)

    def fit(self, history: History, task: Task) -> Fitted:
        encoder = Encoder.learn(history, "window", calendar=False)
        features = Features.suited_to(history)
        examples = Examples.of(history, encoder, features, task.horizon)
        if examples.value_count < FEWEST_TO_LEARN:
            return Unfit(self)
        rng = np.random.default_rng(task.seed)
        cells, distances = examples.draw(rng)
        if len(distances) < FEWEST_TO_LEARN:
            return Unfit(self)

        fewest_rows = max(LEAF_VALUES, LEAF_VALUES * len(distances) // examples.value_count)
        median = self._boosted(_Median(learn_start(cells, distances), Forest.blank()), examples, fewest_rows, rng, task)
        medians = median.predict(cells)
        with_medians = np.column_stack([cells.rows, medians])
        spread = replace(SPREAD, fewest_rows=max(SPREAD.fewest_rows, fewest_rows))
        below = spread.grow(with_medians, medians - distances, UPPER, rng)
        above = spread.grow(with_medians, distances - medians, UPPER, rng)
        return _FittedTrees(self, encoder, features, cells.rows.shape[1], median, below, above)

    def restore(self, state: State) -> Fitted:
        if not state:
            return Unfit(self)
        count = state["feature_count"]
        return _FittedTrees(
            model=self,
            encoder=Encoder(**state["encoder"]),
            features=Features.restore(state["features"]),
            feature_count=count,
            median=_Median(np.asarray(state["start"], float).ravel(), Forest.restore(state["median"], count + 1)),
            below=Forest.restore(state["below"], count + 1),
            above=Forest.restore(state["above"], count + 1),
        )

    def _boosted(
        self, median: _Median, examples: Examples, fewest_rows: int, rng: np.random.Generator, task: Task
    ) -> _Median:
        """Each stage corrects the ones before it on a new draw, so that it sees more data at no more cost."""
        boosting = Boosting(trees=STAGE, leaves=self.leaves, learning_rate=self.learning_rate, fewest_rows=fewest_rows)
        for grown in range(0, self.rounds, STAGE):
            task.progress("Trees", grown, self.rounds)
            if task.overdue:
                break
            cells, distances = examples.draw(rng)
            if len(distances) < FEWEST_TO_LEARN:
                break
            stage = replace(boosting, trees=min(STAGE, self.rounds - grown))
            added = stage.grow(median.with_start(cells), distances - median.predict(cells), 0.5, rng)
            median = replace(median, forest=Forest.joined([median.forest, added]))
        return median


@final
@dataclass(frozen=True, eq=False)
class _Median:
    """The distance from the base to the median: a linear start, and trees that correct it."""

    weights: Floats
    forest: Forest

    def with_start(self, cells: Cells) -> Floats:
        """The rows that the trees read, whose last feature is the start."""
        return np.column_stack([cells.rows, start(cells, self.weights)])

    def predict(self, cells: Cells) -> Floats:
        rows = self.with_start(cells)
        return rows[:, -1] + self.forest.predict(rows)


@final
@dataclass(frozen=True, eq=False)
class _FittedTrees(Fitted):
    model: Trees
    encoder: Encoder
    features: Features
    feature_count: int
    median: _Median
    below: Forest  # these two read the median as one more feature
    above: Forest

    def predict(self, history: History, task: Task) -> Forecast:
        rows_per_view = min(self.features.reach, int(history.lengths.max())) + task.horizon
        views_at_once = min(CELLS_AT_ONCE // task.horizon, MOST_ROWS // rows_per_view) // history.width
        return Forecast.joined([self._predict(batch, task) for batch in history.batches(max(views_at_once, 1))])

    def update(self, history: History, task: Task) -> Fitted:
        return self.model.fit(history, task)

    def state(self) -> State:
        return {
            "encoder": self.encoder.state(),
            "features": asdict(self.features),
            "feature_count": self.feature_count,
            "start": self.median.weights,
            "median": self.median.forest.state(),
            "below": self.below.state(),
            "above": self.above.state(),
        }

    def _predict(self, history: History, task: Task) -> Forecast:
        """A target that ends in a gap is forecast from its last value, that much further ahead."""
        task.progress("Trees", 0, 0)
        origins = Origins.at_cutoffs(history, self.encoder, self.features.reach, task.horizon)
        gaps = origins.trailing_gaps()
        cells = self.features.of(origins.rewound(gaps), gaps[:, None] + np.arange(1, task.horizon + 1))
        quantiles = cells.base[:, None] + self._distances(cells)
        quantiles = quantiles.reshape(len(origins), task.horizon, -1)
        quantiles[origins.observed.count()[:, 0] < FEWEST_VALUES] = np.nan
        by_view = quantiles.reshape(len(history), history.width, task.horizon, -1).swapaxes(1, 2)
        return Forecast.from_quantiles(origins.encoded.restored(by_view))

    def _distances(self, cells: Cells) -> Floats:
        """From the base to each quantile: (cells, LEVELS)."""
        if cells.rows.shape[1] != self.feature_count or not takes(cells, self.median.weights):
            raise ModelFileError("The saved trees were not grown on these columns. Train the model again.")
        medians = self.median.predict(cells)[:, None]
        with_medians = np.column_stack([cells.rows, medians])
        below = self.below.predict(with_medians)[:, None]
        above = self.above.predict(with_medians)[:, None]
        return np.asarray(medians + SHAPE * np.maximum(np.where(SHAPE < 0, below, above), 0))
