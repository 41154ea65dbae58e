import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import foretell as ft
from foretell.cli.commands import run
from foretell.search.trials import Validator

needs_optuna = pytest.mark.tune
AIR = ft.demo_data()
# One shape, so that one program serves every trial.
NETWORK = "mlp(hidden=(8,), lookback=12, training=Training(steps={steps}, learning_rate=Range(1e-5, 1e-1)))"
QUICK = NETWORK.format(steps=100)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    AIR.to_csv("air.csv", index=False)


def shops(count):
    rng = np.random.default_rng(0)
    months = pd.date_range("2015", periods=72, freq="MS")
    sales = (100 + np.arange(72) + 20 * np.sin(np.arange(72) * np.pi / 6)) * rng.normal(1, 0.03, (count, 72))
    return pd.DataFrame({"shop": np.arange(count).repeat(72), "month": np.tile(months, count), "sales": sales.ravel()})


def test_without_the_extra_one_message_gives_the_install_command(monkeypatch, capsys):
    monkeypatch.setattr("foretell.core.runtime.extras.find_spec", lambda name: None)
    assert run(["tune", "air.csv", "--model", "ets"]) == 2
    assert capsys.readouterr().err.endswith("In a checkout of foretell, run: pip install '.[tune]'\n")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, "Name the model"),
        ({"model": "curve"}, "not a forecasting model"),
        ({"model": "ets", "trials": 0}, "--trials 0"),
        pytest.param({"model": "ets", "test_size": 140}, "too few to score trials on", marks=needs_optuna),
        pytest.param({"model": "Choice(linear, ets)", "holidays": "US"}, "cannot use holidays", marks=needs_optuna),
        pytest.param({"model": "nhits(pools=Choice((1,), (2,)))"}, "1 pools but 3", marks=needs_optuna),
        pytest.param(
            {"model": "mlp(hidden=Choice((8192,) ,(8000,)), lookback=16384)"}, "Every trial failed", marks=needs_optuna
        ),
    ],
)
def test_what_cannot_be_tuned_is_refused(options, said):
    with pytest.raises(ft.ForetellError, match=said):
        ft.tune(AIR, **options)


@needs_optuna
def test_the_command_lists_the_trials_and_saves_the_winner(capsys):
    options = ["--model", "ets", "--trials", "12", "--out", "t.csv", "--save", "m.foretell", "--report", "r.html"]
    assert run(["tune", "air.csv", *options]) == 0
    trials = pd.read_csv("t.csv")
    assert sorted(trials["trial"]) == list(range(1, 13))
    assert trials["mase"].is_monotonic_increasing and trials["model"].is_unique
    assert trials.set_index("trial").loc[1, "model"] == "ETS()"
    best = trials["model"][0]
    assert f"Tuned: {best}\n" in capsys.readouterr().err
    assert "which the search never saw" in Path("r.html").read_text(encoding="utf-8")
    assert_frame_equal(ft.load("m.foretell").predict(AIR).frame, ft.forecast(AIR, model=best).frame)


@needs_optuna
def test_a_network_stops_early_repeats_on_any_workers_and_its_spec_gives_its_scores():
    one, three = (ft.tune(AIR, model=QUICK, trials=14, workers=workers) for workers in (1, 3))
    assert_frame_equal(one.frame, three.frame, check_exact=True)
    assert one.summary == three.summary
    assert not ft.tune(AIR, model=QUICK, trials=14, seed=1).frame["model"].equals(one.frame["model"])
    trials = one.frame.groupby("status")["early_mase"].mean()
    assert trials["stopped early"] > trials["finished"]

    best = one.frame.iloc[0]
    validation = ft.backtest(AIR[:120], 12, model=best["model"], test_size=36, step=1, level=None)
    assert validation.scores["mase"][0] == pytest.approx(best["mase"])
    final = ft.backtest(AIR, 12, models=[best["model"], one.untuned, "auto"], test_size=24, level=None)
    assert one.scores["model"].tolist() == ["tuned", "untuned", "auto", "naive", "seasonal-naive"]
    assert one.scores["mase"].tolist() == pytest.approx(final.scores["mase"].tolist())


