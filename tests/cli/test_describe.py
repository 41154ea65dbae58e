from pathlib import Path

import numpy as np
import pytest

import foretell as ft
from foretell.catalog import PRESETS

SMALL = 'MLP(hidden=(8, 8), lookback=2, training=Training(loss="mse"))'


def test_the_layer_table_counts_weights_and_biases():
    layers = ft.describe(SMALL).frame
    assert list(layers["output"]) == [(2, 1), (8,), (8,), (1,)]
    assert list(layers["parameters"]) == [0, 2 * 8 + 8, 8 * 8 + 8, 8 + 1]
    wider = ft.describe(SMALL, horizon=3, targets=2, inputs=1).frame
    assert list(wider["parameters"]) == [0, 6 * 8 + 8, 8 * 8 + 8, 8 * 6 + 6]


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_is_described_by_a_spec_that_makes_it(foretell, preset):
    ran = foretell("describe", preset)
    assert ran.status == 0, ran.err
    assert ft.catalog.parse(ran.out.splitlines()[0]) == PRESETS[preset].make()
    assert ("parameters" in ran.out) != ("no network" in ran.out)


def test_networks_inside_other_models_are_found():
    inner = ft.catalog.parse(SMALL)
    ensemble = ft.Ensemble(members=(ft.Prepared(model=inner, transform="log"), ft.Theta()))
    assert [network.parameters for network in ft.describe(ensemble).networks] == [105]


def test_one_layer_is_printed_in_full(foretell):
    out = foretell("describe", SMALL, "--layer", "hidden.1", "--diagram", "net.svg").out
    printed = out.split("hidden.1.weight (8, 8)")[1].split("hidden.1.bias")[0].replace("[", " ").replace("]", " ")
    assert (np.array(printed.split(), np.float32) == ft.describe(SMALL).weights()["hidden.1.weight"].ravel()).all()
    assert "hidden.0.weight" not in out
    assert "hidden.1" in Path("net.svg").read_text(encoding="utf-8")
    assert "'hidden.0'" in foretell("describe", SMALL, "--layer", "hidden0").err


def test_a_saved_model_shows_its_own_weights_and_columns(foretell):
    forecaster = ft.fit("air.csv", 6, model="pretrained", calibrate=False)
    forecaster.save("m.foretell")
    assert repr(ft.describe("m.foretell")) == repr(ft.describe(forecaster))
    assert "'passengers', 6 months ahead" in foretell("describe", "m.foretell").out
    assert foretell("describe", "m.foretell", "--horizon", "2").status == 2
