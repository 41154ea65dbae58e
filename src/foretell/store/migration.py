"""Brings the content of a file of an earlier format up to the current one.

What a model learned is left as it is: each model's `restore` reads every form in which it has been saved.
"""

from __future__ import annotations

from foretell.core.model import State
from foretell.predict.experience import Experience
from foretell.predict.sums.dependence import Dependence


def migrated(state: State, version: int) -> State:
    for migration in (_from_version_1, _from_version_2)[version - 1 :]:
        state = migration(state)
    return state


def _from_version_1(state: State) -> State:
    """It kept neither the output options nor what it was trained on, beyond the horizon."""
    return state | {"output": {}, "experience": Experience.of_horizon(state["horizon"]).state()}


def _from_version_2(state: State) -> State:
    """It kept a calibration of totals, and nothing of how its errors moved together."""
    prior = Dependence.prior(len(state["columns"]["schema"]["targets"]))
    return state | {"calibration": {"steps": state["calibration"]["steps"]}, "dependence": prior.state()}