@needs_optuna
def test_nothing_of_the_final_stretch_reaches_the_search():
    poisoned = AIR.assign(passengers=np.r_[AIR["passengers"][:120], np.full(24, -1e4)])
    clean, spoilt = (ft.tune(table, model="linear", trials=6, season=12) for table in (AIR, poisoned))
    assert_frame_equal(clean.frame, spoilt.frame, check_exact=True)
    assert spoilt.scores["mae"][0] > 100 * clean.scores["mae"][0]


@needs_optuna
def test_the_summary_says_whether_tuning_gained():
    table = shops(20)
    helped = ft.tune(table, 6, model="Prepared(model=Choice(drift, theta), cap=1000)")
    assert "Tuning helped" in helped.summary
    assert len(helped.frame) == 2 and "no more settings" in helped.notes[0]
    assert (
        "Tuning gained nothing: the tuned model's MASE is"
        in ft.tune(table, 6, model="ets(season=Choice(none))").summary
    )
    assert "Tuning gained nothing: the search ended with" in ft.tune(table, 6, model="Choice(theta, naive)").summary


@needs_optuna
def test_of_many_series_a_sample_shows_what_is_hopeless():
    trials = ft.tune(shops(100), 6, model="Choice(theta, naive, drift, 'seasonal-naive')").frame
    assert trials["model"][0] == "Theta()"
    assert "stopped early" in set(trials["status"])


@needs_optuna
def test_a_trial_that_fails_costs_only_itself():
    spec = "mlp(hidden=(8,), lookback=12, training=Training(steps=50, optimizer=sgd, learning_rate=Choice(0.01, 1e11)))"
    result = ft.tune(AIR, model=spec)
    assert result.frame["status"].tolist() == ["finished", "failed"]
    assert "diverged" in " ".join(result.notes)


@needs_optuna
def test_the_time_limit_ends_a_search_that_would_take_hours():
    began = time.perf_counter()
    result = ft.tune(AIR, model=NETWORK.format(steps=10**8), time_limit=1)
    assert time.perf_counter() - began < 60
    assert "time limit ended the search" in result.notes[0]
    assert result.model == result.untuned and result.frame.empty


@needs_optuna
def test_an_interrupted_search_repeats_no_training(monkeypatch, tmp_path):
    monkeypatch.setenv("FORETELL_CACHE", str(tmp_path))  # the same search in another worker would remove the journal
    whole = ft.tune(AIR, model=QUICK, trials=12)
    score = Validator.score
    done = []

    def interrupted(self, task, job):
        if len(done) == 13:
            done.append("Ctrl-C")
            raise KeyboardInterrupt
        done.append(job)
        return score(self, task, job)

    monkeypatch.setattr(Validator, "score", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ft.tune(AIR, model=QUICK, trials=12, workers=1)
    resumed = ft.tune(AIR, model=QUICK, trials=12, workers=1)
    assert len(set(done)) == len(done)
    assert "the scores of 13 trainings" in resumed.notes[0]
    assert_frame_equal(resumed.frame, whole.frame, check_exact=True)
    assert not any("Resumed" in note for note in ft.tune(AIR, model=QUICK, trials=12).notes)


@needs_optuna
@pytest.mark.skipif(os.name == "nt", reason="Windows sends Ctrl-C to a whole console")
def test_the_command_resumes_after_ctrl_c_but_not_on_other_data(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FORETELL_CACHE", str(tmp_path))
    arguments = ["tune", "air.csv", "--model", "ets"]
    code = "import signal; signal.signal(signal.SIGINT, signal.SIG_DFL); from foretell.cli import main; main()"
    with subprocess.Popen([sys.executable, "-c", code, *arguments, "--trials", "100"]) as process:
        while process.poll() is None and not any(path.stat().st_size for path in tmp_path.glob("searches/*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert "Resumed" not in " ".join(ft.tune(AIR.assign(passengers=AIR["passengers"] + 1), model="ets", trials=2).notes)
    assert run([*arguments, "--trials", "2"]) == 0
    assert "Note: Resumed a search" in capsys.readouterr().err
