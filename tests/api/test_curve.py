import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import foretell as ft
from foretell.curves import dense

pytestmark = pytest.mark.filterwarnings("error")

SIZE = np.array([2, 3, 5, 8, 9, 14, 20, 25])
DATA = pd.DataFrame({"size": SIZE, "cost": 900 / SIZE**0.7 * np.random.default_rng(0).lognormal(0, 0.04, 8)})
BOUNDS = ["lo95", "lo80", "estimate", "hi80", "hi95"]


def quick(data=DATA, **keywords):
    return ft.fit_curve(data, **{"score": False} | keywords)


@pytest.fixture(scope="module")
def result():
    return ft.fit_curve(DATA, x="size", y="cost", at="2:25")


def test_the_table(result, tmp_path):
    frame = result.frame
    assert list(frame) == ["size", "estimate", "lo80", "hi80", "lo95", "hi95"]
    assert frame["size"].tolist() == list(range(2, 26))
    assert frame["estimate"].to_numpy() == pytest.approx(900 / np.arange(2, 26) ** 0.7, rel=0.06)
    assert (np.diff(frame[BOUNDS]) > 0).all()
    assert not result.notes
    result.write(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), frame)


def test_scores_are_out_of_sample(result):
    scores, held = result.scores.set_index("model"), result.findings.held_out
    others = [DATA.drop(index) for index in range(8)]
    line = [max(np.polyval(np.polyfit(*rest.to_numpy().T, 1), x), 0) for rest, x in zip(others, SIZE, strict=True)]
    assert scores["rmse"]["straight-line"] == pytest.approx(np.sqrt(np.mean((line - DATA["cost"]) ** 2)))
    assert scores["mae"]["mean"] == pytest.approx(
        np.abs([rest["cost"].mean() for rest in others] - DATA["cost"]).mean()
    )
    assert held.estimates.estimate[3] == pytest.approx(quick(others[3], at=8).frame["estimate"][0])
    assert scores["rmse"]["auto"] < scores["rmse"]["straight-line"] / 3
    assert "leave-one-out" in result.summary


def test_row_order_and_library_change_nothing(result):
    frame = quick(pl.from_pandas(DATA[::-1]), at=range(2, 26)).frame
    assert isinstance(frame, pl.DataFrame)
    assert (frame.to_numpy() == result.frame.to_numpy()).all()


@pytest.mark.parametrize(
    ("at", "places"),
    [
        ("2:3:0.1", [2, 2.1, 2.2, 2.3, 2.4, 2.5, 2.6, 2.7, 2.8, 2.9, 3]),
        ("2:20:10", [2, 12, 20]),
        ("5:3, 1e1", [5, 4, 3, 10]),
        ("2.5", [2.5]),
        (7, [7]),
        (np.array([9.5, 3, 3]), [9.5, 3, 3]),
        (pd.Series([4, 5], index=["a", "b"]), [4, 5]),
        (pl.Series([4, 5]), [4, 5]),
        (pd.DataFrame({"other": [1, 2], "size": [6, 4]}), [6, 4]),
        ({"size": [6]}, [6]),
    ],
)
def test_places(result, at, places):
    assert result.predict(at)["size"].tolist() == places


@pytest.mark.parametrize("text", ["4\n6\n", "size\n4\n6\n", "name,size,cost\na,4,\nb,6,\n"])
def test_places_from_a_file(result, tmp_path, text):
    (tmp_path / "at.csv").write_text(text)
    assert result.predict(str(tmp_path / "at.csv")).equals(result.predict([4, 6]))


@pytest.mark.parametrize(
    ("at", "words"),
    [
        *[(text, "not a file, a range") for text in ("1:", "a:b", "1:2:3:4", "1:inf", "", "1-50", "1:1e999")],
        *[(text, "never reaches") for text in ("1:5:0", "1:5:-1")],
        *[(many, "limit") for many in ("1:1e12", "0:1:1e-300", range(10**9))],
        ([], "no places"),
        ([3, None], "place 2 is missing"),
        (["a"], "must be a range"),
        ([[1, 2]], "a value for each"),
        ("absent.csv", "absent.csv"),
    ],
)
def test_bad_places(result, at, words):
    with pytest.raises(ft.ForetellError, match=words):
        result.predict(at)


def test_outside_the_data_there_is_a_note_wider_intervals_and_a_floor(result):
    falling = pd.DataFrame({"x": range(1, 9), "y": [80, 72, 59, 51, 40, 28, 21, 9]})
    floored, free = quick(falling, at=[4, 12, 30]), quick(falling, at=[4, 12, 30], floor="none")
    assert "2 of the 3 estimates are outside" in floored.notes[0]
    assert "floored at 0" in floored.notes[1]
    assert floored.frame.min().min() == 0 > free.frame["estimate"][2]
    assert (np.diff(free.frame["hi80"] - free.frame["lo80"]) > 0).all()
    with pytest.warns(UserWarning, match="outside the range"):
        assert np.isfinite(result.predict([-1e99, -5, 0, 1e99]).to_numpy()).all()


