"""The `foretell` command: arguments in, calls to the API, terminal output."""

from __future__ import annotations

import gc
import os
import sys
from typing import NoReturn

from foretell.cli import process

# Imports make a million objects that never die, and the default threshold has them scanned again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main() -> NoReturn:
    process.stop_on_signals()
    # Every job limits BLAS to one thread, so its pool would only cost time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)

    from foretell.cli.commands import run

    process.leave(run(sys.argv[1:]))
