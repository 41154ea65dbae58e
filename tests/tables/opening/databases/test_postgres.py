"""On the server that .ci/with_postgres starts."""

import os
import socket
import sys
import zipfile
from pathlib import Path
from urllib.parse import quote, urlsplit

import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.cli.commands import run
from foretell.tables.opening.databases import postgres

SECRET = "Zq7xKw"
PASSWORD = f"{SECRET}@/:#? &'%{SECRET}"
ALL = "SELECT * FROM sales"
DAYS = "FROM generate_series(date '2024-03-01', date '2024-04-09', '1 day') WITH ORDINALITY AS days (day, n)"


def as_owner(*statements):
    from adbc_driver_postgresql import dbapi

    with (
        dbapi.connect(os.environ["FORETELL_TEST_POSTGRES"], autocommit=True) as connection,
        connection.cursor() as cursor,
    ):
        for statement in statements:
            cursor.execute(statement)


@pytest.fixture(scope="module")
def server():
    """Its host and port. Its user ann may do anything, so only foretell keeps her queries from writing."""
    as_owner(
        f"CREATE ROLE ann SUPERUSER LOGIN PASSWORD $${PASSWORD}$$",
        f"CREATE TABLE sales AS SELECT day::date, (n * 1.125)::numeric(9, 3) AS units {DAYS}",
        "CREATE SEQUENCE counter",
        "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM sales RETURNING 1'",
    )
    yield urlsplit(os.environ["FORETELL_TEST_POSTGRES"]).netloc.partition("@")[2]
    as_owner("DROP FUNCTION wipe", "DROP TABLE sales", "DROP SEQUENCE counter", "DROP ROLE ann")


@pytest.fixture
def url(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return f"postgresql://ann:{PASSWORD}@{server}/postgres"


def refusal(data, query):
    """One line, with no password in it or in any error behind it."""
    with pytest.raises(ft.ForetellError) as caught:
        ft.read(data, query=query)
    error = caught.value
    while error:
        assert SECRET not in f"{error} {error!r}"
        error = error.__cause__ or error.__context__
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "adbc_driver_postgresql", None)
    assert "pip install '.[sql]'" in refusal(f"postgresql://ann:{PASSWORD}@127.0.0.1/shop", ALL)


@pytest.mark.parametrize(
    "scheme", ["postgresql:/", "postgresql//", "postgrsql://", "mysql://", "https://", " postgresql://", ""]
)
@pytest.mark.parametrize("query", [ALL, None])
def test_a_url_that_is_mistyped_keeps_its_password(scheme, query):
    assert refusal(f"{scheme}ann:{PASSWORD}@127.0.0.1/shop", query)
    assert refusal(f"{scheme}ann:{SECRET}@127.0.0.1/shop", query)


@pytest.mark.postgres
@pytest.mark.parametrize(
    "form",
    [
        "postgresql://ann:{raw}@{server}/postgres",
        "postgres://ann:{escaped}@{server}/postgres?sslmode=disable",
        "postgresql+psycopg://{server}/postgres?user=ann&password={escaped}",
        "jdbc:postgresql://{server}/postgres?password={raw}&user=ann",
    ],
)
def test_a_password_works_as_it_is_written_and_is_in_no_output(url, server, form, capfd):
    url = form.format(raw=PASSWORD, escaped=quote(PASSWORD, safe=""), server=server)
    outputs = ["--out", "a.xlsx", "--report", "a.html", "--plot", "a.svg", "--save", "a.foretell"]
    assert run(["forecast", url, "--query", ALL, "--model", "drift", "--horizon", "1", *outputs]) == 0
    assert run(["inspect", url, "--query", ALL, "--json"]) == 0
    assert run(["predict", "a.foretell", url, "--query", ALL, "--update"]) == 0
    assert pd.read_excel("a.xlsx", engine="openpyxl")["forecast"].item() == pytest.approx(41 * 1.125)
    with zipfile.ZipFile("a.xlsx") as workbook:
        contents = [workbook.read(name) for name in workbook.namelist()]
    contents += [path.read_bytes() for path in Path().iterdir()]
    contents += [text.encode() for text in capfd.readouterr()]
    assert not any(SECRET.encode() in content for content in contents)
    assert "***" in Path("a.html").read_text(encoding="utf-8")


@pytest.mark.postgres
def test_the_password_may_be_in_the_environment(server, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert len(ft.read(f"postgresql://ann@{server}/postgres", query=ALL).frame) == 40


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("1.234::numeric", 1.234),
        ("1234::numeric(9, 2)", 1234),
        ("1e30::numeric", 1e30),
        ("-0.000012::numeric", -0.000012),
        ("12.34::money", 12.34),
        ("1.1::real", 1.1),
        ("7::smallint", 7),
        ("true", 1),
    ],
)
def test_numbers_and_nulls(url, value, expected):
    frame = ft.read(
        url, query=f"SELECT day::date, CASE WHEN n <> 2 THEN {value} END AS value, NULL AS blank {DAYS}"
    ).frame
    assert list(frame) == ["day", "value"]
    np.testing.assert_array_equal(frame["value"][:3], [expected, np.nan, expected])


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("'007'::char(8)", "007"),
        ("7::numeric", 7),
        ("12345678901234567890123::numeric", "12345678901234567890123"),
        ("'北京'", "北京"),
        ("md5('a')::uuid", "0cc175b9-c0f1-b6a8-31c3-99e269772661"),
    ],
)
def test_ids(url, label, expected):
    unused = "interval '1 day' AS wait, '{}'::jsonb AS tags, ARRAY[1] AS list, '127.0.0.1'::inet AS host"
    frame = ft.read(url, query=f"SELECT {label} AS shop, {unused}, * FROM sales", id="shop").frame
    assert list(frame["shop"].unique()) == [expected]


