"""A preset for deterministic signals, such as a laser's intensity or a simulation's output."""

from __future__ import annotations

from foretell.core.model import Model
from foretell.models.neural.mlp import MLP
from foretell.models.wrappers.prepared import Prepared
from foretell.nn.training import Training

# A small smooth network learns one step of the rule. The loss over a roll-out teaches it to recover from its own
# errors, and the median of several networks outlasts those that stray.
DYNAMICS: Model = Prepared(
    model=MLP(
        hidden=(64, 64),
        activation="tanh",
        lookback=32,
        scaler="standard",
        strategy="recursive",
        networks=8,
        training=Training(loss="mae", rollout=12, steps=3000, batch_size=32, learning_rate=5e-3, clip=1.0),
    ),
    transform="sqrt",
)
