"""Regression of y on x."""

import foretell.nn  # noqa: F401 (its settings must precede any import of JAX)
