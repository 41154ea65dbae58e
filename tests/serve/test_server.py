"""The command, on loopback, as its clients see it."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pandas as pd
import pytest

import foretell as ft
from foretell.api.options.keywords import PredictKeywords

pytestmark = pytest.mark.serve

JSON = {"Content-Type": "application/json"}
AIRLINE = ft.demo_data().astype({"month": str})
ROWS = AIRLINE.to_dict("records")
NOT_SERVED = {"query", "sheet", "encoding", "separator", "cluster", "device", "workers", "time_limit", "progress"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("serve") / "air.foretell"
    ft.fit(ROWS, 6, model="theta").save(path)
    return path


@contextmanager
def running(saved, *options, **environment):
    command = [sys.executable, "-m", "foretell", "serve", saved, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            line = process.stderr.readline()
            found = re.search(r"http://127\.0\.0\.1:(\d+)/predict", line)
            assert found, line
            yield process, int(found[1])
        finally:
            process.kill()


@pytest.fixture(scope="module")
def port(saved):
    with running(saved, "--max-body", "1", "--max-horizon", "100") as (_, port):
        yield port


def ask(port, body=None, path="/predict", headers=JSON):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        content = json.dumps(body) if isinstance(body, dict | list) else body
        connection.request("GET" if body is None else "POST", path, content, headers)
        response = connection.getresponse()
        return response.status, json.load(response)


def written(result, folder):
    result.write(folder / "expected.json")
    return {"forecast": json.loads((folder / "expected.json").read_text()), "notes": list(result.notes)}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"horizon": 9, "level": None, "ceiling": 500},
        {"quantiles": [0.1, 0.9], "per": "quarter", "ignore": "1950-01..1950-03"},
        {"paths": 3, "seed": 4},
        {"explain": True},
        {"future": [{"month": "1961-03-01"}]},
    ],
)
def test_the_answer_is_predicts(port, saved, options, tmp_path):
    assert ask(port, {"data": ROWS, **options}) == (200, written(ft.load(saved).predict(ROWS, **options), tmp_path))


def test_clients_at_once_each_get_their_own_answer(port, saved, tmp_path):
    tables = [ROWS[:length] for length in range(100, 132)]
    with ThreadPoolExecutor(len(tables)) as pool:
        answers = list(pool.map(lambda rows: ask(port, {"data": rows}), tables))
    forecaster = ft.load(saved)
    assert answers == [(200, written(forecaster.predict(rows), tmp_path)) for rows in tables]


def test_health_and_openapi(port):
    assert ask(port, path="/health") == (200, {"status": "ok"})
    _, document = ask(port, path="/openapi.json")
    assert "'month', 'passengers'. A body may have 1,000,000 bytes" in document["info"]["description"]
    permitted = document["components"]["schemas"]["Question"]["properties"]
    assert set(permitted) == {"data", "future", "horizon", *PredictKeywords.__annotations__} - NOT_SERVED


def test_a_request_cannot_name_a_file_or_a_database(port, tmp_path):
    path = tmp_path / "air.csv"
    AIRLINE.to_csv(path, index=False)
    for source in (str(path), [str(path)], [[str(path)]], str(tmp_path / "*.csv"), "-", f"sqlite:///{tmp_path}/a.db"):
        for name in ("data", "future"):
            status, answer = ask(port, {"data": ROWS, name: source})
            assert status == 422
            assert answer["detail"].startswith(f"`{name}` must be a list of rows")
    for name in (*NOT_SERVED, "config", "out", "save", "model", "update"):
        status, answer = ask(port, {"data": ROWS, name: "x"})
        assert status == 422
        assert answer["detail"].startswith(f"A request cannot give {name!r}")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{", "not JSON"),
        ([1], "Send an object"),
        ({}, "`data` must be"),
        ({"data": []}, "no rows"),
        ({"data": [{}]}, "no rows"),
        ({"data": [{"month": "1960-01", "passengers": {"a": 1}}]}, "`data` must be"),
        ({"data": [{"month": row["month"], "seats": 1} for row in ROWS]}, "passengers"),
        ({"data": [{"month": "1960-01", "passengers": "\ud800"}]}, "`data` must be"),
        ({"data": ROWS, "horizn": 3}, "Did you mean 'horizon'"),
        ({"data": ROWS, "horizon": True}, "`horizon` must be a whole number"),
        ({"data": ROWS, "horizon": -1}, "whole number from 1"),
        ({"data": ROWS, "level": 150}, "percentages under 100"),
        ({"data": [], "horizon": 101}, "limit is 100"),
        ({"data": ROWS, "future": [{"month": "1975-01-01"}]}, "limit is 100"),
        ({"data": ROWS, "horizon": 100, "paths": 20_000}, "would hold 2,000,000 values"),
    ],
)
def test_bad_input_is_refused_with_the_message(port, body, message):
    status, answer = ask(port, body)
    assert status == 422
    assert message in answer["detail"]


def test_a_body_that_cannot_be_decoded_is_refused(port):
    for body in (b"[" * 100_000, b'{"data": "\xff"}', b'{"data": [1], "\\ud800": 1}'):
        assert ask(port, body)[0] in (400, 422)


def test_a_large_body_is_refused_before_it_is_sent_or_once_it_passes_the_limit(port):
    with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        connection.request("POST", "/predict", headers=JSON | {"Content-Length": "1000001"})
        assert connection.getresponse().status == 413
    status, answer = ask(port, iter([b" " * 600_000] * 2))
    assert status == 413
    assert "limit of 1,000,000 bytes" in answer["detail"]


def test_a_web_page_cannot_use_a_server_that_has_no_token(port):
    assert ask(port, {"data": ROWS}, headers=JSON | {"Host": "example.test"})[0] == 403
    assert ask(port, {"data": ROWS}, headers={"Content-Type": "text/plain"})[0] == 422
    assert ask(port, {"data": ROWS}, headers=JSON | {"Host": f"localhost:{port}"})[0] == 200


def test_a_token_is_checked_and_sigterm_waits_for_a_request_that_has_begun(saved):
    with running(saved, FORETELL_TOKEN="s3cret") as (process, port):
        for header in ({}, {"Authorization": "Bearer s3cre"}, {"Authorization": "Bearer é"}):
            assert ask(port, {"data": ROWS}, headers=JSON | header)[0] == 401
        assert ask(port, path="/openapi.json")[0] == 401

        body = json.dumps({"data": ROWS}).encode()
        headers = JSON | {"Authorization": "Bearer s3cret", "Content-Length": str(len(body))}
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request("POST", "/predict", body[:10], headers)
            assert ask(port, path="/health")[0] == 200  # by which time the server has seen the first request
            process.send_signal(signal.SIGTERM)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            connection.send(body[10:])
            assert len(json.load(connection.getresponse())["forecast"]) == 6
        assert process.wait(30) == 0
        assert process.stderr.read() == ""


def test_a_port_that_is_taken_is_one_message(saved):
    from foretell.serve import serve

    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ft.OptionError, match="another --host or"):
        serve(ft.load(saved), port=taken.getsockname()[1])


def test_a_network_is_warm_for_one_series_and_for_several(monkeypatch):
    from foretell.nn.compiler import _program
    from foretell.serve import create_app
    from tests.deploy.networks import COLUMNS, shops, untrained

    history, future = shops()
    forecaster = untrained("mlp(hidden=(3,), calendar=True)", monkeypatch, history, id="shop", **COLUMNS)
    create_app(forecaster)
    compiled = _program.cache_info().misses
    forecaster.predict(history, future=future)
    forecaster.predict(history[history["shop"] == "a"], future=future[future["shop"] == "a"])
    assert _program.cache_info().misses == compiled


def test_gaps_cannot_make_a_small_request_a_vast_one():
    from foretell.serve.answering import answer
    from foretell.serve.bodies import Question
    from foretell.serve.settings import Settings

    def rows(*starts):
        return [{"time": str(time), "value": 1} for start in starts for time in pd.date_range(start, None, 50, "min")]

    forecaster = ft.fit(rows("2020"), 1, model="naive", calibrate=False)
    with pytest.raises(ft.OptionError, match="With their gaps"):
        answer(forecaster, Question(data=rows("2020", "2022"), gaps="zero"), Settings.of({"max_body": 1}, 1))
