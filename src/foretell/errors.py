"""What foretell raises when the cause is the user's to fix. The command prints the message and exits with 2."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from typing import SupportsInt


class ForetellError(ValueError):
    """Input or options that cannot be used. The message gives the place, the cause and the remedy."""


class DataError(ForetellError):
    """A table that cannot be read, or not in only one way."""


class OptionError(ForetellError):
    """An option or a model spec that cannot be honoured."""


class ModelFileError(ForetellError):
    """A saved model that is cut short, foreign or of a newer format."""


class TrainingError(ForetellError):
    """Training that diverged, or had nothing to learn from."""


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names quoted for a message, with a count in place of those past the first few."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def counted(count: SupportsInt, noun: str) -> str:
    if int(count) == 1 or noun.endswith("series"):
        return f"{int(count):,} {noun}"
    return f"{int(count):,} {noun}s"


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence, with a space before it, that offers the nearest choice; empty if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
