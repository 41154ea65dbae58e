"""What only a process of its own can show."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")

NETWORK = "MLP(hidden=(4,), lookback=4, training=Training(steps=5))"
ONCE = ("--no-backtest", "--level", "none", "--horizon", "2")
TRAIN = ("forecast", "air.csv", "--model", NETWORK, *ONCE)


def start(*arguments, before="", **environment):
    """The command, with some Python run ahead of it."""
    code = f"{before}\nfrom foretell.cli import main\nmain()"
    return subprocess.Popen(
        [sys.executable, "-c", code, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"FORETELL_CACHE": "cache"} | environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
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
    assert not loaded & {"jax", "rich", "ray", "scipy", "holidays", "jinja2", "vl_convert"}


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

def stuck(*arguments):
    '''Like a compile: compiled code that does not return to look at signals.'''
    signal.pthread_sigmask(signal.SIG_BLOCK, {{signal.SIGINT, signal.SIGTERM}})
    print("stuck", flush=True)
    ctypes.CDLL(None).sleep(60)

module.{function} = stuck
"""


@pytest.mark.parametrize(
    ("module", "function", "number"),
    [("foretell.models.naive", "Naive.fit", signal.SIGINT), ("foretell.tables.write", "write_csv", signal.SIGTERM)],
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


def test_a_pipe_gets_utf8_in_any_locale():
    pd.DataFrame({"城市": ["北京"] * 9 + ["Köln"] * 9, "销量": np.arange(18.0)}).to_csv("cities.csv", index=False)
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    status, out, err = finish(start("forecast", "cities.csv", "--model", "naive", *ONCE, **plain))
    assert status == 0 and out.decode().startswith("城市,step,forecast\nKöln,")
    assert "销量" in err.decode()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count memory in other units")
def test_millions_of_windows_are_never_all_built():
    """Built, these two million windows of 1,000 values would take 8 GB."""
    pd.DataFrame({"y": np.sin(np.arange(2_000_000) / 5)}).to_parquet("long.parquet")
    model = NETWORK.replace("lookback=4", "lookback=1000")
    with start("forecast", "long.parquet", "--season", "1", "--model", model, *ONCE, "--quiet") as process:
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, process.stderr.read()
    assert usage.ru_maxrss < 1_500_000  # kB
