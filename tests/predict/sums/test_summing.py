"""Paths keep each step's quantiles and move as the errors did, so that the ranges of sums hold."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from benchmarks.sums.coverage import made_up, measure


def long_table(values):
    series, steps = np.indices(values.shape)
    return pd.DataFrame({"unique_id": series.ravel(), "ds": 1500 + steps.ravel(), "y": values.ravel()})


def paths_of(forecaster, data=None):
    """(series, paths, steps)"""
    return forecaster.predict(data, paths=4000).frame["value"].to_numpy().reshape(-1, 4000, forecaster.horizon)


@pytest.mark.parametrize("model", ["theta", "linear", "Auto(effort='fast')"])
def test_paths_keep_the_quantiles_of_each_step(model):
    forecaster = ft.fit(ft.demo_data().assign(passengers=lambda table: table["passengers"] / 7), 6, model=model)
    expected = forecaster.predict().frame[["lo95", "lo80", "forecast", "hi80", "hi95"]].to_numpy().T
    below = (paths_of(forecaster)[0] <= expected[:, None]).mean(axis=1)
    np.testing.assert_allclose(below.T, [[0.025, 0.1, 0.5, 0.9, 0.975]] * 6, atol=0.025)


def test_walks_and_noise_in_one_table_each_keep_their_own_persistence_even_as_new_series():
    def table(seed):
        noise = np.random.default_rng(seed).normal(size=(40, 150))
        return long_table(100 + np.concatenate([noise[:20], noise[20:].cumsum(axis=1)]))

    forecaster = ft.fit(table(0), 8, model="ets")
    for data in (table(0), table(1).eval("unique_id = unique_id + 100")):
        correlations = [np.corrcoef(paths.T)[6, 7] for paths in paths_of(forecaster, data)]
        assert np.mean(correlations[:20]) < 0.15
        assert np.mean(correlations[20:]) == pytest.approx(np.sqrt(7 / 8), abs=0.1)


def test_series_move_with_against_or_apart_from_each_other_as_their_errors_did(tmp_path):
    noise = np.random.default_rng(0).normal(size=(7, 400))
    loadings = np.array([2, 2, -2, 0, 0, 0])
    ft.fit(long_table(100 + noise[1:] + np.outer(loadings, noise[0])), 4, model="theta").save(tmp_path / "model")
    paths = paths_of(ft.load(tmp_path / "model"), long_table(100 + noise[1:] + np.outer(loadings, noise[0])))
    assert np.corrcoef(paths[..., 0])[0, 1:] == pytest.approx([0.8, -0.8, 0, 0, 0], abs=0.2)


def test_targets_move_together_as_their_errors_did():
    noise = np.random.default_rng(0).normal(size=(2, 300))
    table = pd.DataFrame({"units": 100 + noise[0], "revenue": 500 + 3 * noise[0] + noise[1]})
    paths = paths_of(ft.fit(table, 3, model="theta", target=["units", "revenue"]))
    assert np.corrcoef(paths[..., 0])[0, 1] == pytest.approx(0.95, abs=0.08)


@pytest.mark.parametrize("kind", ["noise", "walks"])
@pytest.mark.parametrize("correlation", [0.0, 0.7])
def test_the_range_of_a_total_holds_whether_the_series_move_alone_or_in_step(kind, correlation):
    held = pd.DataFrame([measure(*made_up(kind, correlation, 12, seed), model="ets") for seed in range(8)]).mean()
    assert held[["the total's month", "--paths, month"]].tolist() == pytest.approx([80, 80], abs=6)
    assert held[["a series' year", "the total's year"]].tolist() == pytest.approx([80, 80], abs=10)


def test_the_paths_of_a_running_total_never_fall():
    totals = 1000.0 + np.random.default_rng(0).poisson(3, 100).cumsum()
    paths = paths_of(ft.fit(totals, 10, model="theta"))[0]
    assert (np.diff(paths, prepend=totals[-1]) >= 0).all()


def test_many_series_are_scored_and_added_up_without_a_matrix_of_them_all():
    count = 6000
    table = long_table(np.random.default_rng(0).poisson(20, (count, 12)).astype(float)).eval("group = unique_id // 3")
    tracemalloc.start()
    try:
        result = ft.forecast(table, 2, model="naive", id=["group", "unique_id"], subtotals=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4 * count**2
    assert len(result.scores_by("series").query("model == 'naive'")) == count + count // 3 + 1
