import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.tables.opening.databases import sqlite

URL = "sqlite:///shop.db"
ALL = "SELECT * FROM air"


@pytest.fixture(autouse=True)
def _database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("shop.db")) as connection:
        ft.demo_data().to_sql("air", connection, index=False)


def test_a_query_gives_the_forecast_of_its_rows_and_a_model_that_takes_any_data(tmp_path):
    expected = ft.forecast(ft.demo_data(), model="theta")
    result = ft.forecast(URL, query=f"{ALL} ORDER BY passengers; -- any order", model="theta")
    pd.testing.assert_frame_equal(result.frame, expected.frame, check_dtype=False)
    result.save("model")
    assert b"SELECT" not in Path("model").read_bytes()
    for data, query in ((ft.demo_data(), None), (f"sqlite+pysqlite:///{tmp_path}/shop.db", ALL)):
        assert list(ft.load("model").predict(data, query=query).frame["forecast"]) == list(result.frame["forecast"])


def test_a_file_may_have_any_name():
    Path("shop.db").rename("a b#%41é.db")
    assert len(ft.read("sqlite:///a b#%41é.db", query=ALL).frame) == 144


@pytest.mark.parametrize("batch_rows", [2, 100])
@pytest.mark.parametrize("cells", [[None, None, 1, 2, 1.234, 0.1 + 0.2], [1, 2, 1.234, 0.1 + 0.2, "", "7", None, 8]])
def test_a_column_may_change_its_type_on_the_way_down(monkeypatch, cells, batch_rows):
    monkeypatch.setattr(sqlite, "_BATCH_ROWS", batch_rows)
    with closing(sqlite3.connect("shop.db")) as connection, connection:
        connection.execute("CREATE TABLE loose (step, value)")
        connection.executemany("INSERT INTO loose VALUES (?, ?)", enumerate(cells))
    values = ft.read(URL, query="SELECT * FROM loose").frame["value"]
    np.testing.assert_array_equal(values, [float(cell or "nan") for cell in cells])


def test_a_curve_and_its_places():
    Path("at.csv").write_text("n\n5\n")
    assert len(ft.fit_curve(URL, query="SELECT rowid n, passengers FROM air LIMIT 12", at="at.csv").frame) == 1


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM air",
        "DELETE FROM air RETURNING *",
        "WITH old AS (SELECT 1) UPDATE air SET passengers = 0",
        "DROP TABLE air",
        "CREATE TEMP TABLE copy AS SELECT * FROM air",
        f"{ALL}; DELETE FROM air",
        "PRAGMA query_only = OFF",
        "PRAGMA query_only = OFF; DELETE FROM air",
        "PRAGMA user_version = 5",
        "PRAGMA journal_mode = WAL",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
    ],
)
def test_a_query_changes_and_makes_no_file(tmp_path, query):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ft.DataError, match="one SELECT"):
        ft.read(f"{URL}?mode=rw", query=query)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("data", "query", "said"),
    [
        ("sqlite:///gone.db", ALL, "no SQLite file 'gone.db'"),
        ("sqlite://", ALL, "no SQLite file"),
        ("sqlite:///notes.txt", ALL, "not a database"),
        ("sqllite:///shop.db", ALL, "Did you mean 'sqlite'"),
        ("mysql://ann@127.0.0.1/shop", ALL, "only postgresql:// and sqlite:///"),
        ("shop.db", None, "Give it as sqlite:///PATH"),
        ("shop.db", ALL, "--query goes with a database URL"),
        (URL, None, "with --query"),
        (URL, "SELECT * FROM aire", "no such table: aire.*it has 'air'"),
        (URL, "SELEC 1", "syntax error"),
        (URL, f"{ALL} WHERE 0", "gives no rows"),
        (URL, "SELECT '\udcff'", "not text"),
    ],
)
def test_a_wrong_url_or_query(tmp_path, data, query, said):
    Path("notes.txt").write_text("no database " * 20)
    with pytest.raises(ft.ForetellError, match=said):
        ft.read(data, query=query)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.txt", "shop.db"]
