from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.auto.candidates import candidates
from foretell.auto.traits import deterministic, multiplicative
from foretell.core.history import History
from foretell.core.model import Fitted, Model
from foretell.core.panel import Panel

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=600)


@dataclass(frozen=True, kw_only=True)
class Broken(Model):
    def fit(self, history, task):
        raise FloatingPointError("it overflowed")

    def restore(self, state):
        raise NotImplementedError


def history(values, season=1):
    return History.of(Panel.of(values, seasons=(season,)))


def test_without_held_out_data_it_is_the_weighted_mean():
    model = ft.Ensemble(members=(ft.Naive(), ft.Drift()), weights=(3, 1))
    frame = ft.forecast(np.arange(10.0), 2, model=model, backtest=False, level=None).frame
    assert frame["forecast"].tolist() == pytest.approx([9.25, 9.5])


def test_clear_evidence_moves_the_weights():
    model = ft.Ensemble(members=(ft.Naive(), ft.Drift()))
    assert ft.fit(np.arange(200) + 0.1 * NOISE[:200], 6, model=model).weights["drift"] > 0.9


def test_slight_evidence_leaves_the_weights_near_the_prior():
    model = ft.Ensemble(members=(ft.Theta(), ft.ETS()))
    assert ft.fit(50 + NOISE[:30], 4, model=model).weights["ets"] == pytest.approx(0.5, abs=0.15)


def test_a_member_that_fails_is_left_out_with_a_note():
    result = ft.forecast(np.arange(30.0), 1, model=ft.Ensemble(members=(Broken(), ft.Drift())))
    assert result.frame["forecast"].item() == pytest.approx(30)
    assert "broken was left out: it overflowed" in result.notes


def test_sparse_counts_get_whole_quantiles_and_their_own_model():
    counts = np.random.default_rng(1).poisson(0.7, 80).astype(float)
    frame = ft.forecast(counts, 4).frame.drop(columns="step")
    pd.testing.assert_frame_equal(frame, frame.round())
    assert ft.Intermittent() in candidates(history(counts), 4, "balanced").members


def test_fast_trains_no_network_however_much_data_there_is():
    members = candidates(history(np.tile(NOISE, 20)), 12, "fast").members
    assert not any(getattr(member, "training", None) for member in members)


def test_a_chaotic_map_is_told_from_noise_a_walk_and_a_noisy_wave():
    chaos = [0.3]
    for _ in range(599):
        chaos.append(3.9 * chaos[-1] * (1 - chaos[-1]))
    assert deterministic(history(chaos))
    assert not any(deterministic(history(each)) for each in (NOISE, NOISE.cumsum(), np.sin(np.arange(600)) + NOISE / 9))


def test_growth_in_proportion_is_told_from_growth_by_addition():
    assert multiplicative(history(ft.demo_data()["passengers"].to_numpy(), 12))
    assert not multiplicative(history(100 + np.arange(600) + NOISE))


@dataclass(frozen=True, kw_only=True)
class BreaksLater(Model, Fitted):
    from_length: int

    def fit(self, history, task):
        return self

    def restore(self, state):
        raise NotImplementedError

    def predict(self, history, task):
        if history.lengths.max() >= self.from_length:
            raise FloatingPointError("it overflowed")
        return ft.Drift().fit(history, task).predict(history, task)


@pytest.mark.parametrize("from_length", [0, 30], ids=["on the held-out part", "only at the end"])
def test_a_member_that_fails_while_predicting_is_left_out_with_a_note(from_length):
    model = ft.Ensemble(members=(BreaksLater(from_length=from_length), ft.Drift()))
    result = ft.forecast(np.arange(30.0), 1, model=model)
    assert result.frame["forecast"].item() == pytest.approx(30)
    assert "breaks-later was left out: it overflowed" in result.notes
