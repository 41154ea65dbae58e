"""From a model and its views to the parts of its forecast."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias, final

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.task import Task
from foretell.evaluate.effects import KnownEffects
from foretell.evaluate.explanation.alterations import Alterations
from foretell.evaluate.explanation.seasons import Seasons
from foretell.predict.bounds import Limits
from foretell.predict.prediction import Point
from foretell.predict.predictor import Predictor

ROWS_AT_ONCE = 1_000_000  # of the views' copies and their forecasts, which bounds the memory

Source: TypeAlias = Literal["actual", "level", "season", "holidays", "covariate"]


@final
class Part(NamedTuple):
    source: Source
    name: str


LEVEL = Part("level", "level")
HOLIDAYS = Part("holidays", "holidays")
ACTUAL = Part("actual", "actual")  # of a period that is already begun


@final
@dataclass(frozen=True, eq=False)
class Explanation:
    parts: dict[Part, Floats]  # each is (views, steps, targets); the level comes first

    @staticmethod
    def of(forecast: Floats, others: dict[Part, Floats]) -> Explanation:
        """The level is whatever the other parts leave."""
        return Explanation({LEVEL: forecast - sum(others.values())} | others)

    @property
    def others(self) -> dict[Part, Floats]:
        """All but the level."""
        return {part: values for part, values in self.parts.items() if part != LEVEL}

    @property
    def columns(self) -> dict[str, Floats]:
        """By their names in a table. A covariate that is called as another part gets an underscore after it."""
        columns: dict[str, Floats] = {}
        for part, values in self.parts.items():
            name = f"from_{part.name}"
            while name in columns:
                name += "_"
            columns[name] = values
        return columns


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Explainer:
    predictor: Predictor
    panel: Panel  # that the views are of
    task: Task
    limits: Limits
    point: Point

    def explain(self, views: History, forecast: Floats) -> Explanation:
        """`forecast` is the predictor's own for these views: (views, steps, targets)."""
        training, _ = views.training()
        seasons = Seasons.of(training)
        if not self.predictor.model.abilities.season:
            seasons = replace(seasons, periods={}, week=0)
        effects = KnownEffects.of(training, self.task) if seasons.week else KnownEffects(None)
        rows = int(self.panel.lengths[views.series].max()) + seasons.horizon(self.task.horizon)
        size = max(ROWS_AT_ONCE // rows // views.width, 1)
        shards = []
        for start in range(0, len(views), size):
            self.task.progress("Explaining", start, len(views))
            chosen = slice(start, start + size)
            shards.append(self._parts(views.take(chosen), forecast[chosen], seasons, effects))
        self.task.progress("Explaining", len(views), len(views))
        return Explanation.of(forecast, {part: np.concatenate([each[part] for each in shards]) for part in shards[0]})

    def _parts(self, views: History, forecast: Floats, seasons: Seasons, effects: KnownEffects) -> dict[Part, Floats]:
        horizon = self.task.horizon
        given = Alterations.of(self.panel, views, seasons.horizon(horizon))
        schema = views.schema
        names = [column.name for column in (*schema.known, *schema.past, *schema.static)]
        used = self.predictor.fitted.covariates
        moving = [name for name in names if used is None or name in used]
        shares = _shares(moving, forecast, lambda usual: self._forecast(given.with_usual(usual), horizon))
        covariates = {Part("covariate", name): shares.get(name, np.zeros_like(forecast)) for name in names}

        plain = given.with_usual(names)
        holidays = {}
        if views.calendar.country:
            plain = plain.with_past_holidays_blank()
            difference = self._forecast(plain, horizon) - self._forecast(plain.without_calendar(), horizon)
            holidays[HOLIDAYS] = np.where(plain.near_holidays(horizon)[..., None], difference, 0)
            plain = plain.without_calendar()

        path = forecast - sum([*covariates.values(), *holidays.values()])
        if seasons.periods:
            run_on = self._forecast(plain, seasons.horizon(horizon))
            path = np.concatenate([path, run_on[:, horizon:]], axis=1)
        by_season = seasons.parts(path, effects.remainder(views), horizon)
        return {Part("season", name): values for name, values in by_season.items()} | holidays | covariates

    def _forecast(self, altered: Alterations, horizon: int) -> Floats:
        task = replace(self.task, horizon=horizon)
        return self.predictor.predict(altered.history, task, self.limits).point(self.point)


def _shares(names: Sequence[str], full: Floats, forecast: Callable[[Sequence[str]], Floats]) -> dict[str, Floats]:
    """What each covariate adds, given the `forecast` with some of them at their usual values.

    They are taken away one by one, in order and in reverse, and the two are averaged. So an effect that two have only
    together is shared equally, as by Shapley's rule, for about two forecasts a covariate.
    """
    if not names:
        return {}
    without_any = forecast(names)
    shares = dict.fromkeys(names, np.zeros_like(full))
    for order in (names, names[::-1]):
        before = full
        for count, name in enumerate(order, 1):
            after = forecast(order[:count]) if count < len(order) else without_any
            shares[name] = shares[name] + (before - after) / 2
            before = after
    return shares
