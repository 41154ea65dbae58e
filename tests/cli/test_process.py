"""What only a process of its own can show."""

import gzip
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")

NETWORK = "MLP(hidden=(4,), lookback=4, training=Training(steps=5))"
ONCE = ("--no-backtest", "--level", "none", "--horizon", "2")
TRAIN = ("forecast", "air.csv", "--model", NETWORK, *ONCE)


def start(*arguments, before="", **environment):
    """The command, with some Python run ahead of it."""
    # A job in the background inherits a deaf ear to Ctrl-C.
    code = (
        f"import signal\nsignal.signal(signal.SIGINT, signal.SIG_DFL)\n{before}\nfrom foretell.cli import main\nmain()"
    )
    return subprocess.Popen(
        [sys.executable, "-c", code, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"FORETELL_CACHE": "cache"} | environment,
    )


def finish(process):
    try:
        out, err = process.communicate(timeout=300)
    finally:
        process.kill()
    return process.returncode, out, err


def test_help_loads_no_heavy_library():
    ran = subprocess.run([sys.executable, "-X", "importtime", "-m", "foretell", "--help"], capture_output=True)
    loaded = {line.split()[-1] for line in ran.stderr.decode().splitlines()}
    assert ran.returncode == 0 and "typer" in loaded
    assert not loaded & {"jax", "pandas", "numpy", "pyarrow"}


def test_a_fast_forecast_loads_only_what_it_uses():
    status, _, err = finish(start("forecast", "air.csv", "--effort", "fast", PYTHONPROFILEIMPORTTIME="1"))
    loaded = {line.split()[-1] for line in err.decode().splitlines()}
    assert status == 0 and "pandas" in loaded
    assert loaded & {"jax", "rich.console", "ray", "scipy", "holidays", "jinja2", "vl_convert"} == set()


def test_the_compile_cache_does_no_harm_and_no_library_speaks(folder):
    together = [start(*TRAIN, "--quiet") for _ in range(2)]
    first, second = map(finish, together)
    assert first == second and (first[0], first[2]) == (0, b"") and first[1].startswith(b"month,forecast\n1961-01-01,")

    entries = sorted(path for path in Path("cache").rglob("*") if path.is_file())
    assert len(entries) > 1
    entries[0].write_bytes(entries[0].read_bytes()[:-100])
    assert finish(start(*TRAIN, "--quiet")) == first

    # Nothing can be made under a file, even by root, which ignores permissions.
    home = str(folder / "air.csv" / "home")
    assert finish(start(*TRAIN, "--quiet", HOME=home, XDG_CACHE_HOME=home, FORETELL_CACHE="")) == first


STUCK = """
import ctypes, signal, sys
import {module} as module

def stuck(*arguments, **keywords):
    '''Like a compile: compiled code that does not return to look at signals.'''
    signal.pthread_sigmask(signal.SIG_BLOCK, {{signal.SIGINT, signal.SIGTERM}})
    print("stuck", flush=True)
    ctypes.CDLL(None).sleep(60)

module.{function} = stuck
"""


@pytest.mark.parametrize(
    ("module", "function", "number"),
    [
        ("foretell.models.local.naive", "Naive.fit", signal.SIGINT),
        ("foretell.tables.write", "write_csv", signal.SIGTERM),
    ],
)
def test_a_stop_is_quick_and_leaves_the_old_output(folder, module, function, number):
    Path("next.csv").write_text("old")
    before = STUCK.format(module=module, function=function)
    process = start("forecast", "air.csv", "--model", "naive", "--out", "next.csv", "--quiet", before=before)
    assert process.stdout.readline() == b"stuck\n"
    sent = time.monotonic()
    process.send_signal(number)
    assert finish(process) == (128 + number, b"", b"")
    assert time.monotonic() - sent < 1
    assert Path("next.csv").read_text() == "old"
    assert {path.name for path in folder.iterdir()} == {"air.csv", "next.csv"}


def test_a_full_disk_leaves_the_old_output(folder):
    Path("next.csv").write_text("old")
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    arguments = ("forecast", "air.csv", "--model", "naive", "--out", "next.csv", "--quiet")
    status, _, err = finish(start(*arguments, before=full, PYTHONDONTWRITEBYTECODE="1"))
    assert status == 2 and err.startswith(b"Error: Cannot write next.csv") and err.count(b"\n") == 1
    assert Path("next.csv").read_text() == "old"
    assert {path.name for path in folder.iterdir()} == {"air.csv", "next.csv"}


def test_a_closed_pipe_is_quiet():
    process = start("forecast", "air.csv", "--model", "naive", "--horizon", "5000", "--quiet")
    assert process.stdout.readline().startswith(b"month,")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)
    process.stderr.close()


def test_arguments_and_pipes_are_utf8_in_an_ascii_locale():
    cities = pd.DataFrame({"城市": ["北京"] * 9 + ["Köln"] * 9, "销量": np.arange(18.0)})
    cities.to_csv(os.fsdecode("城市.csv".encode()), index=False)
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    names = ("城市.csv".encode(), "--target", "销量".encode())
    status, out, err = finish(start("forecast", *names, "--model", "naive", *ONCE, **plain))
    assert status == 0 and out.decode().startswith("城市,step,forecast\nKöln,")
    assert "城市.csv: '销量'" in err.decode()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count memory in other units")
def test_millions_of_windows_are_never_all_built():
    """Built, these two million windows of 1,000 values would take 8 GB."""
    pd.DataFrame({"y": np.sin(np.arange(2_000_000) / 5)}).to_parquet("long.parquet")
    model = NETWORK.replace("lookback=4", "lookback=1000")
    # A child's peak starts at its parent's, which is the test run's. So a small process in between forks.
    fork = """import os
if os.fork():
    _, status, usage = os.wait3(0)
    print(usage.ru_maxrss, flush=True)
    os._exit(status > 0)"""
    arguments = ("forecast", "long.parquet", "--season", "1", "--model", model, *ONCE, "--out", "out.csv")
    status, out, err = finish(start(*arguments, before=fork))
    assert status == 0, err
    assert int(out) < 1_500_000  # kB


CAPPED = """
import resource
from foretell.cli.commands import run

resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for arguments in {runs!r}:
    assert run(["forecast", *arguments, "--workers", "1"]) == 2, arguments
raise SystemExit
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
def test_what_is_past_a_limit_is_refused_within_two_gigabytes():
    seconds = pd.date_range("2004", periods=50, freq="s").append(pd.date_range("2024", periods=50, freq="s"))
    pd.DataFrame({"time": seconds, "y": 1.5}).to_csv("grid.csv", index=False)
    Path("vast.gz").write_bytes(gzip.compress(b"1\n" * 5_000_000) * 300)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save("far.xlsx")
    causes = {
        ("grid.csv",): "steps (every second), over the limit",
        ("vast.gz",): "expands to more than",
        ("far.xlsx",): "over the limit",
        ("air.csv", "--horizon", "1000000000"): "100,000",
        ("air.csv", "--model", f"MLP(hidden={(8192,) * 60})"): "100,000,000",
        ("air.csv", "--model", "Prepared(model=" * 40 + "theta" + ")" * 40): "16 deep",
    }
    status, _, err = finish(start(before=CAPPED.format(runs=list(causes))))
    assert status == 0, err
    for cause, message in zip(causes.values(), err.decode().splitlines(), strict=True):
        assert cause in message
