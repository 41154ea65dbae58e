"""Public files as they were saved. FORETELL_DATA names the folder that holds them."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

import foretell as ft
from foretell.errors import DataError

FOLDER = Path(os.environ.get("FORETELL_DATA", ""))
pytestmark = pytest.mark.skipif("FORETELL_DATA" not in os.environ, reason="FORETELL_DATA is not set")
EXPECTED = FOLDER / "as-saved" / "expected.json"
READINGS = json.loads(EXPECTED.read_bytes()) if "FORETELL_DATA" in os.environ else []
NAMES = {"min": "every minute", "h": "hourly", "D": "daily", "B": "trading days", "W-SUN": "weekly"}
NAMES |= {"MS": "monthly", "YS": "yearly"}


@pytest.mark.parametrize("expected", READINGS, ids=lambda reading: reading["file"])
def test_a_file_as_saved(read, expected):
    path, options = FOLDER / "as-saved" / expected["file"], {"target": expected["target"]}
    if len(expected["first_time"]) < 10:
        with pytest.raises(DataError, match="--date-format '%y-%m'"):
            read(path, **options)
        options["date_format"] = "%y-%m"
    table = read(path, **options)
    series = table.frame.set_index(table.panel.schema.time)[expected["target"]]
    assert table.decisions["frequency"] == NAMES[expected["freq"]]
    assert expected["rows"] == (table.decisions["rows"] if expected["time"] else len(series))
    for end, position in (("first", 0), ("last", -1)):
        if expected[f"{end}_value"] is not None:
            assert series.iloc[position] == expected[f"{end}_value"]
            assert "date_format" in options or series.index[position] == pd.Timestamp(expected[f"{end}_time"])


@pytest.mark.parametrize(
    ("name", "target", "series", "steps", "season"),
    [
        ("airline-passengers.csv", (), 1, 144, 12),
        ("henry-hub-daily.csv", (), 1, 7726, 5),
        ("santa-fe-laser.txt", (), 1, 10093, 1),
        ("beijing-pm25.csv", "pm2.5", 1, 43824, 24),
        ("ETTh1.csv", "OT", 1, 17420, 24),
        ("m4/Hourly-train.csv", (), 414, 960, 24),
        ("m4/Weekly-train.csv", (), 359, 2597, 1),
        ("bike-sharing/day.csv", "cnt", 1, 731, 7),
        ("bike-sharing/hour.csv", "cnt", 1, 17544, 24),
        ("electricity-price/electricity-short-with-ex-vars.csv", (), 4, 1680, 24),
        ("intermittent/carparts.csv", (), 2674, 51, 12),
        ("intermittent/m5_sales_exog_small.csv", (), 8, 1969, 7),
    ],
)
def test_a_benchmark_file(read, name, target, series, steps, season):
    panel = read(FOLDER / "benchmark" / name, target=target).panel
    assert (len(panel), panel.lengths.max(), panel.seasons[0]) == (series, steps, season)


def test_the_option_that_a_note_offers_takes_2020_out_of_unemployment():
    path = FOLDER / "as-saved" / "fred-unemployment.xlsx"
    (note,) = [note for note in ft.forecast(path).notes if "--ignore" in note]
    result = ft.forecast(path, ignore=note.partition("--ignore ")[2])
    assert result.table.frame.set_index("observation_date").loc["2020-04":"2020-12", "UNRATE"].isna().all()
    assert (result.frame["hi95"] - result.frame["lo95"]).max() < 2.5
