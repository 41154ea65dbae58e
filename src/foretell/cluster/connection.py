"""Joining a Ray cluster, or starting one on this machine that talks to no other."""

from __future__ import annotations

import faulthandler
import logging
import os
import shutil
import signal
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlsplit

from foretell.cluster.isolation import check_release, own_token, private_settings
from foretell.core.runtime.extras import require_extra
from foretell.core.runtime.process import attributes, environment, shared, warnings_ignored
from foretell.errors import ForetellError, OptionError

_ANSWER_SECONDS = 5  # ample for a head node that is up, and short to wait for one that is not


@contextmanager
def connected(address: str, cores: int | None = None) -> Iterator[None]:
    """`address` is "local", "auto" or HOST:PORT. A connection that the caller already has is used, and left open."""
    require_extra("ray", "ray", needed_by="--cluster")
    if address not in ("local", "auto"):
        _check_answers(address)
    import ray

    was_connected = ray.is_initialized()
    with _connection(address, cores):
        if was_connected and address not in ("auto", ray.get_runtime_context().gcs_address):
            raise OptionError("This process is already connected to a Ray cluster. Give cluster='auto' to use it.")
        try:
            yield
        except ray.exceptions.RayError as error:
            raise ForetellError(
                f"A job failed on the Ray cluster: {_cause(error)} Check that every node has this version of foretell, "
                "and enough memory for --workers jobs."
            ) from error


@contextmanager
def silenced(name: str) -> Iterator[None]:
    """What goes wrong in Ray is raised, so its log is left out. Blocks that may overlap must share it."""
    with attributes(logging.getLogger(name), handlers=[logging.NullHandler()], propagate=False):
        yield


@shared
@contextmanager
def _connection(address: str, cores: int | None) -> Iterator[None]:
    """A process has one connection, so calls that overlap share it."""
    import ray

    with silenced("ray"):
        if ray.is_initialized():
            yield
        elif address == "local":
            check_release()
            with own_token(), _session(address, num_cpus=cores, include_dashboard=False) as folder:
                yield
            shutil.rmtree(folder, ignore_errors=True)  # after a failure, the logs stay
        else:
            with _session(address):
                yield


@contextmanager
def _session(address: str, **options: Any) -> Iterator[str]:
    """Connects for the length of the block, and gives the folder of Ray's logs."""
    import ray

    with private_settings(), ExitStack() as stack:
        stack.callback(ray.shutdown)
        try:
            # JAX warns of every fork, but each of Ray's goes straight on to start another program.
            with _hooks_kept(), warnings_ignored("subprocess"):
                context = ray.init(
                    address, log_to_driver=False, logging_level=logging.getLogger("ray").level, **options
                )
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise OptionError(f"--cluster {address}: Ray could not start or connect. It says: {error}") from error
        yield context.address_info["session_dir"]


@contextmanager
def _hooks_kept() -> Iterator[None]:
    """`ray.init` takes over SIGTERM, `breakpoint()` and the report of a crash, and never hands them back."""
    on_terminate = signal.getsignal(signal.SIGTERM)
    reported_faults = faulthandler.is_enabled()
    try:
        with environment(PYTHONBREAKPOINT=os.environ.get("PYTHONBREAKPOINT")):
            yield
    finally:
        # It is None for a handler that was not set from Python, and Ray leaves it alone off the main thread.
        if on_terminate is not None and signal.getsignal(signal.SIGTERM) is not on_terminate:
            signal.signal(signal.SIGTERM, on_terminate)
        if not reported_faults:
            faulthandler.disable()


def _cause(error: Exception) -> str:
    """The first line of what the job itself raised."""
    lines = str(getattr(error, "cause", error)).strip().splitlines()
    return lines[0] if lines else type(error).__name__


def _check_answers(address: str) -> None:
    """Ray itself would try a dead address for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port) or parts.netloc != address:
            raise ValueError(address)
        socket.create_connection((parts.hostname, parts.port), _ANSWER_SECONDS).close()
    except ValueError:
        raise OptionError(f"--cluster {address!r} must be 'local', 'auto', or the head node as HOST:PORT.") from None
    except OSError as error:
        raise OptionError(
            f"--cluster {address}: nothing answers there ({error.strerror or error}). Start it, or give 'local'."
        ) from None
