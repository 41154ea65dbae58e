import ipaddress
import signal
import subprocess
import sys
import time

import pytest

import foretell as ft
from tests.cluster.jobs import shops

pytestmark = [pytest.mark.ray, pytest.mark.xdist_group("ray")]

DEMO = ("forecast", "air.csv", "--model", "theta", "--cluster", "local", "--workers", "1")
# The command, held at the end of its work while Ray is still up.
HELD = """
import signal, sys
from foretell.api import functions
from foretell.cli import main

signal.signal(signal.SIGINT, signal.default_int_handler)
functions.gather_findings = lambda *arguments, **keywords: print("held", flush=True) or sys.stdin.read()
main()
"""
UNDISTURBED = """
import faulthandler, logging, os, signal, warnings
import ray.data
from ray._raylet import AuthenticationTokenLoader
import foretell as ft

def state():
    loggers = [logging.getLogger(name) for name in ("ray", "ray.data")]
    return {
        "environment": dict(os.environ),
        "filters": list(warnings.filters),
        "signal": signal.getsignal(signal.SIGTERM),
        "faults": faulthandler.is_enabled(),
        "log": [(each.level, each.propagate, list(each.handlers)) for each in loggers],
        "token": AuthenticationTokenLoader.instance().get_raw_token(),
    }

logging.getLogger("ray").setLevel(logging.ERROR)
before = state()
for _ in range(2):
    ft.forecast_folder("sales", "next.csv", model="naive", workers=1)
changed = [name for name, value in state().items() if value != before[name]]
assert not changed, changed
"""


@pytest.fixture(autouse=True)
def folder(ray_environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ft.demo_data().to_csv("air.csv", index=False)


def test_a_first_run_prints_what_one_machine_does_and_no_line_of_rays(tmp_path, monkeypatch):
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    monkeypatch.setenv("HOME", str(tmp_path))
    alone, on_ray = (
        subprocess.run([sys.executable, "-m", "foretell", *arguments], capture_output=True, text=True, check=True)
        for arguments in (DEMO[:4], DEMO)
    )
    assert on_ray.stdout == alone.stdout
    assert on_ray.stderr == f"{alone.stderr}1 Ray worker took part.\n"
    assert not (tmp_path / ".ray").exists()


def test_a_folder_on_local_leaves_the_process_as_it_was(tmp_path):
    (tmp_path / "sales").mkdir()
    shops().to_parquet(tmp_path / "sales" / "all.parquet")
    done = subprocess.run([sys.executable, "-c", UNDISTURBED], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("change", ["version", "method", "constant"])
def test_a_ray_that_may_not_stay_on_this_machine_is_not_started(change, monkeypatch):
    import ray

    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("Ray was started"))
    if change == "version":
        monkeypatch.setattr(ray, "__version__", "2.99.0")
    elif change == "method":
        monkeypatch.delattr("ray._private.node.Node.start_api_server")
    else:
        monkeypatch.delattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER")
    with pytest.raises(ft.OptionError, match="Ray was not started"):
        ft.forecast("air.csv", model="naive", cluster="local")


def test_local_stays_on_loopback_and_ends_with_the_command():
    import ray  # noqa: F401 (it brings psutil)

    psutil = sys.modules["psutil"]
    with subprocess.Popen(
        [sys.executable, "-c", HELD, *DEMO], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as command:
        assert command.stdout.readline() == b"held\n"
        started = psutil.Process(command.pid).children(recursive=True)
        sockets = [each for process in [psutil.Process(command.pid), *started] for each in process.net_connections()]
        hosts = {ipaddress.ip_address(end.ip) for each in sockets for end in (each.laddr, each.raddr) if end}
        assert any(each.status == psutil.CONN_LISTEN for each in sockets)
        assert all((getattr(host, "ipv4_mapped", None) or host).is_loopback for host in hosts), hosts

        programs = " ".join(word for process in started for word in process.cmdline())
        assert "gcs_server" in programs and "dashboard.py" not in programs and "monitor.py" not in programs
        raylet = next(process for process in started if process.name() == "raylet")
        assert raylet.environ()["RAY_USAGE_STATS_ENABLED"] == "0"

        command.send_signal(signal.SIGINT)
        assert command.wait(timeout=1) == 130

    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 5
    while any(map(alive, started)) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert not list(filter(alive, started))


def test_a_search_on_ray_gives_the_trials_of_one_machine():
    spec = "mlp(hidden=(8,), lookback=12, training=Training(steps=100, learning_rate=Range(1e-5, 1e-1)))"
    alone = ft.tune("air.csv", model=spec, trials=12, workers=1)
    on_ray = ft.tune("air.csv", model=spec, trials=12, workers=2, cluster="local")
    assert on_ray.frame.equals(alone.frame)
    assert on_ray.scores.equals(alone.scores)
    assert "stopped early" in set(on_ray.frame["status"])
    assert "2 Ray workers took part." in on_ray.summary