@pytest.mark.postgres
def test_times_are_in_the_zone_of_the_session(url):
    in_berlin = f"{url}?options=-c TimeZone=Europe/Berlin"
    days = ft.read(in_berlin, query="SELECT day::timestamptz, units FROM sales").frame["day"]
    assert list(days) == list(pd.date_range("2024-03-01", periods=40, tz="Europe/Berlin"))
    hours = "SELECT timestamptz '2024-10-26Z' + n * interval '1h' AS time, n AS load FROM generate_series(0, 71) n"
    times = ft.read(in_berlin, query=hours, timezone="Asia/Tokyo").frame["time"]
    assert list(map(str, times)) == list(
        map(str, pd.date_range("2024-10-26 09:00", periods=72, freq="h", tz="Asia/Tokyo"))
    )


@pytest.mark.postgres
def test_a_date_with_a_time_of_day_and_years_as_numeric(url):
    query = "SELECT day, time '08:00' + n * interval '1 hour' AS time, units FROM sales, generate_series(0, 3) n"
    assert str(ft.read(url, query=query).frame["time"][1]) == "2024-03-01 09:00:00"
    query = "SELECT extract(year FROM day) AS year, extract(month FROM day) AS month, count(*) FROM sales GROUP BY 1, 2"
    assert list(ft.read(url, query=query).frame["count"]) == [31, 9]


@pytest.mark.postgres
@pytest.mark.parametrize(
    "ending", [";", " -- all of it", "; /* done */ ;\n-- it's so\n", " WHERE '; --' <> $a$;--$a$ -- ;"]
)
def test_a_query_may_end_as_a_file_of_sql_does(url, ending):
    assert len(ft.read(url, query=ALL + ending).frame) == 40


@pytest.mark.postgres
def test_rows_of_many_batches(url):
    table = ft.read(url, query="SELECT n AS step, n::numeric / 4 AS value FROM generate_series(1, 1000000) n")
    np.testing.assert_array_equal(table.frame["value"], np.arange(1, 1_000_001) / 4)


@pytest.mark.postgres
@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM sales",
        "DELETE FROM sales RETURNING *",
        "WITH gone AS (DELETE FROM sales RETURNING *) SELECT * FROM gone",
        "SELECT * INTO copy FROM sales",
        "DROP TABLE sales",
        "SELECT wipe()",
        "SELECT nextval('counter')",
        f"{ALL}; DELETE FROM sales",
        "COMMIT; DELETE FROM sales",
        "SET TRANSACTION READ WRITE",
        "SET TRANSACTION READ WRITE; DELETE FROM sales",
        "SELECT set_config('transaction_read_only', 'off', false), wipe()",
        "SELECT set_config('transaction_read_only', NULL, false), wipe()",
        "DO $$ BEGIN RESET transaction_read_only; DELETE FROM sales; COMMIT; END $$",
    ],
)
def test_a_query_changes_nothing(url, query):
    assert "one SELECT" in refusal(f"{url}?options=-c default_transaction_read_only=off", query)
    untouched = f"{ALL} WHERE to_regclass('copy') IS NULL AND NOT (SELECT is_called FROM counter)"
    assert len(ft.read(url, query=untouched).frame) == 40


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("SELEC 1", 'syntax error at or near "SELEC". Correct --query.'),
        ("SELECT * FROM sale", 'relation "sale" does not exist'),
        ("SELECT unit FROM sales", 'Perhaps you meant to reference the column "sales.units"'),
        ("SELECT day, 1 / (units - 45) FROM sales", "division by zero"),
        (f"{ALL} WHERE false", "gives no rows"),
        (f"{ALL} UNION ALL SELECT 'infinity', 1", "row 41"),
        ("SELECT day::timestamptz, units FROM sales UNION ALL SELECT '-infinity', 1", "row 41"),
        ("SELECT day, interval '1 day' AS wait FROM sales", "no column of numbers"),
        ("-- nothing", "one SELECT"),
    ],
)
def test_a_wrong_query(url, query, said):
    assert said in refusal(url, query)


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("ann:", "ann:x", 'password authentication failed for user "ann"'),
        ("ann:", "ann:%00", "password authentication failed"),
        ("/postgres", "/shop", 'database "shop" does not exist'),
        ("/postgres", "x/postgres", "not of the form"),
        ("/postgres", "/postgres?sslmod=require", '"sslmod"'),
        ("@127.0.0.1", "@[]", "IPv6"),
    ],
)
def test_a_wrong_url(url, right, wrong, said):
    assert said in refusal(wrong.join(url.rsplit(right, 1)), ALL)


@pytest.mark.postgres
def test_a_server_that_is_down_or_does_not_answer(monkeypatch):
    monkeypatch.setattr(postgres, "_CONNECT_TIMEOUT", "2")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"postgresql://ann:{PASSWORD}@127.0.0.1:{silent.getsockname()[1]}/shop"
        assert "refused" in refusal(url, ALL)
        silent.listen()
        assert "timeout" in refusal(url, ALL)
