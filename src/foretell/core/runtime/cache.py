"""Where foretell keeps what it can make again."""

from __future__ import annotations

import os
import stat
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    """It may hold code, so one that is open to anyone else raises PermissionError."""
    folder = Path(os.environ.get("FORETELL_CACHE") or platformdirs.user_cache_path("foretell")) / name
    folder.mkdir(mode=stat.S_IRWXU, parents=True, exist_ok=True)
    if not _is_private(folder):
        raise PermissionError(folder)
    return folder


def _is_private(folder: Path) -> bool:
    if not hasattr(os, "getuid"):  # Windows has no owner or mode to read here
        return True
    status = folder.stat()
    return status.st_uid == os.getuid() and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
