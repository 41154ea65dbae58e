"""From what the user gave to the files that it names.

Patterns are expanded here, so they work in quotes and on Windows, with part2 before part10. A name that exists is never
taken for a pattern.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from foretell.core.text.passwords import without_passwords
from foretell.errors import DataError, OptionError
from foretell.tables.cells.kinds import kind_of
from foretell.tables.locations import is_pattern, matching_files, split_url

Name: TypeAlias = "str | os.PathLike[str]"


def files_named(data: Any) -> list[Name] | None:
    """In order, with patterns expanded and each file once. None for what is no name of a file, nor a list of them."""
    if isinstance(data, str | os.PathLike):
        data = [data]
    elif not isinstance(data, list | tuple) or not _are_names(data):
        return None
    files: dict[str, Name] = {}
    for name in data:
        if split_url(name):
            raise OptionError("A database URL must be the only DATA. Join the rows in --query, or export them.")
        for file in _expanded(name):
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def short_names(files: Sequence[Name]) -> list[str]:
    """Each file's name, with as many of its folders as it takes to tell them all apart."""
    paths = [Path(os.path.abspath(file)).parts for file in files]  # noqa: PTH100 (a link keeps its own name)
    depth = 1
    while len({parts[-depth:] for parts in paths}) < len(set(paths)):
        depth += 1
    return ["/".join(parts[-depth:]) for parts in paths]


def series_name(short_name: str) -> str:
    """Without its extensions."""
    return re.sub(r"\.\w+(\.gz|\.zip)?$", "", short_name) or short_name


def _are_names(items: Sequence[Any]) -> bool:
    """A list of text may also be the values of a series, if there is a number in it."""
    if not items or not all(isinstance(item, str | os.PathLike) for item in items):
        return False
    if all(map(os.path.exists, items)):
        return True
    return not any(isinstance(item, str) and kind_of(item) == "number" for item in items)


def _expanded(name: Name) -> Sequence[Name]:
    """Shells on Windows leave patterns to the program, as any shell does with one in quotes."""
    pattern = os.fspath(name)
    if not is_pattern(pattern):
        return [name]
    files = matching_files(pattern)
    if not files:
        raise DataError(f"There is no file {without_passwords(pattern)}, and none fits it as a pattern.")
    return files
