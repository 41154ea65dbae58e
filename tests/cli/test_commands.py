import io
import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import foretell as ft
from foretell.api.options.keywords import Keywords
from foretell.catalog import PRESETS
from foretell.cli import options
from foretell.cli.commands import app

COMMANDS = typer.main.get_command(app).commands
QUICK = ("air.csv", "--model", "theta")


def flags(command):
    return {flag for parameter in COMMANDS[command].params for flag in parameter.opts if flag.startswith("--")}


def test_a_pipe_gets_the_numbers_of_the_python_function_and_nothing_else(foretell):
    ran = foretell("forecast", *QUICK, "--horizon", "3", "--level", "50", "--transform", "log", "--point", "mean")
    expected = ft.forecast("air.csv", 3, model="theta", level=50, transform="log", point="mean")
    assert list(ran.table["month"]) == ["1961-01-01", "1961-02-01", "1961-03-01"]
    pd.testing.assert_frame_equal(ran.table.iloc[:, 1:], expected.frame.iloc[:, 1:], rtol=1e-14, atol=0)
    assert ran.err.startswith(expected.summary)


def test_every_keyword_of_the_api_is_an_option():
    assert {options.flag(name) for name in Keywords.__annotations__} - flags("forecast") == {"--progress"}


@pytest.mark.parametrize("command", COMMANDS)
def test_help(foretell, command):
    ran = foretell(command, "--help")
    assert ran.status == 0
    assert all(flag in ran.out for flag in flags(command))


def test_version_and_no_arguments(foretell):
    assert foretell("--version").out == f"foretell {ft.__version__}\n"
    assert "forecast" in foretell().out


def test_completion_offers_options_and_their_choices(foretell, monkeypatch, capsys):
    offers = {"forecast --hori": "--horizon", "forecast --effort f": "fast", "backtest --model th": "theta"}
    for words, offered in offers.items():
        monkeypatch.setenv("_FORETELL_COMPLETE", "complete_bash")
        monkeypatch.setenv("COMP_WORDS", f"foretell {words}")
        monkeypatch.setenv("COMP_CWORD", str(len(words.split())))
        with pytest.raises(SystemExit):
            foretell()
        assert capsys.readouterr().out.split() == [offered]


def test_quiet_and_out_print_nothing(foretell):
    ran = foretell("forecast", *QUICK, "--quiet", "--out", "next.parquet")
    assert (ran.status, ran.out, ran.err) == (0, "", "")
    assert len(pd.read_parquet("next.parquet")) == 12


def test_no_backtest(foretell):
    ran = foretell("forecast", *QUICK, "--no-backtest", "--level", "none")
    assert list(ran.table) == ["month", "forecast"]
    assert "Backtest" not in ran.err


def test_names_may_hold_commas(foretell):
    pd.DataFrame({"a, b": np.arange(30.0), "c": np.arange(30.0), "d": 1.0}).to_csv("wide.csv", index=False)
    ran = foretell("forecast", "wide.csv", "--target", "a, b", "--target", "c", "--time", "none", "--model", "naive")
    assert set(ran.table["target"]) == {"a, b", "c"}


def test_a_saved_model_predicts_the_same_and_trains_further_from_standard_input(foretell, monkeypatch):
    first = foretell("forecast", "air.csv", "--model", "linear", "--save", "m.foretell")
    assert foretell("predict", "m.foretell", "air.csv").out == first.out

    newer = ft.demo_data().assign(passengers=lambda frame: frame["passengers"][::-1].to_numpy())
    newer.to_csv("newer.csv", index=False)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("newer.csv").read_bytes())))
    updated = foretell("predict", "m.foretell", "-", "--update", "--save", "n.foretell", "--horizon", "2")
    assert len(updated.table) == 2
    assert foretell("predict", "n.foretell", "newer.csv", "--horizon", "2").out == updated.out
    assert foretell("predict", "m.foretell", "newer.csv", "--horizon", "2").out != updated.out


def test_a_backtest_prints_scores_beside_the_baselines(foretell):
    ran = foretell("backtest", *QUICK, "--model", "drift", "--test-size", "24", "--in-sample")
    assert set(ran.table["model"]) == {"theta", "drift"}
    _, scores, windows, fit = ran.err.split("\n\n")
    assert [line.split()[0] for line in scores.splitlines()[2:]] == ["theta", "seasonal-naive", "drift", "naive"]
    assert "in sample" in fit

    tested = ran.table.query("model == 'theta' and not in_sample")
    errors = ((tested["actual"] - tested["forecast"]) ** 2).groupby(tested["cutoff"]).mean() ** 0.5
    rows = [line.split()[:2] for line in windows.splitlines()[2:]]
    assert rows == [[name, f"{error:.2f}"] for name, error in [*errors.items(), ("mean", errors.mean())]]


def test_an_undefined_score_is_called_so(foretell):
    Path("zeros.txt").write_text("0\n" * 40)
    err = foretell("backtest", "zeros.txt", "--model", "naive").err
    assert re.search(r"^naive .*undefined", err, re.MULTILINE)
    assert "nan" not in err.lower()


