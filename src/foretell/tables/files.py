"""Output files, which appear whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foretell.errors import ForetellError, OptionError

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".xlsx")
PICTURE_SUFFIXES = (".png", ".svg")
PAGE_SUFFIXES = (".html", ".htm")

unfinished: set[Path] = set()  # for a program to remove if it has to exit without unwinding


def check_destination(path: str | os.PathLike[str], suffixes: Collection[str] = TABLE_SUFFIXES) -> Path:
    """Refuses, before any work is done, a path that could not be written. With no suffixes, any will do."""
    path = Path(path).expanduser()
    if suffixes and path.suffix.lower() not in suffixes:
        raise OptionError(f"Cannot write {path}: the extension gives the format. Use one of {', '.join(suffixes)}.")
    with _as_error(path):
        if path.is_dir():
            raise OptionError(f"Cannot write {path}: it is a folder. Give a file name.")
        if not path.parent.is_dir():
            raise OptionError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
        if not _is_writable(path):
            raise OptionError(f"Cannot write {path}: permission denied. Choose another place.")
    return path


@contextmanager
def written_whole(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path with the same extension, which takes the place of `path` if the block ends well."""
    with _as_error(path):
        destination = Path(path).expanduser().resolve()  # a link stays a link
        if destination.exists() and not destination.is_file():
            raise OptionError(f"Cannot write {path}: it is not an ordinary file. Give a file name.")
        temporary = destination.with_name(f".foretell-{os.urandom(6).hex()}{Path(path).suffix}")
        unfinished.add(temporary)
        try:
            yield temporary
            if destination.exists():
                shutil.copymode(destination, temporary)
            temporary.replace(destination)
        finally:
            with suppress(OSError):
                temporary.unlink()
            unfinished.discard(temporary)


def _is_writable(path: Path) -> bool:
    if not os.access(path.resolve().parent, os.W_OK):
        return False
    return not path.exists() or os.access(path, os.W_OK)


@contextmanager
def _as_error(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise ForetellError(f"Cannot write {path}: {cause}. Any file of that name is as it was.") from error
