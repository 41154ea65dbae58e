"""How a table was read, as a saved model keeps it so that new data is read alike."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass, field, fields
from typing import Any, TypeAlias, final, get_args

from foretell.core.calendar import DAY, Calendar, Unit
from foretell.core.panel import Column, Schema
from foretell.errors import ModelFileError
from foretell.tables.options import ReadOptions

JSON: TypeAlias = "bool | int | float | str | list[JSON] | dict[str, JSON] | None"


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
        result: dict[str, Any] = _listed(asdict(self))
        return result

    @staticmethod
    def from_json(data: Any) -> Layout:
        """Refuses anything that `to_json` could not have written."""
        try:
            schema = data["schema"]
            columns = {role: tuple(map(_column, _list(schema[role], dict))) for role in ("past", "known", "static")}
            layout = Layout(
                schema=Schema(
                    ids=_list(schema["ids"], str), time=schema["time"], targets=_list(schema["targets"], str), **columns
                ),
                calendar=Calendar(**data["calendar"]),
                seasons=ReadOptions(season=data["seasons"]).season,
                options=ReadOptions(**data["options"]),
                date_format=data["date_format"],
                markers=tuple((str(name), float(value)) for name, value in data["markers"]),
            )
            ReadOptions(timezone=layout.calendar.zone)
            texts = isinstance(layout.schema.time, str) and isinstance(layout.date_format, str | None)
            if not (texts and layout.schema.targets and layout.seasons and _sound(layout.calendar)):
                raise ValueError("a value is out of range")
        except (KeyError, IndexError, TypeError, ValueError, OverflowError) as error:
            raise ModelFileError(f"The saved model's account of its table is damaged ({error}).") from error
        return layout


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _listed(item) for key, item in value.items()}
    return [_listed(item) for item in value] if isinstance(value, tuple) else value


def _list(values: Any, kind: type) -> tuple[Any, ...]:
    if not isinstance(values, list) or not all(isinstance(value, kind) for value in values):
        raise TypeError(f"a list of {kind.__name__} was expected")
    return tuple(values)


def _column(data: dict[str, Any]) -> Column:
    (name,) = _list([data["name"]], str)
    return Column(name, None if data["categories"] is None else _list(data["categories"], str))


def _sound(calendar: Calendar) -> bool:
    typed = all(
        type(getattr(calendar, item.name)) is type(item.default)
        for item in fields(calendar)
        if item.default is not None
    )
    return (
        typed
        and calendar.unit in get_args(Unit)
        and calendar.every >= 1
        and (calendar.duration if calendar.dated else calendar.every) < 2**55
        and abs(calendar.offset) < 2**55
        and re.fullmatch(r"(?=.*1)[01]{7}", calendar.weekdays) is not None
        and (calendar.per_day is None or (type(calendar.per_day) is int and 0 < calendar.per_day <= 86_400))
        and 0 <= calendar.clock < DAY
        and 1 <= calendar.day <= 31
        and calendar.roll in (None, "forward", "backward")
        and isinstance(calendar.country, str | None)
        and (isinstance(calendar.zone, str) or (calendar.zone is None and not calendar.elapsed))
    )
