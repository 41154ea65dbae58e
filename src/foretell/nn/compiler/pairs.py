"""Two CPU devices that run one program side by side, each on a core.

XLA shares a large matrix product among cores, but not a recurrent layer's many small ones. Half a batch each does.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, final

from jaxlib.xla_client import make_cpu_client

from foretell.core.runtime.process import environment
from foretell.nn.compiler.settings import find_device, quiet_log

AXIS = "pair"  # along which a program on a pair tells its two runs apart, and adds up their results


@final
class Pair(NamedTuple):
    first: Any
    second: Any


_idle: list[Pair] = []
_lending = threading.Lock()


@contextmanager
def cpu_pair() -> Iterator[Pair]:
    """A pair that no other thread has, since a client runs one program at a time if its devices talk to each other."""
    with _lending:
        pair = _idle.pop() if _idle else _new_pair()
    try:
        yield pair
    finally:
        _idle.append(pair)


def _new_pair() -> Pair:
    """With a client of its own, so that the caller's JAX keeps its devices."""
    find_device("cpu")  # which must start first, or it might get as few threads
    with environment(PJRT_NPROC="2"), quiet_log():  # or each pair would have a thread for every core
        return Pair(*make_cpu_client(num_devices=2).devices())
