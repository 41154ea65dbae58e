"""Keeps a local Ray to this machine. Ray has no options for that, so this replaces private parts of it.

No dashboard, usage statistics or autoscaler process starts. In Ray those query the clouds' metadata addresses and serve
metrics on every interface, even with the dashboard and statistics turned off. Token authentication stays on, with a
token that lasts for the run. A cluster that users start themselves keeps their settings.
"""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from foretell.core.runtime.process import attributes, environment
from foretell.errors import OptionError

# The releases whose source was read for this file. The ray extra in pyproject.toml allows the same ones.
KNOWN_RELEASES = ("2.61",)
_TOKEN_BYTES = 32  # as long as Ray's own


def check_release() -> None:
    """Another release may keep these names and yet start the same services in another way."""
    import ray

    major, minor, *_ = ray.__version__.split(".")
    if f"{major}.{minor}" not in KNOWN_RELEASES:
        raise _refusal(f"it is not known to work with Ray {ray.__version__}")


@contextmanager
def private_settings() -> Iterator[None]:
    """Any Ray node that starts inside this block stays on loopback, and sends nothing anywhere.

    With the dashboard and usage statistics off, Ray still starts their server, which asks the clouds' metadata
    addresses where it is; and its autoscaler serves metrics on every interface.
    """
    from ray._private import node, ray_constants

    # Under `uv run`, Ray would also upload the working folder and build an environment from the network.
    switches = dict.fromkeys(("ENABLE_RAY_CLUSTER", "RAY_ENABLE_UV_RUN_RUNTIME_ENV"), False)
    services = dict.fromkeys(("start_api_server", "start_monitor", "start_log_monitor"), _skipped)
    _check_has(ray_constants, "ENABLE_RAY_CLUSTERS_ENV_VAR", *switches)
    _check_has(node.Node, *services)
    with (
        # The node's other processes take ENABLE_RAY_CLUSTER from this variable.
        environment(RAY_USAGE_STATS_ENABLED="0", **{ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}),
        attributes(ray_constants, **switches),
        attributes(node.Node, **services),
    ):
        yield


@contextmanager
def own_token() -> Iterator[None]:
    """A token for this run alone. Without one, Ray would write one to the home folder, and print a line to say so."""
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined, unused-ignore]

    loader = AuthenticationTokenLoader.instance()  # it holds on to the first token that it reads
    with environment(RAY_AUTH_TOKEN=secrets.token_hex(_TOKEN_BYTES)):
        loader.reset_cache()
        try:
            yield
        finally:
            loader.reset_cache()


def _skipped(*arguments: object, **keywords: object) -> None:
    """Stands in for a method that would start a service."""


def _check_has(part: object, *names: str) -> None:
    for name in names:
        if not hasattr(part, name):
            raise _refusal(f"this version of Ray has no {name}")


def _refusal(cause: str) -> OptionError:
    return OptionError(
        f"--cluster: Ray was not started, since foretell's way of keeping it to this machine may not hold: {cause}. "
        "In a checkout of foretell, run: pip install '.[ray]'"
    )
