import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import foretell as ft


def test_the_main_job_gives_next_year_with_nested_intervals_and_evidence():
    result = ft.forecast(ft.demo_data())
    frame = result.frame
    assert list(frame) == ["month", "forecast", "lo80", "hi80", "lo95", "hi95"]
    assert frame["month"].tolist() == pd.date_range("1961-01-01", periods=12, freq="MS").tolist()
    assert (np.diff(frame[["lo95", "lo80", "forecast", "hi80", "hi95"]], axis=1) > 0).all()
    mase = result.scores.set_index("model")["mase"]
    assert mase["auto"] < 0.7 * mase["seasonal-naive"] < mase["naive"]


def test_one_short_series_is_forecast_without_loading_jax():
    script = "import sys, foretell as ft; ft.forecast(ft.demo_data()).frame; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_table_comes_back_in_the_library_it_came_in():
    result = ft.forecast(pl.from_pandas(ft.demo_data()), model="theta")
    assert isinstance(result.frame, pl.DataFrame)
    assert isinstance(result.scores, pl.DataFrame)


def test_several_targets_stand_in_a_target_column():
    table = ft.demo_data().assign(crew=lambda frame: frame["passengers"] // 10)
    frame = ft.forecast(table, 2, model="naive", target=["passengers", "crew"], level=None).frame
    assert frame[["target", "forecast"]].to_numpy().tolist() == [["passengers", 432]] * 2 + [["crew", 43]] * 2


def test_an_id_column_with_one_of_our_names_is_kept():
    table = pd.concat([ft.demo_data().assign(model=name) for name in ("coupe", "van")])
    frame = ft.backtest(table, model="naive", id="model").frame
    assert set(frame["model_"]) == {"coupe", "van"}
    assert set(frame["model"]) == {"naive"}


def test_the_floor_binds_with_a_note_and_can_be_lifted_or_moved():
    falling = np.arange(20.0)[::-1]
    floored, free, raised = (ft.forecast(falling, 3, model="drift", floor=floor) for floor in ("auto", "none", -1.5))
    assert floored.frame["forecast"].tolist() == [0, 0, 0]
    assert any("--floor none" in note for note in floored.notes)
    assert free.frame["forecast"].tolist() == pytest.approx([-1, -2, -3])
    assert raised.frame["forecast"].tolist() == pytest.approx([-1, -1.5, -1.5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 0}, "--horizon"),
        ({"horizon": 10**7}, "--horizon"),
        ({"level": 100}, "--level"),
        ({"level": "eighty"}, "--level"),
        ({"quantiles": [0.5, 1.5]}, "--quantiles"),
        ({"level": 90, "quantiles": [0.5]}, "not both"),
        ({"point": "mode"}, "--point"),
        ({"floor": "low"}, "--floor"),
        ({"model": "theta", "effort": "fast"}, "--effort"),
        ({"model": "theta", "holidays": "US"}, "cannot use holidays"),
        ({"model": "Training()"}, "not a forecasting model"),
        ({"seed": -1}, "--seed"),
        ({"levels": 80}, "Did you mean 'level'"),
    ],
)
def test_an_option_that_cannot_be_used_is_refused_by_name(options, message):
    with pytest.raises(ft.OptionError, match=message):
        ft.forecast(ft.demo_data(), **options)


def test_a_printed_backtest_shows_every_score_however_long_the_spec():
    spec = "ETS(error='additive', trend='damped', season='additive')"
    result = ft.backtest(ft.demo_data(), models=[spec, "theta"])
    header, *rows = repr(result).splitlines()[-5:]
    assert header.split() == list(result.scores)
    assert [row.split()[0] for row in rows] == ["theta", "seasonal-naive", "ETS", "naive"]
    assert float(rows[2].split()[2]) == pytest.approx(result.scores["rmse"][0], rel=1e-5)


@pytest.mark.parametrize(("seconds", "noted"), [(1e-9, True), (3600, False)])
def test_a_time_limit_that_ran_out_is_noted(seconds, noted):
    result = ft.backtest(ft.demo_data(), model="theta", time_limit=seconds)
    assert any("time limit ran out" in note for note in result.notes) == noted
