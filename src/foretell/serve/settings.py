"""Whom a server answers, and how much it takes on."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TypedDict, final

from foretell.api.options.running import LONGEST_HORIZON, MOST_WORKERS, whole_number
from foretell.core.runtime.threads import cores
from foretell.errors import OptionError

MEGABYTE = 1_000_000
# Larger limits let one request hold a worker, and memory, for longer.
DEFAULT_MAX_BODY = 10  # megabytes
DEFAULT_MAX_HORIZON = 1000  # steps, unless the model was trained for more
MOST_VALUES = 1_000_000  # in an answer: series, steps, targets, and paths or quantiles, multiplied
_LARGEST_BODY = 2000  # megabytes; turns a slip of the finger into a message
_TOKEN = r"[!-~]+"  # what an HTTP header carries unchanged


class ServeKeywords(TypedDict, total=False):
    token: str | None
    max_body: int  # megabytes
    max_horizon: int
    workers: int


@final
@dataclass(frozen=True, kw_only=True)
class Settings:
    token: str | None = field(repr=False)
    body_bytes: int
    horizon: int
    workers: int  # requests that are worked on at once

    @staticmethod
    def of(keywords: ServeKeywords, trained_horizon: int) -> Settings:
        token = keywords.get("token")
        if token is not None and not re.fullmatch(_TOKEN, token):
            raise OptionError("The token must be ASCII letters, digits or punctuation, with no spaces, and not empty.")
        horizon = keywords.get("max_horizon", max(DEFAULT_MAX_HORIZON, trained_horizon))
        megabytes = keywords.get("max_body", DEFAULT_MAX_BODY)
        return Settings(
            token=token,
            body_bytes=MEGABYTE * whole_number("max-body", megabytes, 1, _LARGEST_BODY),
            horizon=whole_number("max-horizon", horizon, 1, LONGEST_HORIZON),
            workers=whole_number("workers", keywords.get("workers", cores()), 1, MOST_WORKERS),
        )
