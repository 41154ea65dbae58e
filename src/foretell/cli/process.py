"""How the process ends: at once, and with no file half written."""

from __future__ import annotations

import gc
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from foretell.tables.files import unfinished

_STOPS = (signal.SIGINT, signal.SIGTERM)
_ENDED_BY_SIGNAL = 128  # plus the signal's number is the exit status, as shells have it
_USUAL_THRESHOLDS = gc.get_threshold()  # read on import, which is before `main` raises them
_STDERR = 2  # the descriptor, since another thread may hold the lock of sys.stderr
_CLEAR_BAR_AND_SHOW_CURSOR = b"\r\x1b[2K\x1b[?25h"


def stop_on_signals() -> None:
    """Python handles a signal only once the main thread is back from XLA, so a thread of its own listens."""
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.detach())
    for number in _STOPS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as a shell leaves it for a job in the background
            # An exception could land in an import or a destructor, which would print it and carry on.
            signal.signal(number, lambda *_: None)
    threading.Thread(target=_listen, args=(listener,), daemon=True).start()


def become_server() -> None:
    """Leaves signals to the server, which finishes its requests before it stops, and collects garbage often again."""
    signal.set_wakeup_fd(-1)
    gc.collect()
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS)


def leave(status: int) -> NoReturn:
    """Exits without waiting for worker threads, or for the interpreter to take its libraries apart."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


def _listen(listener: socket.socket) -> None:
    number = 0
    while number not in _STOPS:
        (number,) = listener.recv(1)
    try:
        for path in list(unfinished):
            with suppress(OSError):
                path.unlink()
        _end_children()
        if os.isatty(_STDERR):
            os.write(_STDERR, _CLEAR_BAR_AND_SHOW_CURSOR)
    finally:
        os._exit(_ENDED_BY_SIGNAL + number)


def _end_children() -> None:
    """Only Ray starts any, and it brings psutil. Left to themselves, its agents would stay for another minute."""
    psutil = sys.modules.get("psutil")
    if psutil:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
