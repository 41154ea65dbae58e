"""The registry of presets, and the spec parser."""

from foretell.catalog.parser import parse
from foretell.catalog.registry import CLASSES, PRESETS, Entry

__all__ = ["CLASSES", "PRESETS", "Entry", "parse"]
