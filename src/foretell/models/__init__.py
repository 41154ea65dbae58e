"""One file a model."""

import foretell.nn  # noqa: F401 (its settings must precede any import of JAX)
