"""The registry of presets, other packages' models, and the spec parser."""

from foretell.catalog.parser import parse, parse_space, presets
from foretell.catalog.registry import CLASSES, PRESETS, Entry

__all__ = ["CLASSES", "PRESETS", "Entry", "parse", "parse_space", "presets"]
