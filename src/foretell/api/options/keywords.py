"""The keywords that the public functions share. They are the command line's options under the same names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from foretell.core.periods import Per
from foretell.core.task import Device, Progress
from foretell.errors import OptionError, did_you_mean
from foretell.tables.options import ReadKeywords, ReadOptions


class OutputKeywords(TypedDict, total=False):
    level: float | Sequence[float] | str | None
    quantiles: float | Sequence[float] | str | None
    point: Literal["median", "mean"]
    floor: float | str | None
    ceiling: float | str | None
    totals: bool
    subtotals: bool
    per: Per | Literal["none"] | None
    paths: int | None
    explain: bool


class RunKeywords(TypedDict, total=False):
    seed: int
    time_limit: float | None  # seconds of training
    device: Device
    workers: int | None
    cluster: str | None  # a Ray address, or "local"
    progress: Progress


class PrepareKeywords(TypedDict, total=False):
    transform: Literal["log", "sqrt"] | None
    cap: float | None
    extremes: bool


class PredictKeywords(ReadKeywords, OutputKeywords, RunKeywords, total=False):
    pass


class TuneKeywords(ReadKeywords, PrepareKeywords, RunKeywords, total=False):
    pass


class FitKeywords(TuneKeywords, total=False):
    subtotals: bool


class Keywords(FitKeywords, OutputKeywords, total=False):
    pass


class AnomalyKeywords(ReadKeywords, total=False):
    workers: int | None
    progress: Progress


def check_keywords(given: Mapping[str, Any], kind: type) -> None:
    known = kind.__annotations__
    for name in given:
        if name not in known:
            raise OptionError(f"There is no option {name!r} here.{did_you_mean(name, known)}")


def only(given: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """Those that belong to this group of keywords."""
    return {name: value for name, value in given.items() if name in kind.__annotations__}


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    return ReadOptions(**only(given, ReadKeywords))