def test_inspect(foretell):
    assert re.search(r"frequency +monthly", foretell("inspect", "air.csv").out)
    account = json.loads(foretell("inspect", "air.csv", "--json", "--out", "clean.csv").out)
    assert (account["target"], account["rows"]) == (["passengers"], 144)
    assert Path("clean.csv").read_text() == Path("air.csv").read_text()


def test_curve(foretell):
    pd.DataFrame({"size": range(1, 13), "cost": np.arange(1, 13) * 3.0 + 1}).to_csv("points.csv", index=False)
    ran = foretell("curve", "points.csv", "--x", "size", "--y", "cost", "--at", "2:5", "--monotone", "--plot", "c.svg")
    assert list(ran.table["size"]) == [2, 3, 4, 5]
    assert list(ran.table["estimate"]) == pytest.approx([7, 10, 13, 16], rel=0.02)
    assert "cost" in Path("c.svg").read_text(encoding="utf-8")


def test_a_curve_prints_its_weights_beside_the_table(foretell):
    pd.DataFrame({"size": range(1, 13), "cost": np.arange(1, 13) * 3.0 + 1}).to_csv("points.csv", index=False)
    model = "DenseCurve(hidden=(3,), training=Training(steps=5))"
    options = ("--x", "size", "--y", "cost", "--model", model, "--level", "none", "--quiet")
    ran = foretell("curve", "points.csv", *options, "--layer", "output")
    assert list(ran.table) == ["size", "estimate"]
    assert "output.bias" in ran.err and "hidden.0.bias" not in ran.err


def test_long_specs_are_scored_under_what_sets_them_apart(foretell):
    specs = [f"Prepared(model=Theta(), transform='{name}', extremes=False)" for name in ("log", "sqrt")]
    ran = foretell("backtest", "air.csv", "--model", specs[0], "--model", specs[1])
    assert set(ran.table["model"]) == set(specs)
    assert "Prepared(transform='sqrt', …)" in ran.err.split("\n\n")[1]


def test_models_has_a_line_for_each(foretell):
    assert [line.split()[0] for line in foretell("models").out.splitlines()] == list(PRESETS)


def test_demo(foretell):
    assert foretell("demo", "--model", "theta").out == foretell("forecast", *QUICK).out
    assert foretell("demo", "--data", "copy.csv").out == ""
    passengers = pd.read_csv("copy.csv")["passengers"]
    assert (len(passengers), passengers.sum()) == (144, 40_363)


def test_plot_and_report(foretell):
    arguments = ["forecast", *QUICK, "--plot", "a b.svg", "--plot-kind", "backtest", "--report", "page.html"]
    assert foretell(*arguments).status == 0
    assert (
        Path("a b.svg").read_text(encoding="utf-8") == ft.forecast("air.csv", model="theta").plot(kind="backtest").svg
    )
    page = re.sub("&#39;|&#x27;", "'", Path("page.html").read_text(encoding="utf-8"))
    assert sys.platform == "win32" or shlex.join(["foretell", *arguments]) in page


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("forecast", "DATA"),
        ("forcast air.csv", "forecast"),
        ("forecast air.csv --horizn 3", "--horizon"),
        ("forecast air.csv --horizon x", "Invalid value for '--horizon'"),
        ("forecast air.csv --horizon 0", "--horizon 0"),
        ("forecast air.csv --target pasengers", "'passengers'"),
        ("forecast air.csv --model lsmt", "lstm"),
        ("forecast air.csv --model theta --effort fast", "Leave one out"),
        ("forecast air.csv --level 120", "--level"),
        ("forecast air.csv --time-limit nan", "--time-limit"),
        ("forecast air.csv --plot-kind training", "--plot"),
        ("forecast ari.csv", "'air.csv'"),
        ("forecast . --model theta", "is a folder"),
        ("forecast air.csv --out air.csv", "overwrite an input"),
        ("forecast air.csv --save ./air.csv", "overwrite an input"),
        ("forecast gone.csv --future air.csv --out air.csv", "overwrite an input"),
        ("forecast gone.csv --out a.csv --save a.csv", "both name"),
        ("forecast gone.csv --out a.doc", ".parquet"),
        ("forecast gone.csv --out a.csv --plot a.jpg", ".png"),
        ("forecast gone.csv --out a.csv --report nowhere/a.html", "no folder"),
        ("inspect air.csv --out air.csv", "overwrite an input"),
        ("predict air.csv air.csv", "air.csv"),
        ("predict m.foretell air.csv --save n.foretell", "--update"),
        ("backtest air.csv --model naive --test-size 500", "--test-size"),
        ("describe gone.foretell", "gone.foretell"),
        ("describe theta --diagram a.svg", "no network"),
        ("demo --data a.csv --horizon 3", "--data"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_no_file(foretell, folder, arguments, said):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    ran = foretell(*arguments.split())
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert said in ran.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_link_to_an_input_is_that_input(foretell):
    Path("other.csv").hardlink_to("air.csv")
    assert "overwrite an input" in foretell("forecast", *QUICK, "--out", "other.csv").err
