"""`foretell serve` under many clients on loopback: errors, answers beside predict's, latency and memory. Linux only."""

import argparse
import json
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

import foretell as ft
from benchmarks.speed.inputs import daily

HISTORIES = 16  # of different lengths, so that a mixed-up answer would show
MEMORY_SAMPLES = 6


def cases(saved: Path, rows: list[dict]) -> list[tuple[bytes, dict]]:
    """Each request's body, and the answer that `predict` gives in this process."""
    forecaster = ft.load(saved)
    written = saved.with_name("expected.json")
    found = []
    for dropped in range(HISTORIES):
        history = rows[: len(rows) - dropped]
        result = forecaster.predict(history)
        result.write(written)
        expected = {"forecast": json.loads(written.read_text()), "notes": list(result.notes)}
        found.append((json.dumps({"data": history}).encode(), expected))
    return found


def client(port: int, requests: list[tuple[bytes, dict]], first: int, deadline: float) -> list[tuple[float, str]]:
    """The seconds that each request took, and how it went."""
    outcomes = []
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        while time.monotonic() < deadline:
            body, expected = requests[(first + len(outcomes)) % len(requests)]
            start = time.monotonic()
            connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            outcome = "same" if json.load(response) == expected else "different"
            outcomes.append((time.monotonic() - start, outcome if response.status == 200 else "error"))
    return outcomes


def mebibytes(pid: int) -> int:
    resident = re.search(r"VmRSS:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return round(int(resident[1]) / 1024)


def measure(saved: Path, requests: list[tuple[bytes, dict]], clients: int, seconds: float) -> None:
    command = [sys.executable, "-m", "foretell", "serve", saved, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, ThreadPoolExecutor(clients) as pool:
        try:
            port = int(re.search(r":(\d+)/predict", server.stderr.readline())[1])
            memory = [mebibytes(server.pid)]
            deadline = time.monotonic() + seconds
            jobs = [pool.submit(client, port, requests, first, deadline) for first in range(clients)]
            for _ in range(MEMORY_SAMPLES):
                time.sleep(seconds / MEMORY_SAMPLES)
                memory.append(mebibytes(server.pid))
            latencies, outcomes = zip(*(each for job in jobs for each in job.result()), strict=True)
        finally:
            server.send_signal(signal.SIGTERM)
    median, slow = 1000 * np.quantile(latencies, [0.5, 0.99])
    print(f"{len(outcomes):,} requests, {len(outcomes) / seconds:.0f} a second")
    print(f"{outcomes.count('error')} errors, {outcomes.count('different')} answers that differ from predict's")
    print(f"Latency: median {median:.0f} ms, 99th percentile {slow:.0f} ms")
    print(f"Resident MiB, at the start and at even intervals: {memory}")
    print(f"Exit status after SIGTERM: {server.returncode}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="lstm")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    rows = json.loads(daily(1, 400).to_json(orient="records", date_format="iso"))
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "model.foretell")
        ft.fit(rows, 14, model=options.model).save(saved)
        measure(saved, cases(saved, rows), options.clients, options.seconds)


if __name__ == "__main__":
    main()
