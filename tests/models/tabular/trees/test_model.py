"""What trees find that a straight line does not, and how they behave in the caller's process."""

import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import foretell as ft
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.task import Task

pytestmark = pytest.mark.filterwarnings("error")

HOURS = pd.date_range("2024-01-01", periods=1500, freq="h")
WAVE = 10 + np.sin(2 * np.pi * np.arange(2000) / 12)


def noise(seed, size=HOURS.size):
    return np.random.default_rng(seed).normal(size=size)


def mae(table, horizon=1, **options):
    return ft.backtest(table, horizon, model="trees", test_size=168, level=None, **options).scores["mae"][0]


def wave_history(length=600):
    return History.of(Panel.of(WAVE[:length] + 0.02 * noise(0, length), seasons=(12,)))


def run(program, *arguments):
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_day_has_the_shape_of_its_weekday():
    working = (HOURS.day_of_week < 5) & (HOURS.hour >= 9) & (HOURS.hour < 17)
    assert mae(pd.DataFrame({"t": HOURS, "y": 20 + 100 * working + noise(0)}), 48) < 1.5


def test_one_step_of_a_smooth_series_is_near_the_best_possible():
    shocks = noise(0)
    smooth = lfilter([1], [1, -0.9], shocks)
    assert mae(pd.DataFrame({"t": HOURS, "y": 500 + smooth})) < 1.1 * np.abs(shocks[-168:]).mean()


def test_known_columns_act_together():
    table = pd.DataFrame({"t": HOURS, "wind": noise(1), "sky": np.where(noise(2) > 0, "clear", "cloud")})
    table["y"] = 50 + 20 * ((table["wind"] > 0) & (table["sky"] == "clear")) + noise(3)
    assert mae(table, 24, target="y", known=["wind", "sky"]) < 2  # 5 without them


def test_a_past_column_that_leads_is_followed():
    table = pd.DataFrame({"t": HOURS, "visits": noise(1), "y": np.roll(noise(1), 1)})
    assert mae(table, target="y", past="visits") < 0.3  # 0.8 without it


def test_one_target_informs_another():
    table = pd.DataFrame({"t": HOURS, "upstream": noise(1), "downstream": np.roll(noise(1), 1)})
    frame = ft.backtest(table, 1, model="trees", target=["upstream", "downstream"], test_size=168, level=None).frame
    errors = (frame["actual"] - frame["forecast"]).abs().groupby(frame["target"]).mean()
    assert errors["downstream"] < 0.4 < 0.7 < errors["upstream"]


def test_the_spread_is_wide_at_the_hours_that_are_noisy():
    table = pd.DataFrame({"t": HOURS, "y": 100 + np.where(HOURS.hour < 12, 1, 10) * noise(0)})
    frame = ft.forecast(table, 24, model="trees").frame
    widths = (frame["hi80"] - frame["lo80"]).groupby(frame["t"].dt.hour < 12).mean()
    assert widths[False] > 3 * widths[True]


def test_a_season_goes_on_across_a_last_gap_and_far_past_the_trained_horizon():
    fitted = ft.Trees().fit(wave_history(), Task(horizon=6))
    ends_in_a_gap = History.of(Panel.of(np.append(WAVE[:570], np.full(31, np.nan)), seasons=(12,)))
    np.testing.assert_allclose(fitted.predict(ends_in_a_gap, Task(horizon=1399)).median.ravel(), WAVE[601:], atol=0.1)


def test_once_the_time_is_up_no_more_is_grown_and_it_still_forecasts():
    history = wave_history()
    fitted = ft.Trees(rounds=1000).fit(history, Task(horizon=12, deadline=time.time() - 1))
    assert len(fitted.state()["median"]["values"]) == 0
    np.testing.assert_allclose(fitted.predict(history, Task(horizon=12)).median.ravel(), WAVE[600:612], atol=0.1)


def test_trees_for_other_columns_are_refused():
    model = ft.Trees(rounds=5)
    state = model.fit(wave_history(), Task(horizon=1)).state()
    forged = model.restore(state | {"features": state["features"] | {"seasons": []}})
    with pytest.raises(ft.ModelFileError, match="not grown on these columns"):
        forged.predict(wave_history(), Task(horizon=1))


def test_it_prints_nothing_leaves_the_process_alone_and_forecasts_from_a_file_without_scikit_learn(tmp_path):
    training = """
import os, sys, warnings
import scipy.sparse, scipy.special  # which add warning filters as they load
import foretell as ft
from threadpoolctl import threadpool_info

def state():
    return dict(os.environ), list(warnings.filters)

table = ft.demo_data()
before = state()
ft.backtest(table, 6, models=["trees", "trees(rounds=30)"], workers=2)
assert state() == before

limits = threadpool_info()
ft.fit(table, 6, model="trees").save(sys.argv[1])
assert threadpool_info() == limits
"""
    serving = """
import sys
import foretell as ft

assert len(ft.load(sys.argv[1]).predict(ft.demo_data()).frame) == 6
assert "sklearn" not in sys.modules
"""
    run(training, tmp_path / "model.foretell")
    run(serving, tmp_path / "model.foretell")