def test_missing_and_repeated_points(tmp_path):
    (tmp_path / "a.csv").write_text("x;y\n1;2,1\n2;3,9\n2;4,2\n3;\n;7\n4;8,1\n5;9,8\n6;12\n")
    result = quick(tmp_path / "a.csv", x="x", y="y", quantiles=[0.1, 0.5])
    assert result.frame["x"].tolist() == [1, 2, 3, 4, 5, 6]
    assert result.frame["estimate"][2] == result.frame["q0.5"][2] == pytest.approx(6, abs=0.2)
    for words in ("1 row with no 'x'", "1 row with no 'y'", "1 point with the x of another"):
        assert words in " ".join(result.notes)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([1, 2, 3], [5, 5, 5]),
        ([1, 1, 2], [0, 0, 1]),
        ([-1, 0, 1], [-3, 1, 2]),
        ([1e-90, 1, 1e90], [1e90, 1, 1e-90]),
        ([1e15, 1e15 + 1, 1e15 + 2], [1e12, 1e12 + 1, 1e12 + 3]),
        ([1e-200, 2e-200, 3e-200], [1e-200, 3e-200, 4e-200]),
    ],
)
@pytest.mark.parametrize("monotone", [False, True])
def test_three_awkward_points(x, y, monotone):
    result = ft.fit_curve({"x": x, "y": y}, monotone=monotone)
    assert np.isfinite(result.frame.to_numpy()).all()
    assert (np.diff(result.frame[BOUNDS]) >= 0).all()
    assert np.isfinite(result.scores["rmse"]).all()
    assert "only 3 points" in " ".join(result.notes)


def test_monotone():
    x = np.arange(20)
    wavy = pd.DataFrame({"x": x, "y": 30 - x + 3 * np.sin(x)})
    assert (quick(wavy).frame["estimate"].diff() > 0).any()
    assert (np.diff(quick(wavy, at="-20:60:0.1", monotone=True).frame[BOUNDS], axis=0) <= 0).all()
    assert "do not bear that out" in " ".join(quick(wavy, monotone="increasing").notes)


def test_several_columns():
    x = np.random.default_rng(1).random((40, 2))
    data = pd.DataFrame({"a": x[:, 0], "estimate": x[:, 1], "y": 1 + 2 * x[:, 0] - x[:, 1] ** 2})
    result = ft.fit_curve(data, x=["a", "estimate"], y="y", at={"estimate": [0.5], "a": [0.25]}, level=None)
    assert dict(result.frame.iloc[0]) == pytest.approx({"a": 0.25, "estimate_": 0.5, "estimate": 1.25}, abs=0.01)
    assert (result.findings.held_out.method, len(result.findings.lines)) == ("5-fold cross-validation", 2)
    with pytest.raises(ft.OptionError, match="a value for each"):
        result.predict("1:2")


def test_many_points_are_sampled():
    x = np.random.default_rng(2).uniform(0, 10, 60_000)
    result = quick({"x": x, "y": np.sin(x**2 / 5) + np.random.default_rng(3).normal(0, 0.5, len(x))})
    assert np.abs(result.frame["estimate"] - np.sin(result.frame["x"] ** 2 / 5)).mean() < 0.03
    assert "a random 20,000 of the 60,000" in result.notes[0]


@pytest.mark.parametrize(
    ("data", "keywords", "words"),
    [
        (DATA[:2], {}, "2 rows with numbers.*at least 3"),
        (DATA.assign(size=4), {}, "'size' is 4 at every point"),
        (DATA.assign(cost=1e200), {}, "larger units"),
        (DATA.assign(third=1), {"y": "cost"}, "Choose with --x and --y"),
        (DATA, {"x": "size", "y": "size"}, "one role"),
        (DATA, {"x": "sise", "y": "cost"}, "sise"),
        (DATA, {"model": "naive"}, "not a model for curves"),
        (DATA, {"horizon": 3}, "no option 'horizon'"),
    ],
)
def test_refusals(data, keywords, words):
    with pytest.raises(ft.ForetellError, match=words):
        ft.fit_curve(data, **keywords)


def test_a_network_without_intervals_trains_once_until_its_scores_are_read(monkeypatch):
    calls, train = [], dense.train
    monkeypatch.setattr(dense, "train", lambda *arguments: calls.append(1) or train(*arguments))
    result = ft.fit_curve(DATA, model="DenseCurve(training=Training(epochs=20, loss='mse'))", level=None)
    assert "2,351 weights" in repr(result)
    assert ft.describe(result).weights("output")["output.bias"].any()  # trained: a fresh bias is zero
    assert (len(calls), len(result.networks[0].epochs["loss"])) == (1, 20)
    assert (len(result.scores), len(calls)) == (3, 9)


def test_the_default_needs_neither_jax_nor_the_slow_parts_of_scipy():
    code = "import foretell, sys; foretell.fit_curve({'x': [1, 2, 3], 'y': [2, 4, 7]}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"jax", "scipy.stats", "scipy.optimize"} & set(modules)
