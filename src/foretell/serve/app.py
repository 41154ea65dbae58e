"""The routes."""

from __future__ import annotations

from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from foretell.api.forecaster import Forecaster
from foretell.errors import ForetellError, counted, listed
from foretell.serve.answering import answer
from foretell.serve.bodies import Answer, Health, Question, Refusal, explained
from foretell.serve.gate import OPEN_PATH, Gate
from foretell.serve.settings import MOST_VALUES, Settings
from foretell.tables.options import NO_COLUMN


def application(forecaster: Forecaster, settings: Settings) -> FastAPI:
    app = FastAPI(
        title="foretell",
        version=version("foretell"),
        description=_description(forecaster, settings),
        # These two pages would run scripts from another site.
        docs_url=None,
        redoc_url=None,
        exception_handlers={ForetellError: _refused, RequestValidationError: _refused},
    )
    app.add_middleware(Gate, settings=settings)
    refusals: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refusal, "description": "A request that is refused"}}
    described_token = [] if settings.token is None else [Depends(HTTPBearer(auto_error=False))]  # the gate checks it

    @app.post("/predict", response_model=Answer, responses=refusals, dependencies=described_token)
    def predict(question: Question) -> Response:
        """Forecasts from the end of `data`."""
        return Response(answer(forecaster, question, settings), media_type="application/json")

    @app.get(OPEN_PATH)
    async def health() -> Health:
        """Answers once the model is warm, and also while every worker is busy."""
        return Health()

    return app


async def _refused(request: Request, error: Exception) -> Response:
    message = explained(error.errors()[0]) if isinstance(error, RequestValidationError) else str(error)
    printable = message.encode(errors="backslashreplace").decode()  # JSON can carry half of a surrogate pair
    return JSONResponse({"detail": printable}, HTTPStatus.UNPROCESSABLE_ENTITY)


def _description(forecaster: Forecaster, settings: Settings) -> str:
    layout = forecaster.layout
    columns = [*layout.options.roles.columns] or layout.schema.targets
    return (
        f"Forecasts {listed(layout.schema.targets)}, {counted(forecaster.horizon, layout.calendar.period)} ahead, from "
        f"the columns {listed((name for name in columns if name != NO_COLUMN), len(columns))}. A body may have "
        f"{settings.body_bytes:,} bytes, a horizon {settings.horizon:,} steps, and an answer {MOST_VALUES:,} values."
    )
