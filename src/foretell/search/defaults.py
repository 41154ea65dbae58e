"""What to search where nothing is marked.

It follows from a model's fields, by their names, annotations and values, so another package's model has a space too.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, final, get_args, get_origin, get_type_hints

from foretell.core.history import History
from foretell.core.model import Model
from foretell.core.spec import Spec
from foretell.core.spec.spaces import Choice, Range, Space, is_open, untuned
from foretell.errors import OptionError
from foretell.models.windows.training import default_lookback
from foretell.models.wrappers.prepared import Prepared
from foretell.nn.training import Training
from foretell.search.trials import trains_network

# These say which model it is, buy accuracy with time alone, or seldom matter. A few dozen trials cannot cover them too.
_LEFT_ALONE = frozenset(
    {"cell", "strategy", "networks", "activation", "heads", "kernel", "pool", "pools", "spacings", "shortcut", "dense"}
    | {"convolution_dropout", "weights", "sparse_weights", "extremes", "cap"}
)
_OF_TRAINING = ("steps", "learning_rate")

# Whole numbers get few values, since each new size of a network is compiled anew.
_SIZES = (0.5, 1, 2)  # times the default
_LOOKBACKS = (0.25, 0.5, 1, 2)
_SPREAD = 4  # any other number is searched from a quarter of its default to four times it

# For fields whose default gives no hint, or whose annotation allows what is seldom wise.
_BY_NAME: dict[str, Choice | Range] = {
    "dropout": Choice(0.0, 0.1, 0.3),
    "scaler": Choice("window", "standard"),
    "effort": Choice("fast", "balanced"),
    "order": Choice(None, (0, 1, 1), (1, 1, 0), (1, 1, 1), (2, 1, 2), (0, 2, 2), (1, 0, 1), (2, 0, 0)),
}
_WHERE_NONE: dict[str, Choice | Range] = {
    "steps": Choice(None, 100, 400, 1600),
    "learning_rate": Range(3e-4, 1e-2),
    "training": Choice(None, Training(steps=Choice(20, 100, 400), learning_rate=Range(5e-5, 2e-3))),  # type: ignore[arg-type]
}
_SEASONAL_ORDERS = Choice(None, (0, 0, 0), (0, 1, 1), (1, 1, 0), (1, 0, 1))
_LONGEST_ORDERED_SEASON = 24  # steps; seasonal orders over a longer one take minutes to fit


def default_space(model: Model, history: History, horizon: int, fixed: Collection[str]) -> Space | Model:
    """Fields named in `fixed` keep their values. A model that trains no network also tries transforms."""
    space: Space | Model = _Opener(history, horizon, fixed).opened(model)
    if trains_network(model) or isinstance(model, Prepared) or "transform" in fixed:
        return space
    return Prepared(model=space, transform=Choice(None, "log", "sqrt"))  # type: ignore[arg-type]


@final
@dataclass(frozen=True, eq=False)
class _Opener:
    history: History
    horizon: int
    fixed: Collection[str]

    def opened(self, spec: Spec) -> Any:
        names = _OF_TRAINING if isinstance(spec, Training) else [field.name for field in fields(spec)]
        values = {name: self._field(spec, name) for name in names}
        space = replace(spec, **values)
        return replace(space, untuned=spec) if isinstance(space, Space) else spec

    def _field(self, spec: Spec, name: str) -> Any:
        value = getattr(spec, name)
        if isinstance(value, Spec):
            return self.opened(value)
        if value and isinstance(value, tuple) and isinstance(value[0], Spec):
            return tuple(map(self.opened, value))
        if name in self.fixed or name in _LEFT_ALONE:
            return value
        for candidate in (self._by_name(name, value), _by_type(get_type_hints(type(spec))[name], value)):
            allowed = _allowed(spec, name, candidate)
            if is_open(allowed):
                return allowed
        return value

    def _by_name(self, name: str, value: Any) -> Choice | Range | None:
        if name == "lookback":
            return self._lookbacks(value or default_lookback(self.history, self.horizon))
        if name == "seasonal_order":
            return _SEASONAL_ORDERS if 1 < self.history.season <= _LONGEST_ORDERED_SEASON else None
        if value is None and name in _WHERE_NONE:
            return _WHERE_NONE[name]
        return _BY_NAME.get(name)

    def _lookbacks(self, usual: int) -> Choice:
        """Whole seasons, where they are as long as one. Only a series twice as long can teach a longer window."""
        longest = int(self.history.lengths.max())
        season = self.history.season
        usual = min(usual, longest)
        steps = [_times(usual, each) for each in _LOOKBACKS if each <= 1 or 2 * each * usual <= longest]
        return Choice(*dict.fromkeys(each if each < season else season * round(each / season) for each in steps))


def _by_type(hint: Any, value: Any) -> Choice | Range | None:
    named = _named_values(hint)
    if named and (value is None or value in named):
        return Choice(*dict.fromkeys([value, *named]))
    if (hint is float or type(value) is float) and value > 0:
        return Range(value / _SPREAD, value * _SPREAD, log=True)
    if type(value) is int:
        return Choice(*dict.fromkeys(_times(value, factor) for factor in _SIZES))
    if isinstance(value, tuple) and value and all(type(item) is int for item in value):
        return Choice(*dict.fromkeys(tuple(_times(item, factor) for item in value) for factor in _SIZES))
    return None


def _named_values(hint: Any) -> list[Any]:
    """Those of a Literal or a bool, alone or beside None."""
    if hint is bool:
        return [False, True]
    if get_origin(hint) is Literal:
        return list(get_args(hint))
    if type(None) not in get_args(hint):
        return []
    named = [value for part in get_args(hint) for value in _named_values(part)]
    return [None, *named] if named else []


def _times(value: int, factor: float) -> int:
    return max(round(value * factor), 1)


def _allowed(spec: Spec, name: str, candidate: Choice | Range | None) -> Choice | Range | None:
    """As much of it as the model takes, if that leaves anything to choose from."""

    def takes(value: Any) -> bool:
        try:
            replace(spec, **{name: untuned(value)})
        except OptionError:
            return False
        return True

    if isinstance(candidate, Choice):
        options = list(filter(takes, candidate.options))
        return Choice(*options) if len(options) > 1 else None
    if isinstance(candidate, Range):
        low, high = (end if takes(end) else getattr(spec, name) for end in (candidate.low, candidate.high))
        if low is not None and high is not None and low < high:
            return replace(candidate, low=low, high=high)
    return None
