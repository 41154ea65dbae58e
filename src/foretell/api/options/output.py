"""From the options that say which numbers are wanted to an `Output`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, cast, get_args

from foretell.api.options.running import whole_number
from foretell.core.periods import Per
from foretell.errors import OptionError
from foretell.evaluate.backtest import DEFAULT_LEVELS
from foretell.evaluate.findings import Output
from foretell.predict.bounds import Bound, Limits

MOST_PATHS = 100_000  # turns a slip of the finger into a message
_LARGEST_BOUND = 1e300  # leaves room to add up bounds without overflow
_LEAST_LEVEL = 1  # in percent, so that a share such as 0.95 is refused
_LEAST_QUANTILE = 1e-9  # 0 would be an infinite number of deviations from the median


def choose_output(keywords: Mapping[str, Any]) -> Output:
    """The options are as users give them: numbers, lists of them, or the command line's text."""
    point = keywords.get("point", "median")
    if point not in ("median", "mean"):
        raise OptionError(f"--point {point!r} must be 'median' or 'mean'.")
    limits = Limits(_bound("floor", keywords), _bound("ceiling", keywords))
    if isinstance(limits.floor, float) and isinstance(limits.ceiling, float) and limits.floor > limits.ceiling:
        raise OptionError(f"--floor {limits.floor:g} is above --ceiling {limits.ceiling:g}. Change one of them.")
    levels = _levels(keywords.get("level", DEFAULT_LEVELS))
    quantiles = _quantiles(keywords.get("quantiles"))
    if quantiles and levels not in ((), DEFAULT_LEVELS):
        raise OptionError("Give --level or --quantiles, not both.")
    paths = keywords.get("paths")
    output = Output(
        levels=() if quantiles else levels,
        quantiles=quantiles,
        point=point,
        limits=limits,
        totals=bool(keywords.get("totals")),
        subtotals=bool(keywords.get("subtotals")),
        per=_per(keywords),
        paths=0 if paths is None else whole_number("paths", paths, 0, MOST_PATHS),
        explain=bool(keywords.get("explain")),
    )
    if output.explain and output.paths:
        raise OptionError(
            "--explain splits one forecast into parts, and --paths gives many. Leave it out, or give --paths 0."
        )
    return replace(output, point="mean") if output.adds_up else output


def remembered(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The same options as plain values, for a saved model. It does not keep `explain`."""
    output = choose_output(keywords)
    return {
        "level": list(output.levels),
        "quantiles": list(output.quantiles),
        "point": keywords.get("point", "median"),
        "floor": output.limits.floor,
        "ceiling": output.limits.ceiling,
        "totals": output.totals,
        "subtotals": output.subtotals,
        "per": output.per,
        "paths": output.paths,
    }


def over_remembered(saved: Mapping[str, Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """What is given now wins. Either of `level` and `quantiles` replaces both, as does either of `totals` and `per`."""
    replaced: list[str] = []
    if "level" in keywords or keywords.get("quantiles") is not None:
        replaced += ["level", "quantiles"]
    if keywords.get("totals") or keywords.get("per") not in (None, "none"):
        replaced += ["totals", "per"]
    return {name: value for name, value in saved.items() if name not in replaced} | dict(keywords)


def _per(keywords: Mapping[str, Any]) -> Per | None:
    per = keywords.get("per")
    if per in (None, "none"):
        return None
    if per not in get_args(Per):
        raise OptionError(f"--per {per!r} must be 'week', 'month', 'quarter' or 'year'.")
    if keywords.get("totals"):
        raise OptionError("--totals adds up the whole horizon, and --per each period of it. Give one of them.")
    return cast("Per", per)


def _bound(option: str, keywords: Mapping[str, Any]) -> Bound:
    given = keywords.get(option, "auto")
    if given == "auto":
        return "auto"
    if given in ("none", None):
        return "none"
    refusal = f"--{option} {given!r} must be 'auto', 'none' or a number."
    numbers = _numbers(given, -_LARGEST_BOUND, _LARGEST_BOUND, refusal)
    if len(numbers) != 1:
        raise OptionError(f"--{option} {given!r} must be one number.")
    return numbers[0]


def _levels(given: Any) -> tuple[float, ...]:
    refusal = f"--level {given!r} must be percentages under 100, such as 80,95, or 'none'."
    return _numbers(given, _LEAST_LEVEL, 100, refusal)


def _quantiles(given: Any) -> tuple[float, ...]:
    refusal = f"--quantiles {given!r} must lie between 0 and 1, such as 0.1,0.5,0.9."
    return _numbers(given, _LEAST_QUANTILE, 1, refusal)


def _numbers(given: Any, low: float, high: float, refusal: str) -> tuple[float, ...]:
    """In order and without repeats. Each is at least `low` and under `high`."""
    if given is None:
        return ()
    items = given
    if isinstance(given, str):
        items = [] if given.strip().lower() == "none" else given.split(",")
    elif isinstance(given, Real):
        items = [given]
    try:
        numbers = tuple(sorted({float(item) for item in items}))
    except (TypeError, ValueError):
        raise OptionError(refusal) from None
    if not all(low <= number < high for number in numbers):
        raise OptionError(refusal)
    return numbers
