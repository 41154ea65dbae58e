"""What a request must pass before its body is parsed: who sent it, its size, and its turn."""

from __future__ import annotations

import asyncio
import secrets
from http import HTTPStatus
from typing import final

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foretell.serve.listening import is_loopback
from foretell.serve.settings import Settings

BODY_SECONDS = 30  # for a body to arrive; a client that stalls would otherwise hold up the server's end for ever
OPEN_PATH = "/health"  # a load balancer's probe has no token, and may use any name for the host


@final
class Gate:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._turns = asyncio.Semaphore(settings.workers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            if scope["path"].removeprefix(scope.get("root_path", "")) != OPEN_PATH:
                self._check_sender(request)
            body = await self._body(request)
        except ClientDisconnect:
            return None
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send)

        async def replay() -> Message:
            return {"type": "http.request", "body": body}

        if request.method != "POST":
            return await self._app(scope, replay, send)
        answer: list[Message] = []

        async def hold(message: Message) -> None:
            answer.append(message)

        # A parsed body takes many times its size, so the wait comes first. A slow reader must not hold a turn.
        async with self._turns:
            await self._app(scope, replay, hold)
        for message in answer:
            await send(message)
        return None

    def _check_sender(self, request: Request) -> None:
        token = self._settings.token
        if token is None:
            # A web page can point its own name at this machine, and a browser would then let it read the answers.
            if not is_loopback(_host_name(request.headers.get("host", "localhost"))):
                raise HTTPException(
                    HTTPStatus.FORBIDDEN, "Without a token, this server answers only at localhost or 127.0.0.1."
                )
            return
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(given.strip().encode(), token.encode()):
            raise HTTPException(
                HTTPStatus.UNAUTHORIZED,
                "Send the server's token in the header `Authorization: Bearer TOKEN`.",
                {"WWW-Authenticate": "Bearer"},
            )

    async def _body(self, request: Request) -> bytes:
        self._check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self._check_size(len(body))  # a body in chunks states no length
        except TimeoutError:
            raise HTTPException(
                HTTPStatus.REQUEST_TIMEOUT, f"The body did not arrive within {BODY_SECONDS} seconds."
            ) from None
        return bytes(body)

    def _check_size(self, size: int) -> None:
        limit = self._settings.body_bytes
        if size > limit:
            raise HTTPException(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"The body is over the limit of {limit:,} bytes. Send fewer series at a time, or raise --max-body.",
            )


def _host_name(header: str) -> str:
    """Without the port, or the brackets of an IPv6 address."""
    if header.startswith("["):
        name, _, _ = header.removeprefix("[").partition("]")
    else:
        name, _, _ = header.partition(":")
    return name
