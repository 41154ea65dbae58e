"""Models that other installed packages register, by an entry point in the group `foretell.models`.

A name in a spec or a saved file can only choose among these. It never says what to import.
"""

from __future__ import annotations

import inspect
from functools import cache
from typing import TYPE_CHECKING, Any, final

from foretell.catalog.registry import Source
from foretell.core.spec import Spec
from foretell.errors import OptionError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "foretell.models"


@final
class Plugin(Source):
    """The entry point's name is the preset, and its object a class or a ready-made model."""

    def __init__(self, point: EntryPoint) -> None:
        super().__init__(point.value.replace(":", "."), point.name, {})
        self.package = point.dist.name if point.dist else point.module
        self._point = point

    @property
    def is_ready_made(self) -> bool:
        return isinstance(self.load(), Spec)

    @property
    def summary(self) -> str:
        """One that is broken says so, and leaves the rest of the list readable."""
        try:
            docstring = inspect.getdoc(self.load()) or ""
        except OptionError as error:
            return str(error)
        first_line, _, _ = docstring.partition("\n")
        return f"{first_line} From {self.package}."

    def load(self) -> Any:
        origin = f"The model {self.preset!r} of the package {self.package}"
        try:
            found = self._point.load()
        except Exception as error:  # another package's code may fail in any way
            raise OptionError(f"{origin} cannot be imported ({type(error).__name__}: {error}).") from error
        if not (isinstance(found, Spec) or (isinstance(found, type) and issubclass(found, Spec))):
            raise OptionError(f"{origin} is not one: {self._point.value} must subclass foretell.core.model.Model.")
        return found


@cache
def plugins() -> tuple[Plugin, ...]:
    """Finding them reads every installed package's metadata, so it waits until a name is not one of foretell's."""
    from importlib.metadata import entry_points

    return tuple(map(Plugin, sorted(entry_points(group=GROUP), key=lambda point: (point.name, point.value))))
