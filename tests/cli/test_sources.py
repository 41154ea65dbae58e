import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import foretell as ft

QUICK = ("--model", "theta")


@pytest.fixture(autouse=True)
def _sources(folder):
    Path("parts").mkdir()
    for year, rows in ft.demo_data().groupby(lambda row: 1949 + row // 12):
        rows.to_csv(f"parts/air-{year}.csv", index=False)
    with closing(sqlite3.connect("parts/air.db")) as connection:
        ft.demo_data().to_sql("air", connection, index=False)


@pytest.mark.parametrize("command", ["forecast", "backtest"])
def test_files_a_pattern_and_a_query_give_what_one_file_does(foretell, command):
    expected = foretell(command, "air.csv", *QUICK).out
    assert foretell(command, *map(str, Path("parts").glob("*.csv")), *QUICK).out == expected
    assert foretell(command, "parts/air-*.csv", *QUICK).out == expected
    assert foretell(command, "sqlite:///parts/air.db", "--query", "SELECT * FROM air", *QUICK).out == expected


@pytest.mark.parametrize("lines", ["data = 'air-*.csv'", "data = 'sqlite:///air.db'\nquery = 'SELECT * FROM air'"])
def test_a_pattern_and_a_database_are_relative_to_the_config(foretell, lines):
    Path("parts/job.toml").write_text(f"{lines}\nignore = 1955-03-01\n")
    expected = foretell("forecast", "air.csv", "--ignore", "1955-03", *QUICK).table
    assert foretell("forecast", "--config", "parts/job.toml", *QUICK).table.equals(expected)


@pytest.mark.parametrize(
    "arguments",
    [
        "air.csv parts/air-1950.csv --out parts/air-1950.csv",
        "parts/air-*.csv --out parts/air-next.csv",
        "**/air-*.csv --out air-next.csv",
        "sqlite:///parts/air.db --query x --save parts/air.db",
    ],
)
def test_an_output_is_no_input_now_or_next_time(foretell, arguments):
    assert "overwrite an input, or become part of one" in foretell("forecast", *arguments.split()).err


def test_an_output_may_lie_beside_what_a_pattern_finds(foretell):
    assert foretell("forecast", "parts/air-*.csv", *QUICK, "--out", "parts/next.csv").status == 0
    assert foretell("forecast", "*.csv", *QUICK, "--out", "parts/next.csv").status == 0


@pytest.mark.parametrize(
    "arguments",
    [
        "URL",
        "models URL",
        "describe URL",
        "predict URL air.csv",
        "forecast air.csv URL",
        "forecast air.csv --future URL",
        "forecast air.csv --query URL",
        "forecast air.csv --horizon URL",
        "forecast air.csv --out=URL",
        "forecast air.csv --save URL",
        "forecast air.csv --url=URL",
        "forecast --config URL",
    ],
)
@pytest.mark.parametrize("url", ["postgresql://ann:Zq7x@127.0.0.1/shop", "postgresql://127.0.0.1/shop?password=Zq7x"])
def test_a_url_in_the_wrong_place_keeps_its_password(foretell, arguments, url):
    ran = foretell(*arguments.replace("URL", url).split())
    assert ran.status == 2
    assert "Zq7x" not in ran.err
