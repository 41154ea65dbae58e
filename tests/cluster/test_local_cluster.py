import ipaddress
import signal
import subprocess
import sys
import time

import pytest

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


@pytest.fixture(autouse=True)
def folder(ray_environment, tmp_path, monkeypatch):
    import foretell as ft

    monkeypatch.chdir(tmp_path)
    ft.demo_data().to_csv("air.csv", index=False)


def test_local_prints_what_one_machine_does_and_no_line_of_rays():
    alone, on_ray = (
        subprocess.run([sys.executable, "-m", "foretell", *arguments], capture_output=True, text=True, check=True)
        for arguments in (DEMO[:4], DEMO)
    )
    assert on_ray.stdout == alone.stdout
    assert on_ray.stderr == f"{alone.stderr}1 Ray worker took part.\n"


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
