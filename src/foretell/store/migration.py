"""Brings the content of a file of an earlier format up to the current one.

What a model learned is left as it is: each model's `restore` reads every form in which it has been saved.
"""

from __future__ import annotations

from foretell.core.model import State
from foretell.predict.experience import Experience


def from_version_1(state: State) -> State:
    """It kept neither the output options nor what it was trained on, beyond the horizon."""
    return state | {"output": {}, "experience": Experience.of_horizon(state["horizon"]).state()}
