"""Layers, losses and the training loop: arrays only, no dates or tables."""

import os

# JAX reads this when it first meets a GPU, and would otherwise take three quarters of its memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
