"""Each script in examples/ runs from start to end on a little made-up data."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[1] / "examples"


def wave(count, period):
    return 50 + 20 * np.sin(2 * np.pi * np.arange(count) / period) + np.random.default_rng(period).normal(size=count)


def airline():
    return pd.DataFrame({"Month": pd.period_range("2000-01", periods=60, freq="M"), "Passengers": wave(60, 12)})


def bestsellers():
    return pd.DataFrame({"rank": [1, 4, 9, 20, 35, 50], "sales": [900, 610, 420, 300, 210, 190]})


def gas():
    return pd.DataFrame({"Date": pd.bdate_range("2020-01-01", periods=200), "Price": wave(200, 30)})


def laser():
    return pd.Series(wave(120, 8))


def pollution():
    hours = pd.date_range("2013-12-26", periods=168, freq="h")
    columns = {part: getattr(hours, part) for part in ("year", "month", "day", "hour")}
    numbers = ("pm2.5", "DEWP", "TEMP", "PRES", "Iws", "Is", "Ir")
    columns |= {name: wave(168, period) for period, name in enumerate(numbers, 24)}
    return pd.DataFrame(columns | {"cbwd": np.resize(["NW", "SE", "cv"], 168)})


# The data, the files that the script writes, and some of what it prints.
CASES = {
    "airline_mlp": (airline, "airline.png", ["MLP: 105 parameters", "rmse"]),
    "bestseller_curve": (bestsellers, "bestsellers-network.png bestsellers.png", ["hidden.0.bias", "leave-one-out"]),
    "gas_seq2seq": (gas, "gas.foretell gas.png", ["Mean of the windows' RMSE", "In sample", "2020-10-20"]),
    "laser_recurrent": (
        laser,
        "laser-dynamics.png laser-network.png laser-training.png laser.png",
        ["cell='rnn'", "cell='gru'", "MSE over variance"],
    ),
    "pollution_attention": (pollution, "pollution-attention.png pollution-training.png", ["Bidirectional", "auto"]),
}


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda script: script.stem)
def test_a_script_runs(script, tmp_path, monkeypatch, capsys):
    make, files, phrases = CASES[script.stem]
    monkeypatch.chdir(tmp_path)
    data = make()
    data.to_csv("data.csv", index=False, header=data.ndim > 1)
    monkeypatch.setattr("sys.argv", [script.name, "data.csv", "--time-limit", "0.01"])

    runpy.run_path(str(script), run_name="__main__")

    printed = capsys.readouterr().out
    assert [phrase for phrase in phrases if phrase not in printed] == []
    assert {path.name for path in tmp_path.iterdir()} == {"data.csv", *files.split()}
