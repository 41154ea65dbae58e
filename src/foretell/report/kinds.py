"""The kinds of plot. Light enough for `--help` to import."""

from __future__ import annotations

from typing import Literal, TypeAlias, get_args

Kind: TypeAlias = Literal[
    "forecast", "backtest", "errors", "season", "explanation", "importance", "training", "attention", "network"
]
KINDS: tuple[Kind, ...] = get_args(Kind)
CURVE_KINDS = ("curve", "training", "network")
