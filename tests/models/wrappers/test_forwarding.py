"""A wrapper must not hide any part of the model inside it."""

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.core.model import Fitted
from foretell.models.wrappers import Wrapped

WRAPPERS = [ft.Prepared, ft.Regressed]


def two_targets():
    air = ft.demo_data()
    return air.assign(freight=air["passengers"] * 2, x=np.random.default_rng(0).normal(size=len(air)))


def test_every_member_of_a_fitted_model_is_forwarded():
    assert {name for name in vars(Fitted) if not name.startswith("_")} <= vars(Wrapped).keys()


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_an_ensemble_inside_learns_its_weights(wrapper):
    ensemble = ft.Ensemble(members=(ft.Naive(), ft.Theta()))
    bare = ft.fit(two_targets(), 12, model=ensemble, target=["passengers", "freight"])
    wrapped = ft.fit(two_targets(), 12, model=wrapper(model=ensemble), target=["passengers", "freight"])
    assert bare.weights["theta"] > 0.8
    assert wrapped.weights["theta"] == pytest.approx(bare.weights["theta"], abs=0.05)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_network_inside_is_trained_afresh_for_its_epochs(wrapper):
    network = ft.MLP(hidden=(4,), training=ft.Training(epochs=2))
    table = pd.DataFrame({"y": np.sin(np.arange(80))})
    (card,) = ft.fit(table, 2, model=wrapper(model=network)).networks
    assert len(card.epochs["loss"]) == 2
