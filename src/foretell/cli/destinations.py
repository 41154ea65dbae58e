"""The files that a command will write, checked before it does any work."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from foretell.errors import OptionError
from foretell.tables.files import PAGE_SUFFIXES, PICTURE_SUFFIXES, TABLE_SUFFIXES, check_destination
from foretell.tables.locations import STANDARD_INPUT, is_pattern, sqlite_file, would_match

_SUFFIXES: dict[str, Collection[str]] = {
    "out": TABLE_SUFFIXES,
    "plot": PICTURE_SUFFIXES,
    "diagram": PICTURE_SUFFIXES,
    "report": PAGE_SUFFIXES,
    "save": (),
}
_OWN_SUFFIXES: dict[str, dict[str, Collection[str]]] = {"export": {"out": (".onnx",)}}  # by command
_INPUTS = ("data", "future", "at", "saved", "subject", "forecast")


def take_destinations(given: dict[str, Any], command: str = "") -> dict[str, Path]:
    """Removes them from the options. None may be an input, or the same file as another."""
    files: dict[str, Path] = {}
    for name, suffixes in (_SUFFIXES | _OWN_SUFFIXES.get(command, {})).items():
        if name not in given:
            continue
        path = check_destination(given.pop(name), suffixes)
        if any(_is_read(path, source) for source in _sources(given)):
            raise OptionError(f"--{name} {path} would overwrite an input, or become part of one. Give another name.")
        for other, other_path in files.items():
            if other_path.resolve() == path.resolve():
                raise OptionError(f"--{other} and --{name} both name {path}. Give each a file of its own.")
        files[name] = path
    return files


def _sources(given: dict[str, Any]) -> list[str]:
    sources = []
    for name in _INPUTS:
        value = given.get(name, [])
        sources += value if isinstance(value, list) else [value]
    return sources


def _is_read(path: Path, source: str) -> bool:
    """Standard input may be a redirected file, and a folder's input is the Parquet files in it."""
    with suppress(OSError, ValueError, RuntimeError):
        if source == STANDARD_INPUT:
            return os.path.samestat(os.fstat(0), path.stat())
        if is_pattern(source):
            return would_match(source, path)
        read = Path(sqlite_file(source) or source).expanduser()
        if read.is_dir():
            return path.suffix.lower() == ".parquet" and path.resolve().is_relative_to(read.resolve())
        return path.samefile(read)
    return False
