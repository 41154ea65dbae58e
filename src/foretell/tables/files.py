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
_PRIVATE = 0o600
_ACCESS_LIST = "system.posix_acl_access"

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
    """A temporary path with the same extension, which takes the place of `path` if the block ends well.

    A file that is replaced keeps its owner, its group and its permissions.
    """
    with _as_error(path):
        destination = Path(path).expanduser().resolve()  # a link stays a link
        if destination.exists() and not destination.is_file():
            raise OptionError(f"Cannot write {path}: it is not an ordinary file. Give a file name.")
        temporary = destination.with_name(f".foretell-{os.urandom(6).hex()}{Path(path).suffix}")
        unfinished.add(temporary)
        try:
            if destination.exists():
                temporary.touch(_PRIVATE, exist_ok=False)
            yield temporary
            _put_in_place(temporary, destination)
        finally:
            with suppress(OSError):
                temporary.unlink()
            unfinished.discard(temporary)


def _put_in_place(temporary: Path, destination: Path) -> None:
    if destination.exists():
        if not _takes_owner(temporary, destination):
            _overwrite(temporary, destination)
            return
        _copy_access_list(destination, temporary)
        shutil.copymode(destination, temporary)
    temporary.replace(destination)


def _takes_owner(temporary: Path, destination: Path) -> bool:
    """Only root may give a file to another user, or to a group that the writer is not in."""
    old = destination.stat()
    new = temporary.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            shutil.chown(temporary, old.st_uid, old.st_gid)
        except OSError:
            return False
    return True


def _overwrite(temporary: Path, destination: Path) -> None:
    """The one way to keep another user's file theirs. Unlike a rename, it can be cut short."""
    try:
        shutil.copyfile(temporary, destination)
    except OSError as error:
        raise ForetellError(f"Cannot write {destination}: {error.strerror}. It may be cut short.") from error


def _copy_access_list(old: Path, new: Path) -> None:
    """On Linux. Without it, the group would get what the list gave to others, or the folder's list would apply."""
    if not hasattr(os, "setxattr"):
        return
    with suppress(OSError):  # there is none
        os.removexattr(new, _ACCESS_LIST)
    with suppress(OSError):
        os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))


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
