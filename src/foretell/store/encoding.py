"""A state as strict JSON and named arrays, and back. What JSON cannot hold is an object with one key, such as $spec."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from foretell.catalog import parse
from foretell.core.spec import Spec
from foretell.errors import ModelFileError, OptionError

Arrays: TypeAlias = dict[str, NDArray[Any]]

_ARRAY_KINDS = "biuf"  # NumPy's codes for booleans, integers with and without a sign, and floats


def encode(value: Any, arrays: Arrays, place: tuple[str, ...] = ()) -> Any:
    """Each array goes into `arrays`, named by its place."""
    match value:
        case np.ndarray() if value.dtype.kind in _ARRAY_KINDS:
            name = _json_pointer(place)
            arrays[name] = np.asarray(value, order="C")  # safetensors would write another order's bytes as they lie
            return {"$array": name}
        case np.generic():
            return encode(value.item(), arrays, place)
        case Spec():
            return {"$spec": _text_of(value)}
        case float() if not math.isfinite(value):
            return {"$number": repr(value)}
        case None | int() | float() | str():
            return value
        case list() | tuple():
            return [encode(item, arrays, (*place, str(index))) for index, item in enumerate(value)]
        case Mapping():
            return {_escaped(key): encode(item, arrays, (*place, key)) for key, item in value.items()}
    raise TypeError(f"A state cannot hold the {type(value).__name__} at {'/'.join(place)}.")


def decode(value: Any, arrays: Arrays) -> Any:
    """Each array is taken out of `arrays`, so that a file cannot make many of one."""
    match value:
        case {"$array": name}:
            return arrays.pop(name)
        case {"$spec": text}:
            try:
                return parse(text)
            except OptionError as error:
                raise ModelFileError(f"its model is not one that this version of foretell has. {error}") from error
        case {"$number": text}:
            return float(text)
        case list():
            return [decode(item, arrays) for item in value]
        case dict():
            return {key.removeprefix("$"): decode(item, arrays) for key, item in value.items()}
    return value


def _json_pointer(place: tuple[str, ...]) -> str:
    """As in RFC 6901."""
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in place)


def _escaped(key: str) -> str:
    """A state's own key that starts with $ gets another, so that it cannot pass for one of the format's."""
    return f"${key}" if key.startswith("$") else key


def _text_of(spec: Spec) -> str:
    """Refuses now what could not be loaded later."""
    try:
        if parse(repr(spec)) == spec:
            return repr(spec)
        cause = "Its name is that of another model."
    except OptionError as error:
        cause = str(error)
    raise OptionError(
        f"{spec} cannot be saved: a file holds no code, so it names only foretell's own models and those that a "
        f"package registers. {cause}"
    )
