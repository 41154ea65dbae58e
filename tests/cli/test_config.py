import shutil
from pathlib import Path

import pandas as pd
import pytest

from foretell.cli.commands.declaring import OPTIONS

JOB = 'data = "air.csv"\nmodel = "theta"\n'


def job(text, name="job.toml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return "--config", name


def test_a_file_gives_what_the_command_line_would(foretell):
    text = JOB + 'horizon = 3\nlevel = [50, 90]\ntarget = "passengers"\nseason = 12\nfloor = 400\nbacktest = false\n'
    typed = "air.csv --model theta --horizon 3 --level 50,90 --target passengers --season 12 --floor 400 --no-backtest"
    ran = foretell("forecast", *job(text))
    assert list(ran.table) == ["month", "forecast", "lo50", "hi50", "lo90", "hi90"]
    assert ran == foretell("forecast", *typed.split())


def test_a_backtest_takes_pythons_names(foretell):
    ran = foretell("backtest", *job('data = ["air.csv"]\nmodels = ["theta", "drift"]\ntest_size = 0.25\nlevel = []'))
    assert ran.table["model"].value_counts().to_dict() == {"theta": 36, "drift": 36}
    assert "lo80" not in ran.table


def test_the_command_line_wins_also_over_an_option_that_it_excludes(foretell):
    config = job('data = "sqlite:///gone.db"\nquery = "SELECT 1"\nhorizon = 3\nlevel = 90\neffort = "best"')
    ran = foretell("forecast", "air.csv", *config, "--horizon", "2", "--quantiles", "0.1", "--model", "naive")
    assert ran.table.shape == (2, 3)
    assert "q0.1" in ran.table


def test_paths_are_relative_to_the_file_and_each_command_has_its_table(foretell):
    text = """
        data = "moved.csv"
        horizon = 2
        [forecast]
        model = "theta"
        save = "air.foretell"
        out = "next.csv"
        [predict]
        saved = "air.foretell"
        horizon = 1
    """
    config = job(text, "jobs [1]/job.toml")
    shutil.move("air.csv", "jobs [1]/moved.csv")
    assert foretell("forecast", *config).status == 0
    pd.testing.assert_frame_equal(foretell("predict", *config).table, pd.read_csv("jobs [1]/next.csv")[:1])


@pytest.mark.parametrize(("at", "places"), [('"2:3"', [2, 3]), ("[2, 5]", [2, 5]), ('"at.csv"', [4, 7])])
def test_a_value_that_may_be_a_path(foretell, at, places):
    config = job(f'data = "points.csv"\nat = {at}', "jobs/job.toml")
    pd.DataFrame({"size": range(1, 9), "cost": range(3, 27, 3)}).to_csv("jobs/points.csv", index=False)
    Path("jobs/at.csv").write_text("size\n4\n7\n")
    assert list(foretell("curve", *config).table["size"]) == places


def test_demo_does_not_write_over_the_data_of_a_job(foretell):
    assert "`foretell demo` does not take 'data'" in foretell("demo", *job('data = "air.csv"')).err


def test_a_byte_order_mark_is_no_obstacle(foretell):
    assert foretell("inspect", *job('\ufeffdata = "air.csv"')).status == 0


@pytest.mark.parametrize("command", OPTIONS)
def test_every_option_refuses_a_value_of_no_use_to_any(foretell, command):
    for name in OPTIONS[command].keys() - {"config", "data"}:
        ran = foretell(command, *job(f"{name} = 12:30:00"))
        assert ran.status == 2
        assert f"job.toml: {name} must be" in ran.err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (JOB + "horizn = 3", "job.toml: there is no option 'horizn'. Did you mean 'horizon'?"),
        (JOB + "time-limit = 3", "Did you mean 'time_limit'?"),
        (JOB + "config = 'other.toml'", "no option 'config'"),
        (JOB + "refit = true", "put it under [backtest]"),
        (JOB + "[forcast]\nhorizon = 3", "Did you mean 'forecast'?"),
        (JOB + "[forecast]\nhorizn = 3", "Did you mean 'horizon'?"),
        (JOB + "horizon = '3'", "horizon must be a whole number, not text in quotes"),
        (JOB + "horizon = true", "horizon must be a whole number, not true or false"),
        (JOB + "horizon = 2.5", "horizon must be a whole number"),
        (JOB + "quiet = 1", "quiet must be true or false"),
        (JOB + "out = ['a.csv']", "out must be text in quotes, not a list"),
        (JOB + "gaps = 'none'", "gaps must be one of 'missing', 'zero'"),
        (JOB + "horizon = 0", "--horizon 0"),
        (JOB + "out = 'air.csv'", "overwrite an input"),
        (JOB + "out = next.csv", "line 3"),
        ('data = "C:\\Users\\air.csv"', "single quotes"),
        ("horizon = 3", "DATA is missing"),
        ("data = []", "DATA is missing"),
    ],
)
def test_a_mistake_gets_one_message(foretell, text, said):
    ran = foretell("forecast", *job(text))
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert said in ran.err


def test_a_file_that_cannot_be_read(foretell):
    assert "Cannot read --config gone.toml: No such file" in foretell("forecast", "--config", "gone.toml").err
    Path("wide.toml").write_text(JOB, encoding="utf-16")
    assert "not UTF-8" in foretell("forecast", "--config", "wide.toml").err
