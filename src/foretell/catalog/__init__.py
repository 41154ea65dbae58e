"""The registry of presets, and the spec parser."""
