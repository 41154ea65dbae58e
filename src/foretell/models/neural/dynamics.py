"""A preset for deterministic signals, such as a laser's intensity or a simulation's output."""

from __future__ import annotations

from foretell.core.model import Model
from foretell.models.neural.mlp import MLP
from foretell.models.wrappers.prepared import Prepared
from foretell.nn.training import Training


def _dynamics(lookback: int, rollout: int) -> Model:
    """A small smooth network learns one step of the rule.

    The loss over a roll-out teaches it to recover from its own errors, and the median of several networks outlasts
    those that stray.
    """
    training = Training(loss="mae", rollout=rollout, steps=3000, batch_size=32, learning_rate=5e-3, clip=1.0)
    network = MLP(
        hidden=(64, 64),
        activation="tanh",
        lookback=lookback,
        scaler="standard",
        strategy="recursive",
        networks=8,
        training=training,
    )
    return Prepared(model=network, transform="sqrt")


DYNAMICS = _dynamics(lookback=32, rollout=12)
# Where errors double every step or two, as in the logistic map, older values and later steps are only noise.
FAST_DYNAMICS = _dynamics(lookback=8, rollout=2)
