"""A private cache of compiled programs on disk. Whatever goes wrong with it only costs a compile.

JAX's own cache is a global setting that belongs to the caller, and its writes are not atomic, so it is not used.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

import platformdirs

MOST_FILES = 800
_DIGEST = hashlib.sha256().digest_size


def digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def read(key: bytes) -> bytes | None:
    with contextlib.suppress(OSError):
        stored = _path(key).read_bytes()
        if stored[:_DIGEST] == digest(stored[_DIGEST:]):
            return stored[_DIGEST:]
    return None


def write(key: bytes, content: bytes) -> None:
    with contextlib.suppress(OSError):
        path = _path(key)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(digest(content) + content)
        Path(file.name).replace(path)
        for stale in sorted(path.parent.iterdir(), key=lambda each: each.stat().st_mtime)[:-MOST_FILES]:
            stale.unlink()


def _path(key: bytes) -> Path:
    """The cache holds code, so a folder that anyone else can write to is not used."""
    folder = Path(os.environ.get("FORETELL_CACHE") or platformdirs.user_cache_path("foretell")) / "compiled"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o077):
        raise PermissionError(folder)
    return folder / digest(key).hex()
