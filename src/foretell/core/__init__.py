"""The types that every other package speaks in. NumPy only, so that importing them is quick."""
