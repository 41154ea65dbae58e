"""A private cache of compiled programs on disk. Whatever goes wrong with it only costs a compile."""

from __future__ import annotations

import contextlib
import hashlib
import os
import stat
import tempfile
from pathlib import Path

import platformdirs

MOST_FILES = 800  # bounds the disk space; the oldest go first, and cost a compile if they are needed again
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def read(key: bytes) -> bytes | None:
    """What was written under this key, unless it is gone or damaged."""
    try:
        stored = _path(key).read_bytes()
    except OSError:
        return None
    checksum = stored[:_CHECKSUM_BYTES]
    content = stored[_CHECKSUM_BYTES:]
    return content if checksum == _digest(content) else None


def write(key: bytes, content: bytes) -> None:
    """Another process sees the whole entry or none of it."""
    with contextlib.suppress(OSError):
        path = _path(key)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(_digest(content) + content)
        Path(file.name).replace(path)
        oldest_first = sorted(path.parent.iterdir(), key=lambda entry: entry.stat().st_mtime)
        for stale in oldest_first[:-MOST_FILES]:
            stale.unlink()


def _path(key: bytes) -> Path:
    """The cache holds code, so a folder that is open to anyone else is not used."""
    folder = Path(os.environ.get("FORETELL_CACHE") or platformdirs.user_cache_path("foretell")) / "compiled"
    folder.mkdir(mode=stat.S_IRWXU, parents=True, exist_ok=True)
    if not _is_private(folder):
        raise PermissionError(folder)
    return folder / _digest(key).hex()


def _is_private(folder: Path) -> bool:
    if not hasattr(os, "getuid"):  # Windows has no owner or mode to read here
        return True
    status = folder.stat()
    return status.st_uid == os.getuid() and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
