"""The files that a command will write, checked before it does any work."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from foretell.errors import OptionError
from foretell.tables.files import PAGE_SUFFIXES, PICTURE_SUFFIXES, TABLE_SUFFIXES, check_destination

_SUFFIXES = {
    "out": TABLE_SUFFIXES,
    "plot": PICTURE_SUFFIXES,
    "diagram": PICTURE_SUFFIXES,
    "report": PAGE_SUFFIXES,
    "save": (),
}
_INPUTS = ("data", "future", "at", "saved", "subject")


def take_destinations(given: dict[str, Any]) -> dict[str, Path]:
    """Removes them from the options. None may be an input, or the same file as another."""
    files: dict[str, Path] = {}
    for name, suffixes in _SUFFIXES.items():
        if name not in given:
            continue
        path = check_destination(given.pop(name), suffixes)
        if any(_is_read(path, given[source]) for source in _INPUTS if source in given):
            raise OptionError(f"--{name} {path} would overwrite an input, or become part of one. Give another name.")
        for other, other_path in files.items():
            if other_path.resolve() == path.resolve():
                raise OptionError(f"--{other} and --{name} both name {path}. Give each a file of its own.")
        files[name] = path
    return files


def _is_read(path: Path, source: str) -> bool:
    """Standard input may be a redirected file, and a folder's input is the Parquet files in it."""
    with suppress(OSError, ValueError, RuntimeError):
        if source == "-":
            return os.path.samestat(os.fstat(0), path.stat())
        read = Path(source).expanduser()
        if read.is_dir():
            return path.suffix.lower() == ".parquet" and path.resolve().is_relative_to(read.resolve())
        return path.samefile(read)
    return False
