"""A private cache of compiled programs on disk. Whatever goes wrong with it only costs a compile."""

from __future__ import annotations

import contextlib
import hashlib
import tempfile
from pathlib import Path

from foretell.core.runtime.cache import cache_folder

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
    return cache_folder("compiled") / _digest(key).hex()


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
