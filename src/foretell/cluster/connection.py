"""Joining a Ray cluster, or starting one on this machine that talks to no other."""

from __future__ import annotations

import logging
import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from unittest.mock import patch
from urllib.parse import urlsplit

from foretell.errors import ForetellError, OptionError

_ANSWER_SECONDS = 5


@contextmanager
def connected(address: str, cores: int | None = None) -> Iterator[None]:
    """`address` is "local", "auto" or HOST:PORT. A connection that the caller already has is used, and left open."""
    if find_spec("ray") is None:
        raise OptionError("--cluster needs the ray extra. In a checkout of foretell, run: pip install '.[ray]'")
    if address not in ("local", "auto"):
        _check_answers(address)
    import ray

    with ExitStack() as stack:
        stack.enter_context(silenced("ray"))
        if not ray.is_initialized():
            stack.enter_context(private_settings())
            stack.enter_context(_session(address, cores))
        elif address not in ("auto", ray.get_runtime_context().gcs_address):
            raise OptionError("This process is already connected to a Ray cluster. Give cluster='auto' to use it.")
        try:
            yield
        except ray.exceptions.RayError as error:
            cause = str(getattr(error, "cause", error)).strip().splitlines() or [type(error).__name__]
            raise ForetellError(
                f"A job failed on the Ray cluster: {cause[0]} Check that every node has this version of foretell, "
                "and enough memory for --workers jobs."
            ) from error


@contextmanager
def private_settings() -> Iterator[None]:
    """Any Ray node that starts inside this block stays on loopback, and sends nothing anywhere.

    Ray has no options for this. With the dashboard and usage statistics off it still starts their server, which asks
    the clouds' metadata addresses where it is; and its autoscaler serves metrics on every interface.
    """
    from ray._private import node, ray_constants

    with (
        patch.dict(os.environ, {"RAY_USAGE_STATS_ENABLED": "0", ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}),
        # Under `uv run`, Ray would also upload the working folder and build an environment from the network.
        patch.multiple(ray_constants, ENABLE_RAY_CLUSTER=False, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False),
        patch.multiple(node.Node, start_api_server=_skipped, start_monitor=_skipped, start_log_monitor=_skipped),
    ):
        yield


def _skipped(*arguments: object, **keywords: object) -> None:
    pass


@contextmanager
def _session(address: str, cores: int | None) -> Iterator[None]:
    import ray

    own = {"num_cpus": cores, "include_dashboard": False} if address == "local" else {}
    try:
        try:
            context = ray.init(address, log_to_driver=False, **own)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise OptionError(f"--cluster {address}: Ray could not start or connect. It says: {error}") from error
        yield
    finally:
        ray.shutdown()
    if own:  # after a failure, the logs stay
        shutil.rmtree(context.address_info["session_dir"], ignore_errors=True)


@contextmanager
def silenced(name: str) -> Iterator[None]:
    """What goes wrong in Ray is raised, so its log is left out."""
    with patch.multiple(logging.getLogger(name), handlers=[logging.NullHandler()], propagate=False):
        yield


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
