import io
import re
import sys

import numpy as np
import pandas as pd
import pytest

from foretell.cli.commands import run
from foretell.cli.screen import progress_bars


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True

    @property
    def text(self):
        self.flush()
        return self.buffer.getvalue().decode(self.encoding)


@pytest.fixture
def on_terminal(monkeypatch):
    """Runs the command, and gives what the screen shows, without colours."""

    def command(*arguments, columns=120, encoding="utf-8"):
        out, err = Terminal(io.BytesIO(), encoding), Terminal(io.BytesIO(), encoding)
        with monkeypatch.context() as patch:
            patch.setenv("COLUMNS", str(columns))
            patch.setenv("TERM", "xterm")
            patch.setattr(sys, "stdout", out)
            patch.setattr(sys, "stderr", err)
            assert run(arguments) == 0, err.text
        return re.sub(r"\x1b\[[\d;]*m", "", out.text), err.text

    return command


def named(name):
    pd.DataFrame({"shop": [name] * 20 + ["b"] * 20, "y": np.arange(40.0)[::-1] ** 2}).to_parquet("shops.parquet")
    return "forecast", "shops.parquet", "--id", "shop", "--model", "naive", "--horizon", "2"


def test_a_chart_stands_beside_the_table_or_under_it(on_terminal):
    wide, _ = on_terminal("forecast", "air.csv", "--model", "seasonal-naive")
    assert re.search(r"^1961-01-01 +417\.0 .*[┤│]", wide, re.MULTILINE)
    narrow, _ = on_terminal("forecast", "air.csv", "--model", "seasonal-naive", columns=60)
    assert narrow.index("┤") > narrow.index("1961-12-01")
    assert max(map(len, narrow.splitlines())) <= 60


def test_no_digit_is_lost_where_the_table_is_wider_than_the_terminal(on_terminal):
    wide, _ = on_terminal("forecast", "air.csv", "--model", "naive", "--totals")
    narrow, _ = on_terminal("forecast", "air.csv", "--model", "naive", "--totals", columns=30)
    assert narrow.split() == wide.split()


def test_a_long_table_shows_its_two_ends(on_terminal):
    out, err = on_terminal("forecast", "air.csv", "--model", "naive", "--horizon", "120")
    assert "1961-01-01" in out and "1970-12-01" in out and "1965-06-01" not in out
    assert "120 rows" in err


def test_a_name_stays_text(on_terminal):
    out, err = on_terminal(*named("[red]:smile:[/x]\x1b]0;title\x07"))
    assert r"[red]:smile:[/x]\x1b]0;title\x07" in out
    assert "\x1b]" not in out + err and "\x07" not in out + err


def test_an_error_stays_text(foretell):
    assert r"\x1b[2J" in foretell("forecast", "\x1b[2J.csv").err


def test_a_terminal_that_is_not_utf8(on_terminal):
    out, _ = on_terminal(*named("北京"), encoding="ascii")
    assert r"\u5317\u4eac" in out and r"\u28" not in out


def test_progress_is_only_for_a_terminal(capsys, monkeypatch):
    with progress_bars(quiet=False) as progress:
        progress("Training", 1, 2)
    assert capsys.readouterr().err == ""

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Terminal(io.BytesIO(), "utf-8"))
    with progress_bars(quiet=False) as progress:
        progress("[bold]Training", 1, 2)
        progress("Forecasting", 0, 0)
    assert "[bold]Training" in screen.text and "50%" in screen.text and "Forecasting" in screen.text
