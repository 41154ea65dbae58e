"""A folder for each family of models, and a file for each model."""

import foretell.nn  # noqa: F401 (its settings must precede any import of JAX)
