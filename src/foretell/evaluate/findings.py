"""Everything that one run found. Tables, summaries, plots and the page are all made from this."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, final

from foretell.core.history import History
from foretell.core.task import Task
from foretell.errors import OptionError
from foretell.evaluate.backtest import Backtest
from foretell.evaluate.verdict import Verdict, judge
from foretell.predict.predictor import Floor, Point, Prediction, Predictor


@final
@dataclass(frozen=True, kw_only=True)
class Output:
    """Which numbers the user asked for."""

    levels: tuple[float, ...] = (80, 95)  # of the intervals, in percent
    quantiles: tuple[float, ...] = ()  # in place of the intervals
    point: Point = "median"
    floor: Floor = "auto"
    totals: bool = False

    @staticmethod
    def of(
        level: Any = (80, 95), quantiles: Any = None, point: Any = "median", floor: Any = "auto", totals: bool = False
    ) -> Output:
        """From options as users give them: numbers, lists of them, or the command line's text."""
        if point not in ("median", "mean"):
            raise OptionError(f"--point {point!r} must be 'median' or 'mean'.")
        if floor not in ("auto", "none", None):
            bounds = _numbers(floor, -1e300, 1e300, f"--floor {floor!r} must be 'auto', 'none' or a number.")
            floor = bounds[0] if len(bounds) == 1 else _refuse(f"--floor {floor!r} must be one number.")
        levels = _numbers(level, 1, 100, f"--level {level!r} must be percentages under 100, such as 80,95, or 'none'.")
        asked = _numbers(
            quantiles, 1e-9, 1, f"--quantiles {quantiles!r} must lie between 0 and 1, such as 0.1,0.5,0.9."
        )
        if asked and levels not in ((), (80, 95)):
            _refuse("Give --level or --quantiles, not both.")
        return Output(
            levels=() if asked else levels,
            quantiles=asked,
            point="mean" if totals else point,
            floor="none" if floor is None else floor,
            totals=totals,
        )

    @property
    def columns(self) -> dict[str, float]:
        """The table's columns after `forecast`, and the quantile that each holds."""
        bounds = {
            f"{side}{level:g}": 0.5 + sign * level / 200
            for level in self.levels
            for side, sign in (("lo", -1), ("hi", 1))
        }
        return bounds | {f"q{quantile:g}": quantile for quantile in self.quantiles}

    @property
    def scored_levels(self) -> tuple[float, ...]:
        """The intervals whose coverage is shown."""
        return (80, 95) if self.quantiles else self.levels


def _numbers(given: Any, low: float, high: float, message: str) -> tuple[float, ...]:
    if given is None or (isinstance(given, str) and given.strip().lower() == "none"):
        return ()
    try:
        items: Sequence[Any] = (
            given.split(",") if isinstance(given, str) else [given] if isinstance(given, Real) else given
        )
        numbers = tuple(sorted({float(item) for item in items}))
    except (TypeError, ValueError):
        raise OptionError(message) from None
    return numbers if all(low <= number < high for number in numbers) else _refuse(message)


def _refuse(message: str) -> Any:
    raise OptionError(message)


@final
@dataclass(frozen=True, kw_only=True, eq=False)
class Findings:
    source: str  # the file's name, or "the table"
    reading: str  # one line on what was read
    notes: tuple[str, ...]  # on the data and on the run
    history: History  # every series, whole
    task: Task  # the horizon and the seed
    output: Output
    label: str  # the model as the user typed it; the first of a backtest's
    predictor: Predictor  # that model; after a forecast it has learned from all the data
    prediction: Prediction | None  # step by step from the end of `history`; None after a backtest alone
    backtest: Backtest | None  # None with --no-backtest, from a saved model, or where the data is too short
    ray_workers: frozenset[str] | None = None  # the ids of those that took part, on a cluster
    command: str = ""  # what repeats the run

    @cached_property
    def verdict(self) -> Verdict | None:
        return judge(self.backtest, self.label, self.output.point) if self.backtest else None

    @cached_property
    def totals(self) -> Prediction | None:
        return self.predictor.totals(self.prediction, self.history) if self.prediction else None
