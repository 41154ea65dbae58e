"""What a request may hold, and what comes back.

The fields of `Question` are the whole list of what is permitted. A new keyword of `predict` is not served until it is
added here, and none that names a file, a database, a cluster or a device belongs here.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from foretell.api.options.keywords import PredictKeywords
from foretell.core.text import shortened
from foretell.errors import did_you_mean, listed

_MOST_ITEMS = 100  # in an option's list
_LONGEST_TEXT = 1000  # characters in an option
_LONGEST_QUOTE = 80

Item = TypeVar("Item")
Rows: TypeAlias = Annotated[list[Item], Field(fail_fast=True)]
Several: TypeAlias = Item | Annotated[list[Item], Field(max_length=_MOST_ITEMS)]
Text: TypeAlias = Annotated[str, Field(max_length=_LONGEST_TEXT)]
Unicode: TypeAlias = Annotated[str, Field(min_length=0)]  # any constraint has pydantic refuse a lone surrogate
Cell: TypeAlias = Unicode | bool | Annotated[int, Field(ge=-(2**63), lt=2**63)] | float | None
# Never text or a list of texts, which `predict` would take for the names of files.
Table: TypeAlias = Rows[dict[str, Cell]] | Rows[float | None] | Rows[Rows[float | None]]

_TABLE = "a list of rows, each an object from column names to text, numbers or null; or a list of numbers"
_COLUMNS = "a column's name, or a list of them"
_FLAG = "true or false"
_WHOLE = "a whole number"
_BOUND = "a number, 'auto' or 'none'"


def _optional(description: str) -> Any:
    """Only what a request sets is passed on, so the default is never used."""
    return Field(None, description=description)


class Question(BaseModel):
    """The history to forecast from, and any of the keywords of `predict` that are listed here."""

    model_config = ConfigDict(extra="forbid", strict=True)

    data: Table = Field(description=_TABLE)
    future: Table | None = _optional(_TABLE)
    horizon: int | None = _optional(_WHOLE)
    level: Several[float] | Text | None = _optional("percentages, such as [80, 95], or null for no intervals")
    quantiles: Several[float] | Text | None = _optional("numbers between 0 and 1, such as [0.1, 0.9]")
    point: Literal["median", "mean"] = _optional("'median' or 'mean'")
    floor: float | Text | None = _optional(_BOUND)
    ceiling: float | Text | None = _optional(_BOUND)
    totals: bool = _optional(_FLAG)
    subtotals: bool = _optional(_FLAG)
    per: Text | None = _optional("'week', 'month', 'quarter', 'year' or 'none'")
    paths: int | None = _optional(_WHOLE)
    explain: bool = _optional(_FLAG)
    seed: int = _optional(_WHOLE)
    time: Several[Text] | None = _optional(_COLUMNS)
    target: Several[Text] | None = _optional(_COLUMNS)
    id: Several[Text] | None = _optional(_COLUMNS)
    known: Several[Text] | None = _optional(_COLUMNS)
    past: Several[Text] | None = _optional(_COLUMNS)
    static: Several[Text] | None = _optional(_COLUMNS)
    holidays: Text | None = _optional("a country, such as 'US'")
    date_format: Text | None = _optional("text, such as '%d/%m/%Y'")
    timezone: Text | None = _optional("a zone, such as 'Europe/Paris' or '+05:30'")
    frequency: Text | None = _optional("text, such as 'daily'")
    season: Several[int] | None = _optional("a whole number of steps, or a list of them")
    duplicates: Text | None = _optional("'sum', 'mean', 'first', 'last', 'min' or 'max'")
    gaps: Text | None = _optional("'missing' or 'zero'")
    ended: Text | None = _optional("'omit' or 'keep'")
    ignore: Several[Text] | None = _optional("a stretch such as '2020-03..2021-06', or a list of them")
    decimal: Text | None = _optional("'.' or ','")
    missing: Several[Text | int | float] | None = _optional("a cell that stands for no value, or a list of them")

    @property
    def keywords(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set if name in PredictKeywords.__annotations__}


class Answer(BaseModel):
    forecast: list[dict[str, Cell]] = Field(description="The rows that `foretell predict --out FILE.json` writes.")
    notes: list[str]


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Refusal(BaseModel):
    detail: str = Field(description="The cause and the remedy.")


def explained(error: Mapping[str, Any]) -> str:
    """One of pydantic's errors as a message. It quotes no value, since that may be the whole table."""
    _, *place = error["loc"]  # after "body"
    if error["type"] == "json_invalid":
        return f"The body is not JSON: {error['ctx']['error']}, at character {place[0]}."
    if not place:
        return 'Send an object such as {"data": [rows]}, with the header `Content-Type: application/json`.'
    name = str(place[0])
    permitted = Question.model_fields
    if name in permitted:
        return f"`{name}` must be {permitted[name].description}."
    quoted = shortened(name, _LONGEST_QUOTE)
    hint = "" if name in PredictKeywords.__annotations__ else did_you_mean(quoted, permitted)
    return f"A request cannot give {quoted!r}.{hint} It may give {listed(permitted, len(permitted))}."
