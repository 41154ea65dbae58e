"""What a name given as DATA stands for: a file, a pattern of files or a URL. Light enough for `--help` to import."""

from __future__ import annotations

import glob
import os
import re
from fnmatch import fnmatch
from pathlib import Path

STANDARD_INPUT = "-"

_URL = re.compile(r"(?:jdbc:)?(?P<scheme>[a-z]\w+)(?:\+\w+)?://(?P<rest>.*)", re.DOTALL | re.IGNORECASE)
_WILDCARD = re.compile(r"[*?\[]")
_LOCK_FILE = "~$"  # Excel keeps one beside each workbook that is open


def split_url(name: object) -> tuple[str, str] | None:
    """The scheme, without the driver that SQLAlchemy or JDBC adds to it, and what follows; None if it is no URL."""
    found = _URL.fullmatch(name) if isinstance(name, str) else None
    return (found["scheme"].lower(), found["rest"]) if found else None


def sqlite_file(name: object) -> str | None:
    """As in SQLAlchemy, sqlite:///a.db is a relative path and sqlite:////a.db an absolute one."""
    scheme, rest = split_url(name) or ("", "")
    if scheme != "sqlite":
        return None
    return re.sub(r"\?\w+=.*", "", rest.removeprefix("/"))


def relative_to(folder: Path, name: str) -> str:
    """A name that was written from the point of view of `folder`, from that of the working folder."""
    database = sqlite_file(name)
    if database:
        return f"sqlite:///{relative_to(folder, database)}"
    if name == STANDARD_INPUT or split_url(name) or name.startswith("~"):
        return name
    return str(folder / name)


def is_pattern(name: str) -> bool:
    """A file that exists is never taken for one, whatever is in its name."""
    has_wildcard = _WILDCARD.search(name) is not None
    return has_wildcard and not split_url(name) and not _exists(name)


def matching_files(pattern: str) -> list[Path]:
    """In the order of their names, with numbers in them compared as numbers."""
    folder, rest = _split_pattern(pattern)
    for reading in _readings(rest):
        names = glob.glob(reading, root_dir=folder, recursive=True)  # noqa: PTH207 (Path.glob takes hidden files too)
        paths = [folder / name for name in sorted(names, key=_natural_order)]
        files = [path for path in paths if path.is_file() and not path.name.startswith(_LOCK_FILE)]
        if files:
            return files
    return []


def would_match(pattern: str, path: Path) -> bool:
    """Whether the pattern would find this file, which need not exist yet."""
    folder, rest = _split_pattern(pattern)
    if not path.resolve().is_relative_to(folder.resolve()):
        return False
    parts = path.resolve().relative_to(folder.resolve()).parts
    return any(_parts_match(Path(reading).parts, parts) for reading in _readings(rest))


def _exists(name: str | Path) -> bool:
    return os.path.lexists(os.path.expanduser(name))  # noqa: PTH111 (Path raises on odd names)


def _split_pattern(pattern: str) -> tuple[Path, str]:
    """The deepest folder that exists as it is written, and the pattern inside it."""
    path = Path(os.path.expanduser(pattern))  # noqa: PTH111
    folder = next(filter(_exists, path.parents), Path(path.anchor))
    return folder, str(path.relative_to(folder))


def _readings(pattern: str) -> list[str]:
    """Brackets may be part of the names, as in "sales [final] *.csv", or else a choice of characters."""
    return list(dict.fromkeys([pattern.replace("[", "[[]"), pattern]))


def _parts_match(pattern: tuple[str, ...], parts: tuple[str, ...]) -> bool:
    if not pattern or not parts:
        return not pattern and not parts
    if pattern[0] == "**":
        return any(_parts_match(pattern[1:], parts[skipped:]) for skipped in range(len(parts) + 1))
    return fnmatch(parts[0], pattern[0]) and _parts_match(pattern[1:], parts[1:])


def _natural_order(name: str) -> list[str | int]:
    return [int(piece) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]
