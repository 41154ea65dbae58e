"""The libraries that only an extra installs."""

from __future__ import annotations

from importlib.util import find_spec

from foretell.errors import OptionError


def require_extra(extra: str, *modules: str, needed_by: str) -> None:
    """Refuses, with the way to install the extra, unless its modules are there. None of them is imported."""
    if not all(map(find_spec, modules)):
        raise OptionError(
            f"{needed_by} needs the {extra} extra. In a checkout of foretell, run: pip install '.[{extra}]'"
        )
