from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pytest

import foretell as ft
from foretell.catalog import PRESETS, parse, parse_space
from foretell.core.history import History
from foretell.core.model import Model
from foretell.core.spec import Between
from foretell.core.spec.spaces import Choice, settled
from foretell.search.defaults import default_space

HISTORY = History.of(ft.read(ft.demo_data()).panel)


def space_of(model, *fixed):
    return default_space(model, HISTORY, 12, fixed)


@pytest.mark.parametrize("preset", [name for name in PRESETS if "curve" not in name])
def test_every_preset_has_a_space_of_models_that_can_be_pasted(preset):
    rng = np.random.default_rng(0)

    def pick(path, among):
        options = among.options if isinstance(among, Choice) else (among.low, among.high)
        return options[rng.integers(len(options))]

    space = space_of(parse(preset))
    models = {settled(space, pick) for _ in range(20)}
    assert len(models) > 2
    assert all(parse(str(model)) == model for model in models)
    assert str(parse_space(str(space))) == str(space)


def test_what_defines_a_preset_or_was_given_is_left_alone():
    fields = space_of(parse("gru(units=64, training=Training(epochs=5))"), "units", "epochs").fields
    assert (fields["cell"], fields["units"]) == ("gru", 64)
    assert fields["lookback"] == Choice(9, 24, 36, 72)
    assert str(fields["training"]) == "Training(epochs=5, learning_rate=Range(0.0003, 0.01))"


@dataclass(frozen=True, kw_only=True)
class Foreign(Model):
    kind: Literal["a", "b"] = "b"
    damped: bool | None = None
    order: Annotated[int, Between(1, 6)] = 4
    alpha: Annotated[float, Between(0, 1)] = 0.5
    name: str = "x"

    fit = restore = None


def test_another_packages_model_gets_a_space_from_its_annotations():
    assert str(space_of(Foreign(), "transform")) == (
        "Foreign(kind=Choice('b', 'a'), damped=Choice(None, False, True), order=Choice(2, 4), "
        "alpha=Range(0.125, 0.5, log=True))"
    )
