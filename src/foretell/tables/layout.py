"""How a table was read, as a saved model keeps it so that new data is read alike."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass, field, fields
from typing import Any, TypeAlias, final, get_args

from foretell.core.calendar import DAY, SECOND, Calendar, Unit
from foretell.core.panel import Column, Schema
from foretell.errors import ModelFileError
from foretell.tables.options import COVARIATES, ReadOptions

JSON: TypeAlias = "bool | int | float | str | list[JSON] | dict[str, JSON] | None"

_LONGEST_STEP = 2**55  # in microseconds, over a thousand years; leaves room for sums of ticks in 64 bits
_WEEKDAY_MASK = r"(?=.*1)[01]{7}"  # with at least one day open


@final
@dataclass(frozen=True, kw_only=True)
class Layout:
    schema: Schema
    calendar: Calendar
    seasons: tuple[int, ...]
    options: ReadOptions = field(default_factory=ReadOptions)  # the time's columns, and what was said of the values
    date_format: str | None = None  # settles dates that new data leaves open
    markers: tuple[tuple[str, float], ...] = ()  # by column, the numbers that stood for a missing value

    def to_json(self) -> dict[str, Any]:
        result: dict[str, Any] = _with_lists(asdict(self))
        return result

    @staticmethod
    def from_json(data: Any) -> Layout:
        """Refuses anything that `to_json` could not have written."""
        try:
            layout = Layout(
                schema=_schema(data["schema"]),
                calendar=Calendar(**data["calendar"]),
                seasons=ReadOptions(season=data["seasons"]).season,
                options=ReadOptions(**data["options"]),
                date_format=data["date_format"],
                markers=tuple((str(name), float(value)) for name, value in data["markers"]),
            )
            ReadOptions(timezone=layout.calendar.zone)  # refuses an unknown zone
            has_texts = isinstance(layout.schema.time, str) and isinstance(layout.date_format, str | None)
            if not (has_texts and layout.schema.targets and layout.seasons and _is_valid(layout.calendar)):
                raise ValueError("a value is out of range")
        except (KeyError, IndexError, TypeError, ValueError, OverflowError) as error:
            raise ModelFileError(f"The saved model's account of its table is damaged ({error}).") from error
        return layout


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return [_with_lists(item) for item in value] if isinstance(value, tuple) else value


def _tuple_of(values: Any, kind: type) -> tuple[Any, ...]:
    if not isinstance(values, list) or not all(isinstance(value, kind) for value in values):
        raise TypeError(f"a list of {kind.__name__} was expected")
    return tuple(values)


def _schema(data: dict[str, Any]) -> Schema:
    covariates = {role: tuple(map(_column, _tuple_of(data[role], dict))) for role in COVARIATES}
    return Schema(
        ids=_tuple_of(data["ids"], str), time=data["time"], targets=_tuple_of(data["targets"], str), **covariates
    )


def _column(data: dict[str, Any]) -> Column:
    (name,) = _tuple_of([data["name"]], str)
    if data["categories"] is None:
        return Column(name)
    return Column(name, _tuple_of(data["categories"], str))


def _is_valid(calendar: Calendar) -> bool:
    for item in fields(calendar):
        if item.default is not None and type(getattr(calendar, item.name)) is not type(item.default):
            return False
    if calendar.unit not in get_args(Unit):
        return False
    step = calendar.duration if calendar.dated else calendar.every
    per_day = calendar.per_day
    return (
        calendar.every >= 1
        and step < _LONGEST_STEP
        and abs(calendar.offset) < _LONGEST_STEP
        and re.fullmatch(_WEEKDAY_MASK, calendar.weekdays) is not None
        and (per_day is None or (type(per_day) is int and 0 < per_day <= DAY // SECOND))
        and 0 <= calendar.clock < DAY
        and 1 <= calendar.day <= 31
        and calendar.roll in (None, "forward", "backward")
        and isinstance(calendar.country, str | None)
        and (isinstance(calendar.zone, str) or (calendar.zone is None and not calendar.elapsed))
    )
