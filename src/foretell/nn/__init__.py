"""Layers, losses and the training loop: arrays only, no dates or tables."""

import os
import sys

# JAX reads this when it first meets a GPU, and would otherwise take three quarters of its memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# Loading a compiled program logs a false error about CPU features (jax-ml/jax 38445). XLA reads this level once.
if "jaxlib" not in sys.modules:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
