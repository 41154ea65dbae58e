"""The server's address."""

from __future__ import annotations

import ipaddress
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from foretell.api.options.running import whole_number
from foretell.errors import OptionError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
_LAST_PORT = 65_535


def is_loopback(host: str) -> bool:
    """By how it is written, since whoever owns a name decides where it leads."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@contextmanager
def bound(host: str, port: int, has_token: bool) -> Iterator[socket.socket]:
    """A socket that holds the port but does not listen yet, so that no client waits on a model that is still cold."""
    port = whole_number("port", port, 0, _LAST_PORT)
    if not (has_token or is_loopback(host)):
        raise OptionError(
            f"--host {host!r} would let other machines in, so it needs a token. Set FORETELL_TOKEN to a long random "
            "text, which clients send as `Authorization: Bearer TOKEN`, or leave out --host."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio turns off Nagle's delay only on a socket that names its protocol.
    with socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        if os.name == "posix":  # lets a restart have the port at once; on Windows it would let anyone take it
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with _as_error(host, port):
            listener.bind((host, port))
        yield listener


def listen(listener: socket.socket, backlog: int) -> str:
    """Lets clients connect, and gives the URL."""
    host, port, *_ = listener.getsockname()
    with _as_error(host, port):  # another server may have been warming up on the same port
        listener.listen(backlog)
    return f"http://[{host}]:{port}" if listener.family == socket.AF_INET6 else f"http://{host}:{port}"


@contextmanager
def _as_error(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OptionError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Give another --host or --port."
        ) from None
