"""A saved model behind HTTP. Importing this needs no extra, and calling it needs `serve`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Unpack

from foretell.api.forecaster import Forecaster
from foretell.api.options.keywords import check_keywords
from foretell.core.runtime.extras import require_extra
from foretell.serve.listening import DEFAULT_HOST, DEFAULT_PORT, bound, listen
from foretell.serve.settings import ServeKeywords, Settings

if TYPE_CHECKING:
    from fastapi import FastAPI

__all__ = ["create_app", "serve"]

MOST_CONNECTIONS = 512  # each may hold a body in memory while it waits; any more are answered 503


def create_app(forecaster: Forecaster, **keywords: Unpack[ServeKeywords]) -> FastAPI:
    """The application, already warm, for an ASGI server of your own."""
    return _warm_app(forecaster, _settings(forecaster, keywords))


def serve(
    forecaster: Forecaster,
    *,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    ready: Callable[[str], object] | None = None,
    **keywords: Unpack[ServeKeywords],
) -> None:
    """Answers until SIGINT or SIGTERM, and then finishes the requests that it has. `ready` is called with its URL."""
    settings = _settings(forecaster, keywords)
    import uvicorn

    with bound(host, port, has_token=settings.token is not None) as listener:
        app = _warm_app(forecaster, settings)
        config = uvicorn.Config(
            app,
            log_config=None,  # the process's logging stays as it is, so only warnings and errors show
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            limit_concurrency=MOST_CONNECTIONS,
        )
        server = uvicorn.Server(config)
        with server.capture_signals():  # from before anyone is told to connect
            url = listen(listener, config.backlog)
            if ready is not None:
                ready(url)
            server.run([listener])


def _settings(forecaster: Forecaster, keywords: Any) -> Settings:
    check_keywords(keywords, ServeKeywords)
    require_extra("serve", "fastapi", "uvicorn", needed_by="Serving")
    return Settings.of(keywords, forecaster.horizon)


def _warm_app(forecaster: Forecaster, settings: Settings) -> FastAPI:
    from foretell.serve.app import application
    from foretell.serve.warming import warm

    warm(forecaster, settings)
    return application(forecaster, settings)
