"""Changes to the whole process that last for a block, and leave it as it was found.

Calls may overlap in the caller's threads. A block that saves a setting and puts it back is then wrong: the second call
saves the first one's change, and puts that back for good. So a change here undoes only itself, or is `shared`.
"""

from __future__ import annotations

import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any, ParamSpec

Arguments = ParamSpec("Arguments")


def shared(
    change: Callable[Arguments, AbstractContextManager[None]],
) -> Callable[Arguments, AbstractContextManager[None]]:
    """The same change, made as the first of any overlapping blocks asks, and undone when the last one ends."""
    lock = threading.Lock()
    undo = ExitStack()
    open_blocks = 0

    def leave(*exception: Any) -> None:
        nonlocal open_blocks
        with lock:
            open_blocks -= 1
            if open_blocks == 0:
                undo.__exit__(*exception)

    @contextmanager
    def block(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Iterator[None]:
        nonlocal open_blocks
        with ExitStack() as stack:
            with lock:
                if open_blocks == 0:
                    undo.enter_context(change(*arguments, **keywords))
                open_blocks += 1
                stack.push(leave)
            yield

    return block


@contextmanager
def warnings_ignored(module: str) -> Iterator[None]:
    """Ignores warnings from the modules whose names start with a match for this pattern.

    It adds one filter and takes that one away, where `warnings.catch_warnings` would swap the whole list.
    """
    rule = ("ignore", None, Warning, re.compile(module), 0)  # action, message, category, module and line
    filters = warnings.filters
    assert isinstance(filters, list)
    filters.insert(0, rule)
    try:
        yield
    finally:
        with suppress(ValueError):  # the caller has reset the filters since
            filters.remove(rule)


@contextmanager
def environment(**variables: str | None) -> Iterator[None]:
    """Sets these variables, where None unsets one, and puts back these alone. Blocks that may overlap must share it."""
    before = {name: os.environ.get(name) for name in variables}
    _set_variables(variables)
    try:
        yield
    finally:
        _set_variables(before)


@contextmanager
def attributes(owner: object, **values: object) -> Iterator[None]:
    """Replaces these attributes, each of which must exist. Blocks that may overlap must share it."""
    with ExitStack() as undo:
        for name, value in values.items():
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield


def _set_variables(variables: dict[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
